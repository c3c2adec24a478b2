#include "discover/net/ethtool.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "discover/net/netlink.hpp"

namespace nvmebalance::reading {
namespace {

// Room for rules that are added between counting and listing them.
constexpr std::uint32_t spare_locations = 64;

// Some drivers, such as mlx4, say so with EINVAL.
bool is_unsupported(const Error& error) {
  return error.code == std::errc::operation_not_supported || error.code == std::errc::invalid_argument;
}

bool is_whole_mask(const auto& mask) {
  return std::ranges::all_of(std::as_bytes(std::span{&mask, 1}), [](std::byte one) { return one == std::byte{0xff}; });
}

std::string address_or_any(const auto& value, const auto& mask) {
  IpAddress address{.family = sizeof value == sizeof(in_addr) ? std::uint8_t{AF_INET} : std::uint8_t{AF_INET6}};
  std::memcpy(address.bytes.data(), &value, sizeof value);
  return is_whole_mask(mask) ? address.text() : "*";
}

std::string port_or_any(std::uint16_t value, std::uint16_t mask) {
  return is_whole_mask(mask) ? std::to_string(ntohs(value)) : "*";
}

std::string flow_of(const ethtool_rx_flow_spec& rule) {
  const auto &value = rule.h_u, &mask = rule.m_u;
  switch (rule.flow_type & ~(FLOW_EXT | FLOW_MAC_EXT | FLOW_RSS)) {
    case TCP_V4_FLOW:
      return fmt::format("{} {} {} {}", address_or_any(value.tcp_ip4_spec.ip4src, mask.tcp_ip4_spec.ip4src),
                         port_or_any(value.tcp_ip4_spec.psrc, mask.tcp_ip4_spec.psrc),
                         address_or_any(value.tcp_ip4_spec.ip4dst, mask.tcp_ip4_spec.ip4dst),
                         port_or_any(value.tcp_ip4_spec.pdst, mask.tcp_ip4_spec.pdst));
    case TCP_V6_FLOW:
      return fmt::format("{} {} {} {}", address_or_any(value.tcp_ip6_spec.ip6src, mask.tcp_ip6_spec.ip6src),
                         port_or_any(value.tcp_ip6_spec.psrc, mask.tcp_ip6_spec.psrc),
                         address_or_any(value.tcp_ip6_spec.ip6dst, mask.tcp_ip6_spec.ip6dst),
                         port_or_any(value.tcp_ip6_spec.pdst, mask.tcp_ip6_spec.pdst));
    case IPV4_USER_FLOW:
      if (mask.usr_ip4_spec.proto != 0 && value.usr_ip4_spec.proto != IPPROTO_TCP) return {};
      return fmt::format("{} * {} *", address_or_any(value.usr_ip4_spec.ip4src, mask.usr_ip4_spec.ip4src),
                         address_or_any(value.usr_ip4_spec.ip4dst, mask.usr_ip4_spec.ip4dst));
    case IPV6_USER_FLOW:
      if (mask.usr_ip6_spec.l4_proto != 0 && value.usr_ip6_spec.l4_proto != IPPROTO_TCP) return {};
      return fmt::format("{} * {} *", address_or_any(value.usr_ip6_spec.ip6src, mask.usr_ip6_spec.ip6src),
                         address_or_any(value.usr_ip6_spec.ip6dst, mask.usr_ip6_spec.ip6dst));
    case ETHER_FLOW: {
      const unsigned type = ntohs(value.ether_spec.h_proto);
      return is_whole_mask(mask.ether_spec.h_proto) && type != ETH_P_IP && type != ETH_P_IPV6 ? "" : "* * * *";
    }
    default: return {};
  }
}

// We could not put such a rule back as it was.
bool has_further_conditions(const ethtool_rx_flow_spec& rule) {
  const std::uint32_t type = rule.flow_type & ~(FLOW_EXT | FLOW_MAC_EXT | FLOW_RSS);
  const auto is_set = [](std::byte one) { return one != std::byte{}; };
  return (type == TCP_V4_FLOW && rule.m_u.tcp_ip4_spec.tos != 0) ||
         (type == TCP_V6_FLOW && rule.m_u.tcp_ip6_spec.tclass != 0) ||
         ((rule.flow_type & (FLOW_EXT | FLOW_MAC_EXT)) != 0 &&
          std::ranges::any_of(std::as_bytes(std::span{&rule.m_ext, 1}), is_set));
}

std::optional<unsigned> queue_of(const ethtool_rx_flow_spec& rule) {
  const bool is_a_queue = (rule.flow_type & FLOW_RSS) == 0 && rule.ring_cookie <= ETHTOOL_RX_FLOW_SPEC_RING;
  return is_a_queue && !has_further_conditions(rule) ? std::optional{static_cast<unsigned>(rule.ring_cookie)}
                                                     : std::nullopt;
}

// Makes a field of a rule match these bytes in full.
void match_field(auto& value, auto& mask, const void* bytes) {
  std::memcpy(&value, bytes, sizeof value);
  std::memset(&mask, 0xff, sizeof mask);
}

std::optional<Endpoint> endpoint_in(std::string_view address, std::string_view port) {
  const auto parsed = IpAddress::parse(address);
  const auto port_number = parse_number<std::uint16_t>(port);
  return parsed && port_number ? std::optional{Endpoint{*parsed, *port_number}} : std::nullopt;
}

std::optional<ethtool_rx_flow_spec> rule_matching(std::string_view flow_name) {
  const auto words = split(flow_name);
  if (words.size() != 4) return std::nullopt;
  const auto from = endpoint_in(words[0], words[1]);
  const auto to = endpoint_in(words[2], words[3]);
  if (!from || !to || from->address.family != to->address.family) return std::nullopt;

  const auto match_ports = [&](auto& value, auto& mask) {
    value.psrc = htons(from->port);
    value.pdst = htons(to->port);
    mask.psrc = mask.pdst = 0xffff;
  };
  ethtool_rx_flow_spec rule;
  std::memset(&rule, 0, sizeof rule);  // an initialiser would clear only the first member of each union
  if (from->address.family == AF_INET) {
    rule.flow_type = TCP_V4_FLOW;
    match_field(rule.h_u.tcp_ip4_spec.ip4src, rule.m_u.tcp_ip4_spec.ip4src, from->address.bytes.data());
    match_field(rule.h_u.tcp_ip4_spec.ip4dst, rule.m_u.tcp_ip4_spec.ip4dst, to->address.bytes.data());
    match_ports(rule.h_u.tcp_ip4_spec, rule.m_u.tcp_ip4_spec);
  } else {
    rule.flow_type = TCP_V6_FLOW;
    match_field(rule.h_u.tcp_ip6_spec.ip6src, rule.m_u.tcp_ip6_spec.ip6src, from->address.bytes.data());
    match_field(rule.h_u.tcp_ip6_spec.ip6dst, rule.m_u.tcp_ip6_spec.ip6dst, to->address.bytes.data());
    match_ports(rule.h_u.tcp_ip6_spec, rule.m_u.tcp_ip6_spec);
  }
  return rule;
}

ethtool_rxnfc rule_command(std::uint32_t command) {
  ethtool_rxnfc request;
  std::memset(&request, 0, sizeof request);
  request.cmd = command;
  return request;
}

}  // namespace

// The ioctl works on any socket, and the service may open no IP socket.
Ethtool::Ethtool(std::string interface)
    : interface_{std::move(interface)}, socket_{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)} {}

