#include "capture/pseudonyms.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "model/volume.hpp"

namespace nvmebalance {
namespace {

// In a form, '#' stands for a hexadecimal digit.
bool starts_with_form(std::string_view text, std::string_view form) {
  return std::ranges::equal(text.substr(0, form.size()), form, [](unsigned char c, unsigned char wanted) {
    return wanted == '#' ? std::isxdigit(c) != 0 : c == wanted;
  });
}

template <typename Address>
std::string bytes_of(const Address& address) {
  return {reinterpret_cast<const char*>(&address), sizeof address};
}

}  // namespace

std::size_t Pseudonyms::number_in(Numbers& numbers, std::string original) {
  return numbers.try_emplace(std::move(original), numbers.size() + 1).first->second;
}

std::string Pseudonyms::serial(std::string_view original) {
  // The probe store holds the serial in its printable form, and both must get the same stand-in.
  return fmt::format("SERIAL{}", number_in(serials_, printable(original)));
}

std::string Pseudonyms::nqn(std::string_view original) {
  if (original == "nqn.2014-08.org.nvmexpress.discovery") return std::string{original};
  return fmt::format("nqn.2000-01.invalid.capture:{}", number_in(nqns_, std::string{original}));
}

std::string Pseudonyms::uuid(std::string_view original) {
  return fmt::format("00000000-0000-4000-8000-{:012x}", number_in(uuids_, lower_case(original)));
}

std::string Pseudonyms::host_address(std::string_view original) {
  std::string address{original.substr(0, original.find('%'))};
  if (in_addr ipv4{}; ::inet_pton(AF_INET, address.c_str(), &ipv4) == 1) {
    if (address.starts_with("127.") || ipv4.s_addr == INADDR_ANY) return address;
    const std::size_t count = number_in(addresses_, bytes_of(ipv4));
    return fmt::format("198.{}.{}.{}", 18 + (count >> 16), count >> 8 & 0xff, count & 0xff);  // RFC 2544's range
  }
  if (in6_addr ipv6{}; ::inet_pton(AF_INET6, address.c_str(), &ipv6) == 1) {
    if (IN6_IS_ADDR_LOOPBACK(&ipv6) || IN6_IS_ADDR_UNSPECIFIED(&ipv6)) return address;
    return fmt::format("{}::{:x}{}", IN6_IS_ADDR_LINKLOCAL(&ipv6) ? "fe80" : "2001:db8",
                       number_in(addresses_, bytes_of(ipv6)), original.substr(address.size()));
  }
  return fmt::format("host-{}", number_in(addresses_, std::string{original}));
}

std::string Pseudonyms::flow(std::string_view original) {
  const auto words = split(original);
  if (words.size() != 4) return {};
  const auto address = [&](std::string_view word) { return word == "*" ? std::string{word} : host_address(word); };
  const std::string source = address(words[0]);
  return fmt::format("{} {} {} {}", source, words[1], address(words[2]), words[3]);
}

std::string Pseudonyms::volume(std::string_view original) {
  return fmt::format("volume{}", number_in(volumes_, std::string{original}));
}

std::string Pseudonyms::mount_point(std::string_view original) {
  // All have one length, so that they sort in the order of their numbers.
  return original == "/" ? "/" : fmt::format("/mount{:05}", number_in(mount_points_, std::string{original}));
}

std::string Pseudonyms::unit(std::string_view original) {
  std::string name = fmt::format("unit{}", number_in(units_, std::string{original}));
  for (const std::string_view type : {".service", ".scope", ".slice"}) {
    if (original.ends_with(type)) name += type;
  }
  return name;
}

std::string Pseudonyms::within(std::string_view text) {
  constexpr std::string_view uuid_form = "########-####-####-####-############";
  constexpr std::string_view mac_form = "x######";  // after udev's "en", "wl" or "ww"; a name may be cut short
  constexpr std::size_t whole_mac = 13;
  std::string result;
  while (!text.empty()) {
    if (starts_with_form(text, uuid_form)) {
      result += uuid(text.substr(0, uuid_form.size()));
      text.remove_prefix(uuid_form.size());
    } else if (starts_with_form(text, mac_form) &&
               (result.ends_with("en") || result.ends_with("wl") || result.ends_with("ww"))) {
      const auto mac = text.substr(0, std::min(text.find_first_not_of("0123456789abcdefABCDEF", 1), whole_mac));
      result += fmt::format("x02{:010x}", number_in(macs_, lower_case(mac)));
      text.remove_prefix(mac.size());
    } else if (text.starts_with("md_") && (result.empty() || result.ends_with('/') || result.ends_with(' '))) {
      // What looks like a partition's number stays, so that a partition is still named after its array.
      std::string_view array = text.substr(0, text.find_first_of("/ \n"));
      while (without_partition(array) != array) array = without_partition(array);
      result += "md_" + volume(array);
      text.remove_prefix(array.size());
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace nvmebalance
