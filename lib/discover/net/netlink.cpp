#include "discover/net/netlink.hpp"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>

#include "base/handle.hpp"
#include "base/text.hpp"

namespace nvmebalance::reading {
namespace {

constexpr std::array<std::uint8_t, 2> ip_families{AF_INET, AF_INET6};

class NetlinkRequest {
 public:
  using Listener = std::function<void(const nlmsghdr&)>;

  NetlinkRequest(std::uint16_t type, std::uint16_t flags) : message_{mnl_nlmsg_put_header(buffer_.data())} {
    message_->nlmsg_type = type;
    message_->nlmsg_flags = NLM_F_REQUEST | flags;
  }
  NetlinkRequest(const NetlinkRequest&) = delete;
  NetlinkRequest& operator=(const NetlinkRequest&) = delete;

  template <typename Header>
  Header& add_header() {
    return *static_cast<Header*>(mnl_nlmsg_put_extra_header(message_, sizeof(Header)));
  }
  void add_attribute(std::uint16_t type, const void* data, std::size_t size) {
    mnl_attr_put(message_, type, size, data);
  }

  // The kernel queues each part of its answer before the call that asks for it returns, so this never waits.
  Result<void> send(int bus, Listener listener) const {
    const Handle<mnl_socket, mnl_socket_close> socket{mnl_socket_open2(bus, SOCK_CLOEXEC | SOCK_NONBLOCK)};
    if (!socket || mnl_socket_sendto(socket.get(), message_, message_->nlmsg_len) < 0) {
      return system_failure("netlink", errno);
    }
    const mnl_cb_t pass_on = [](const nlmsghdr* answer, void* to) {
      (*static_cast<Listener*>(to))(*answer);
      return MNL_CB_OK;
    };
    std::vector<char> answers(32768);
    int state = MNL_CB_OK;
    while (state == MNL_CB_OK) {
      const ssize_t length = mnl_socket_recvfrom(socket.get(), answers.data(), answers.size());
      state = length < 0 ? MNL_CB_ERROR : mnl_cb_run(answers.data(), length, 0, 0, pass_on, &listener);
    }
    if (state == MNL_CB_ERROR) return system_failure("netlink", errno);
    return {};
  }