Result<void> Ethtool::call(void* command, std::string_view name) const {
  ifreq request{};
  interface_.copy(request.ifr_name, sizeof request.ifr_name - 1);
  request.ifr_data = static_cast<char*>(command);
  if (::ioctl(socket_.get(), SIOCETHTOOL, &request) >= 0) return {};
  const int cause = errno;
  return system_failure(fmt::format("{} on {}", name, interface_), cause);
}

// ethtool_rxfh_indir is two words, the command and the size, and then the slots.
Result<void> Ethtool::read_table(SteeringState& state) const {
  std::vector<std::uint32_t> words{ETHTOOL_GRXFHINDIR, 0};
  auto result = call(words.data(), "ETHTOOL_GRXFHINDIR");
  if (!result || words[1] == 0) return result;
  words.resize(2 + std::size_t{words[1]});
  result = call(words.data(), "ETHTOOL_GRXFHINDIR");
  if (result) state.table.slots.assign(words.begin() + 2, words.end());
  return result;
}

// ETHTOOL_SRXFHINDIR would switch symmetric hashing off. So the settings are read, and written back with the new table.
Result<void> Ethtool::set_table(const RssTable& table) const {
  constexpr std::size_t header = sizeof(ethtool_rxfh) / sizeof(std::uint32_t);
  std::vector<std::uint32_t> words(header);
  words[0] = ETHTOOL_GRSSH;
  if (auto got = call(words.data(), "ETHTOOL_GRSSH"); !got) return got;
  ethtool_rxfh settings{};
  std::memcpy(&settings, words.data(), sizeof settings);
  settings.cmd = ETHTOOL_SRSSH;
  settings.indir_size = static_cast<std::uint32_t>(table.slots.size());
  settings.key_size = 0;  // the key and the hash function stay
  settings.hfunc = 0;
  std::memcpy(words.data(), &settings, sizeof settings);
  words.insert(words.end(), table.slots.begin(), table.slots.end());
  return call(words.data(), "ETHTOOL_SRSSH");
}

