#include "policy/values.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.hpp"
#include "policy/fault.hpp"
#include "policy/limits.hpp"
#include "policy/spelling.hpp"

namespace nvmebalance::yaml {
namespace {

const std::string& as_text(const Value& value, std::string_view wanted) {
  expect(value, Value::Kind::Text, wanted);
  if (value.text.empty()) refuse(value, fmt::format("the value is empty; write {}, or remove the key", wanted));
  if (printable(value.text) != value.text) {
    refuse(value, fmt::format("{} holds a control character, or is not UTF-8", quote(value.text)));
  }
  return value.text;
}

bool means_yes(std::string_view word) { return word == "true" || word == "yes" || word == "on"; }
bool means_no(std::string_view word) { return word == "false" || word == "no" || word == "off"; }

CpuSet cpus_in(const Value& value, std::string_view list) {
  auto cpus = CpuSet::parse_list(list);
  if (!cpus) refuse(value, cpus.error().cause);
  return std::move(*cpus);
}

}  // namespace

void refuse(const Value& value, std::string_view cause) {
  throw Fault{value.line, value.key.empty() ? std::string{cause} : fmt::format("{}: {}", value.key, cause)};
}

void expect(const Value& value, Value::Kind kind, std::string_view wanted) {
  if (value.kind == kind) return;
  switch (value.kind) {
    case Value::Kind::Nothing: refuse(value, fmt::format("the value is empty; write {}, or remove it", wanted));
    case Value::Kind::Text: refuse(value, fmt::format("expected {}, not {}", wanted, quote(value.text)));
    case Value::Kind::List: refuse(value, fmt::format("expected {}, not a list", wanted));
    case Value::Kind::Map: refuse(value, fmt::format("expected {}, not keys and values", wanted));
  }
}

bool as_flag(const Value& value) {
  constexpr std::array<std::string_view, 2> words{"true", "false"};
  const std::string word = lower_case(as_text(value, "true or false"));
  if (means_yes(word) || means_no(word)) return means_yes(word);
  refuse(value, fmt::format("unknown value {}; {}", quote(value.text), suggestion(word, words)));
}

std::size_t as_index(const Value& value, std::span<const std::string_view> words) {
  const std::string word = lower_case(as_text(value, fmt::format("one of {}", fmt::join(words, ", "))));
  // Tools that know only YAML 1.1 rewrite `off` as `false`.
  const auto found = std::ranges::find(words, means_no(word) ? "off" : word);
  if (found != words.end()) return found - words.begin();
  refuse(value, fmt::format("unknown value {}; {}", quote(value.text), suggestion(word, words)));
}

unsigned as_number(const Value& value) {
  if (const auto parsed = parse_number<unsigned>(as_text(value, "a number"))) return *parsed;
  refuse(value, fmt::format("{} is not a whole number from 0 up", quote(value.text)));
}

NodeId as_node(const Value& value) {
  const NodeId node{as_number(value)};
  if (node > highest_node) refuse(value, fmt::format("the highest node number is {}", number(highest_node)));
  return node;
}

CpuSet as_cpus(const Value& value) {
  if (value.kind != Value::Kind::List) {
    expect(value, Value::Kind::Text, "CPUs such as 0-3,8 ([] for none)");
    return lower_case(value.text) == "none" ? CpuSet{} : cpus_in(value, value.text);
  }
  CpuSet cpus;
  for (Value item : value.children) {
    item.key = value.key;
    cpus |= cpus_in(item, as_text(item, "a CPU or a range of CPUs"));
  }
  return cpus;
}

Duration as_interval(const Value& value) {
  const auto interval = parse_duration(as_text(value, "a duration such as 1s"));
  if (!interval) refuse(value, interval.error().cause);
  if (*interval < policy_limits::shortest_interval) {
    refuse(value, fmt::format("{} is shorter than {}", quote(value.text), to_string(policy_limits::shortest_interval)));
  }
  return *interval;
}

Policy::Metrics::Endpoint as_endpoint(const Value& value) {
  constexpr std::string_view wanted = "an IP address and a port, such as 127.0.0.1:9887 or \"[::1]:9887\"";
  const std::string text = lower_case(as_text(value, wanted));
  const auto colon = text.rfind(':');
  std::string address = text.substr(0, colon);
  if (address == "localhost") address = "127.0.0.1";
  const bool is_ipv6 = address.starts_with('[') && address.ends_with(']');
  if (is_ipv6) address = address.substr(1, address.size() - 2);
  in6_addr binary{};
  if (colon == std::string::npos || ::inet_pton(is_ipv6 ? AF_INET6 : AF_INET, address.c_str(), &binary) != 1) {
    refuse(value, fmt::format("expected {}, not {}", wanted, quote(value.text)));
  }
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
  if (port == 0) refuse(value, fmt::format("the port of {} is not from 1 to 65535", quote(value.text)));
  return {address, port};
}

std::string as_path(const Value& value) {
  const std::string& path = as_text(value, "the path of a file");
  if (!path.starts_with('/') || path.ends_with('/')) {
    refuse(value, fmt::format("{} is not the absolute path of a file", quote(path)));
  }
  return path;
}

std::string as_volume_path(const Value& value) {
  const std::string& text = as_text(value, "a mount point, a path below one, or a block device");
  if (!text.starts_with('/')) refuse(value, fmt::format("{} is not an absolute path", quote(text)));
  std::string path;
  for (const auto& name : std::filesystem::path{text}.relative_path()) {
    if (name == "..") refuse(value, fmt::format("{} has '..' in it; write where that leads", quote(text)));
    if (!name.empty() && name != ".") path += '/' + name.string();
  }
  for (const std::string_view links : {"/dev/disk/", "/dev/md/", "/dev/block/"}) {
    if (!path.starts_with(links)) continue;
    refuse(value, fmt::format("the service cannot see udev's links in {}; write a mount point, or a device such as "
                              "/dev/md0 or /dev/mapper/NAME, or match on serial or nqn",
                              links));
  }
  return path.empty() ? "/" : path;
}

std::string as_glob(const Value& value) { return lower_case(as_text(value, "a name or a glob")); }

std::string as_unit_glob(const Value& value) {
  std::string glob{as_text(value, "a unit's name or a glob")};
  if (glob.ends_with(".service") || glob.ends_with(".scope") || glob.ends_with('*')) return glob;
  refuse(value, fmt::format("{} is no service or scope; write the whole name, as in postgresql.service", quote(glob)));
}

// A rule for a misspelt transport would never match, and nothing would say so.
std::string as_transport_glob(const Value& value) {
  constexpr std::array<std::string_view, 6> transports{"pcie", "tcp", "rdma", "fc", "loop", "apple-nvme"};
  std::string glob = as_glob(value);
  const auto matches = [&](std::string_view name) {
    return ::fnmatch(glob.c_str(), std::string{name}.c_str(), 0) == 0;
  };
  if (std::ranges::any_of(transports, matches)) return glob;
  refuse(value, fmt::format("{} matches no transport; {}", quote(value.text), suggestion(glob, transports)));
}

}  // namespace nvmebalance::yaml