 private:
  alignas(nlmsghdr) std::array<char, 256> buffer_{};
  nlmsghdr* message_;
};

// Makes the kernel list only the sockets whose remote port is in this range.
void add_port_filter(NetlinkRequest& request, std::uint16_t lowest, std::uint16_t highest) {
  // Each test has its operand in the next slot. A jump to the end accepts, and one past it rejects.
  constexpr std::uint8_t slot = sizeof(inet_diag_bc_op);
  const std::array<inet_diag_bc_op, 4> program{{{INET_DIAG_BC_D_GE, 2 * slot, 5 * slot},
                                                {0, 0, lowest},
                                                {INET_DIAG_BC_D_LE, 2 * slot, 3 * slot},
                                                {0, 0, highest}}};
  request.add_attribute(INET_DIAG_REQ_BYTECODE, program.data(), sizeof program);
}

IpAddress address_from(std::uint8_t family, const void* bytes) {
  IpAddress address{.family = family};
  std::memcpy(address.bytes.data(), bytes, address.size());
  return address;
}

// From <linux/netdev.h>, which Debian 12 lacks.
namespace netdev {
constexpr std::uint8_t queue_get = 10, napi_get = 11;
constexpr std::uint16_t napi_interface = 1, napi_id = 2, napi_irq = 3;
constexpr std::uint16_t queue_id = 1, queue_interface = 2, queue_type = 3, queue_napi = 4;
constexpr std::uint32_t receive_type = 0;
}  // namespace netdev

using Attributes = std::map<std::uint16_t, const nlattr*>;

Attributes generic_attributes(const nlmsghdr& answer) {
  const mnl_attr_cb_t collect = [](const nlattr* attribute, void* all) {
    (*static_cast<Attributes*>(all))[mnl_attr_get_type(attribute)] = attribute;
    return MNL_CB_OK;
  };
  Attributes attributes;
  mnl_attr_parse(&answer, sizeof(genlmsghdr), collect, &attributes);
  return attributes;
}

// 0 if there is none. Asking for it by name would make an older kernel run modprobe.
Result<std::uint16_t> find_generic_family(std::string_view name) {
  NetlinkRequest request{GENL_ID_CTRL, NLM_F_DUMP};
  request.add_header<genlmsghdr>().cmd = CTRL_CMD_GETFAMILY;
  std::uint16_t family = 0;
  const auto sent = request.send(NETLINK_GENERIC, [&](const nlmsghdr& answer) {
    const Attributes its = generic_attributes(answer);
    if (!its.contains(CTRL_ATTR_FAMILY_NAME) || !its.contains(CTRL_ATTR_FAMILY_ID)) return;
    if (mnl_attr_get_str(its.at(CTRL_ATTR_FAMILY_NAME)) == name) family = mnl_attr_get_u16(its.at(CTRL_ATTR_FAMILY_ID));
  });
  return sent.map([&] { return family; });
}

// Lists an interface's queues or NAPI instances, each as its 32-bit attributes.
using NetdevObject = std::map<std::uint16_t, std::uint32_t>;
Result<std::vector<NetdevObject>> dump_netdev(std::uint16_t family, std::uint8_t command, std::uint16_t by,
                                              std::uint32_t interface_index) {
  NetlinkRequest request{family, NLM_F_DUMP};
  request.add_header<genlmsghdr>().cmd = command;
  request.add_attribute(by, &interface_index, sizeof interface_index);
  std::vector<NetdevObject> objects;
  const auto sent = request.send(NETLINK_GENERIC, [&](const nlmsghdr& answer) {
    NetdevObject& object = objects.emplace_back();
    for (const auto& [type, attribute] : generic_attributes(answer)) {
      if (mnl_attr_get_payload_len(attribute) == sizeof(std::uint32_t)) object[type] = mnl_attr_get_u32(attribute);
    }
  });
  if (!sent && sent.error().code != std::errc::operation_not_supported) return failure(sent);
  return objects;
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  const std::string bare{text.substr(0, text.find('%'))};
  for (const std::uint8_t family : ip_families) {
    if (IpAddress address{.family = family}; ::inet_pton(family, bare.c_str(), address.bytes.data()) == 1)
      return address;
  }
  return std::nullopt;
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> spelt{};
  ::inet_ntop(family, bytes.data(), spelt.data(), spelt.size());
  return spelt.data();
}

std::size_t IpAddress::size() const { return family == AF_INET ? sizeof(in_addr) : sizeof(in6_addr); }

std::optional<Endpoint> target_of(const Connection& connection) {
  constexpr std::uint16_t default_port = 8009;
  const auto address = IpAddress::parse(connection.traddr);
  if (!address) return std::nullopt;
  return Endpoint{*address, parse_number<std::uint16_t>(connection.trsvcid).value_or(default_port)};
}

std::optional<IpAddress> source_of(const Connection& connection) {
  return IpAddress::parse(connection.source_address.empty() ? connection.host_traddr : connection.source_address);
}

Result<std::string> ask_route(const IpAddress& target, const std::optional<IpAddress>& source) {
  NetlinkRequest request{RTM_GETROUTE, NLM_F_ACK};
  auto& route = request.add_header<rtmsg>();
  route.rtm_family = target.family;
  route.rtm_dst_len = static_cast<std::uint8_t>(target.size() * 8);
  request.add_attribute(RTA_DST, target.bytes.data(), target.size());
  if (source && source->family == target.family) {
    route.rtm_src_len = route.rtm_dst_len;
    request.add_attribute(RTA_SRC, source->bytes.data(), source->size());
  }

  unsigned index = 0;
  const auto sent = request.send(NETLINK_ROUTE, [&index](const nlmsghdr& answer) {
    const mnl_attr_cb_t find_interface = [](const nlattr* attribute, void* found) {
      if (mnl_attr_get_type(attribute) == RTA_OIF) *static_cast<unsigned*>(found) = mnl_attr_get_u32(attribute);
      return MNL_CB_OK;
    };
    mnl_attr_parse(&answer, sizeof(rtmsg), find_interface, &index);
  });
  if (!sent) return failure(sent);
  std::array<char, IF_NAMESIZE> name{};
  if (::if_indextoname(index, name.data()) == nullptr) return system_failure("if_indextoname", errno);
  return name.data();
}

Result<QueueIrqs> ask_queue_irqs(unsigned interface_index) {
  const auto family = find_generic_family("netdev");
  if (!family) return failure(family);
  if (*family == 0 || interface_index == 0) return QueueIrqs{};
  auto instances = dump_netdev(*family, netdev::napi_get, netdev::napi_interface, interface_index);
  if (!instances) return failure(instances);
  std::map<std::uint32_t, IrqId> by_napi;
  for (NetdevObject& napi : *instances) {
    if (napi[netdev::napi_irq] != 0) by_napi[napi[netdev::napi_id]] = IrqId{napi[netdev::napi_irq]};
  }
  if (by_napi.empty()) return QueueIrqs{};

  auto queues = dump_netdev(*family, netdev::queue_get, netdev::queue_interface, interface_index);
  if (!queues) return failure(queues);
  QueueIrqs irqs;
  for (NetdevObject& queue : *queues) {
    const auto irq = by_napi.find(queue[netdev::queue_napi]);
    if (irq == by_napi.end()) continue;
    auto& of_its_type = queue[netdev::queue_type] == netdev::receive_type ? irqs.receive : irqs.transmit;
    of_its_type[queue[netdev::queue_id]] = irq->second;
  }
  return irqs;
}

Result<void> ask_sockets(std::map<Endpoint, std::vector<Socket>>& by_target) {
  for (const std::uint8_t family : ip_families) {
    std::vector<std::uint16_t> ports;
    for (const auto& [target, sockets] : by_target) {
      if (target.address.family == family) ports.push_back(target.port);
    }
    if (ports.empty()) continue;

    NetlinkRequest request{SOCK_DIAG_BY_FAMILY, NLM_F_DUMP};
    auto& wanted = request.add_header<inet_diag_req_v2>();
    wanted.sdiag_family = family;
    wanted.sdiag_protocol = IPPROTO_TCP;
    wanted.idiag_states = 1U << TCP_ESTABLISHED;
    add_port_filter(request, std::ranges::min(ports), std::ranges::max(ports));
    const auto sent = request.send(NETLINK_SOCK_DIAG, [&](const nlmsghdr& answer) {
      if (mnl_nlmsg_get_payload_len(&answer) < sizeof(inet_diag_msg)) return;
      const inet_diag_sockid& id = static_cast<const inet_diag_msg*>(mnl_nlmsg_get_payload(&answer))->id;
      const auto target = by_target.find({address_from(family, id.idiag_dst), ntohs(id.idiag_dport)});
      if (target == by_target.end()) return;
      target->second.push_back({address_from(family, id.idiag_src).text(), ntohs(id.idiag_sport)});
    });
    if (!sent) return failure(sent);
  }
  for (auto& [target, sockets] : by_target) std::ranges::sort(sockets, {}, &Socket::local_port);
  return {};
}

}  // namespace nvmebalance::reading