Result<void> Ethtool::read_rules(SteeringState& state) const {
  ethtool_rxnfc request = rule_command(ETHTOOL_GRXCLSRLCNT);
  if (auto counted = call(&request, "ETHTOOL_GRXCLSRLCNT"); !counted) return counted;
  state.driver_picks_location = (request.data & RX_CLS_LOC_SPECIAL) != 0;

  // Some drivers give their capacity only with the list. bnxt gives it only here, and with the list the number in use.
  const auto capacity_in = [](const ethtool_rxnfc& reply) {
    return static_cast<std::uint32_t>(reply.data) & ~std::uint32_t{RX_CLS_LOC_SPECIAL};
  };
  state.capacity = capacity_in(request);
  constexpr std::size_t word = sizeof(std::uint32_t);
  request.cmd = ETHTOOL_GRXCLSRLALL;
  request.rule_cnt += spare_locations;
  std::vector<std::uint32_t> words(sizeof request / word + request.rule_cnt);
  std::memcpy(words.data(), &request, sizeof request);
  if (auto listed = call(words.data(), "ETHTOOL_GRXCLSRLALL"); !listed) return listed;
  std::memcpy(&request, words.data(), sizeof request);
  state.capacity = std::max(state.capacity, capacity_in(request));

  for (const std::uint32_t location :
       std::span{words}.subspan(offsetof(ethtool_rxnfc, rule_locs) / word, request.rule_cnt)) {
    ethtool_rxnfc one = rule_command(ETHTOOL_GRXCLSRULE);
    one.fs.location = location;
    auto got = call(&one, "ETHTOOL_GRXCLSRULE");
    // Drivers give either error for a rule that has gone since it was listed.
    if (!got && got.error().code != std::errc::no_such_file_or_directory &&
        got.error().code != std::errc::invalid_argument) {
      return got;
    }
    state.rules.push_back(got ? NtupleRule{location, queue_of(one.fs), flow_of(one.fs)} : NtupleRule{location});
  }
  return {};
}

Result<SteeringState> Ethtool::read() const {
  SteeringState state;
  ethtool_value flags{.cmd = ETHTOOL_GFLAGS};
  for (const auto& part : {call(&flags, "ETHTOOL_GFLAGS"), read_table(state), read_rules(state)}) {
    if (!part && !is_unsupported(part.error())) return failure(part);
  }
  state.has_ntuple = (flags.data & ETH_FLAG_NTUPLE) != 0;
  return state;
}

Result<void> Ethtool::insert_rule(std::string_view flow_name, unsigned queue, std::optional<unsigned> location) const {
  const auto rule = rule_matching(flow_name);
  if (!rule) return failure(interface_, quote(flow_name) + " is not a TCP flow");
  ethtool_rxnfc request = rule_command(ETHTOOL_SRXCLSRLINS);
  request.fs = *rule;
  request.fs.ring_cookie = queue;
  request.fs.location = location.value_or(RX_CLS_LOC_ANY);
  return call(&request, "ETHTOOL_SRXCLSRLINS");
}

Result<void> Ethtool::delete_rule(unsigned location) const {
  ethtool_rxnfc request = rule_command(ETHTOOL_SRXCLSRLDEL);
  request.fs.location = location;
  return call(&request, "ETHTOOL_SRXCLSRLDEL");
}

}  // namespace nvmebalance::reading
