#include "discover/net/read_routes.hpp"

#include <fmt/format.h>
#include <net/route.h>
#include <sys/socket.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "discover/net/netlink.hpp"
#include "discover/net/read_sockets.hpp"

namespace nvmebalance::reading {
namespace {

using Connections = std::map<std::string, Connection*, std::less<>>;  // by controller

// A capture keeps what netlink answered: this heading, then lines such as "route nvme0 bond0",
// "socket nvme0 192.0.2.1 40312" and "namespace nvme1 other".
constexpr std::string_view answers_heading = "version 1";

constexpr std::string_view lower_prefix = "lower_";

// The interface that the connection is bound to, by host_iface or by the scope of an address such as "fe80::1%eth0".
std::string named_interface(const Connection& connection) {
  const auto scoped = split(connection.traddr, "%");
  return connection.host_iface.empty() && scoped.size() == 2 ? std::string{scoped[1]} : connection.host_iface;
}

void ask_routes(const Connections& connections) {
  for (const auto& [name, connection] : connections) {
    const auto target = target_of(*connection);
    if (!target || !connection->interface.empty()) continue;
    // A target that has gone may well have no route.
    connection->interface = ask_route(target->address, source_of(*connection)).value_or("");
  }
}

void note_answers(const Root& root, const Connections& connections) {
  std::string answers = fmt::format("{}\n", answers_heading);
  for (const auto& [name, connection] : connections) {
    if (connection->net_namespace != NetNamespace::Ours) {
      const bool is_other = connection->net_namespace == NetNamespace::Other;
      answers += fmt::format("namespace {} {}\n", name, is_other ? "other" : "unknown");
    }
    if (!connection->interface.empty()) answers += fmt::format("route {} {}\n", name, connection->interface);
    for (const Socket& socket : connection->sockets) {
      answers += fmt::format("socket {} {} {}\n", name, socket.local_address, socket.local_port);
    }
  }
  root.note(answers_path, answers);
}

void recall_answers(DeviceFiles& files, const Connections& connections) {
  const std::string answers = files.text(answers_path).value_or("");
  const auto lines = split(answers, "\n");
  if (lines.empty()) return;
  if (lines[0] != answers_heading) {
    files.warn(answers_path, fmt::format("does not start with '{}'", answers_heading));
    return;
  }
  for (const std::string_view line : lines) {
    const auto words = split(line);
    const auto found = words.size() > 2 ? connections.find(words[1]) : connections.end();
    if (found == connections.end()) continue;
    if (words[0] == "route") found->second->interface = words[2];
    if (words[0] == "namespace") {
      found->second->net_namespace = words[2] == "other" ? NetNamespace::Other : NetNamespace::Unknown;
    }
    if (words[0] == "socket" && words.size() == 4) {
      found->second->sockets.push_back({std::string{words[2]}, parse_number<std::uint16_t>(words[3]).value_or(0)});
    }
  }
}

struct Route {
  IpAddress network;
  unsigned prefix_bits = 0;
  unsigned metric = 0;
  std::string interface;

  [[nodiscard]] bool leads_to(const IpAddress& target) const {
    if (target.family != network.family) return false;
    for (unsigned bit = 0; bit < prefix_bits; ++bit) {
      if (((target.bytes[bit / 8] ^ network.bytes[bit / 8]) & 0x80U >> bit % 8) != 0) return false;
    }
    return true;
  }
};

std::uint32_t hex_field(std::string_view field) { return parse_number<std::uint32_t>(field, 16).value_or(0); }

bool is_usable_route(std::string_view flags) { return (hex_field(flags) & (RTF_UP | RTF_REJECT)) == RTF_UP; }

std::vector<Route> read_route_tables(DeviceFiles& files) {
  std::vector<Route> routes;
  const std::string ipv4 = files.text("/proc/net/route").value_or("");
  for (const std::string_view line : split(ipv4, "\n")) {
    const auto fields = split(line);
    if (fields.size() < 8 || !is_usable_route(fields[3])) continue;
    Route& route = routes.emplace_back(Route{{AF_INET},
                                             static_cast<unsigned>(std::popcount(hex_field(fields[7]))),
                                             parse_number<unsigned>(fields[6]).value_or(0),
                                             std::string{fields[0]}});
    const std::uint32_t network = hex_field(fields[1]);  // its bytes, printed as one native number
    std::memcpy(route.network.bytes.data(), &network, sizeof network);
  }
  const std::string ipv6 = files.text("/proc/net/ipv6_route").value_or("");
  for (const std::string_view line : split(ipv6, "\n")) {
    const auto fields = split(line);
    if (fields.size() < 10 || fields[0].size() != 32 || !is_usable_route(fields[8])) continue;
    Route& route = routes.emplace_back(
        Route{{AF_INET6}, std::min(hex_field(fields[1]), 128U), hex_field(fields[5]), std::string{fields[9]}});
    for (std::size_t byte = 0; byte < route.network.bytes.size(); ++byte) {
      route.network.bytes[byte] = static_cast<std::uint8_t>(hex_field(fields[0].substr(byte * 2, 2)));
    }
  }
  return routes;
}

std::string best_route(const std::vector<Route>& routes, const IpAddress& target) {
  if (target.family == AF_INET && target.bytes[0] == 127) return "lo";  // the table leaves out local routes
  const Route* best = nullptr;
  for (const Route& route : routes) {
    if (!route.leads_to(target)) continue;
    if (best == nullptr || std::pair{route.prefix_bits, best->metric} > std::pair{best->prefix_bits, route.metric}) {
      best = &route;
    }
  }
  return best == nullptr ? "" : best->interface;
}

bool is_hardware(const Root& root, const std::string& interface) {
  return root.exists(fmt::format("/sys/class/net/{}/device", interface));
}

// Finds the NICs below a VLAN, bond or bridge. Taps and veths beside a real NIC lead to guests, and are left out.
std::vector<std::string> ports_below(DeviceFiles& files, const std::string& top) {
  std::vector<std::string> ports;
  std::set<std::string> seen{top};
  for (std::vector pending{top}; !pending.empty();) {
    const std::string interface = std::move(pending.back());
    pending.pop_back();
    const std::string directory = "/sys/class/net/" + interface;
    if (mentions(interface, "/") || !files.root().exists(directory)) continue;
    bool is_lowest = true;
    for (const std::string& name : files.names(directory)) {
      if (!name.starts_with(lower_prefix)) continue;
      is_lowest = false;
      if (const auto [lower, is_new] = seen.insert(name.substr(lower_prefix.size())); is_new) pending.push_back(*lower);
    }
    if (is_lowest) ports.push_back(interface);
  }
  const auto is_software = [&](const std::string& port) { return !is_hardware(files.root(), port); };
  if (!std::ranges::all_of(ports, is_software)) std::erase_if(ports, is_software);
  std::ranges::sort(ports);
  return ports;
}

// A guess for a tree without routes: the only NIC, or else the only top-level interface that leads down to a NIC.
std::string only_way_out(DeviceFiles& files) {
  const auto interfaces = files.names("/sys/class/net");
  const auto is_nic = [&](const std::string& name) { return is_hardware(files.root(), name); };
  if (std::ranges::count_if(interfaces, is_nic) == 1) return *std::ranges::find_if(interfaces, is_nic);

  std::set<std::string> topmost{interfaces.begin(), interfaces.end()};
  for (const std::string& interface : interfaces) {
    for (const std::string& name : files.names("/sys/class/net/" + interface)) {
      if (name.starts_with(lower_prefix)) topmost.erase(name.substr(lower_prefix.size()));
    }
  }
  std::string only;
  for (const std::string& interface : topmost) {
    if (std::ranges::none_of(ports_below(files, interface), is_nic)) continue;
    if (!only.empty()) return "";
    only = interface;
  }
  return only;
}

void route_from_files(DeviceFiles& files, Connections connections) {
  std::erase_if(connections, [](const auto& entry) { return !entry.second->interface.empty(); });
  if (connections.empty()) return;
  const std::vector<Route> routes = read_route_tables(files);
  const bool may_guess = !files.root().is_live() && !files.root().exists(answers_path);
  const std::string last_resort = may_guess ? only_way_out(files) : "";
  for (const auto& [name, connection] : connections) {
    if (const auto target = target_of(*connection)) connection->interface = best_route(routes, target->address);
    if (connection->interface.empty()) connection->interface = last_resort;
  }
}

}  // namespace

void read_routes(DeviceFiles& files, std::vector<Controller>& controllers) {
  Connections connections;
  for (Controller& controller : controllers) {
    if (!controller.connection) continue;
    connections[controller.name] = &*controller.connection;
    if (const auto target = target_of(*controller.connection)) {
      controller.connection->target = fmt::format("{} {}", target->address.text(), target->port);
    }
  }
  if (connections.empty()) return;

  if (files.root().is_live()) {
    read_sockets(files, controllers);
  } else {
    recall_answers(files, connections);
  }
  Connections ours = connections;
  std::erase_if(ours, [](const auto& entry) { return entry.second->net_namespace != NetNamespace::Ours; });
  for (const auto& [name, connection] : ours) {
    if (connection->interface.empty()) connection->interface = named_interface(*connection);
  }
  if (files.root().is_live()) ask_routes(ours);
  route_from_files(files, ours);
  note_answers(files.root(), connections);

  std::map<std::string, std::vector<std::string>> ports;
  for (const auto& [name, connection] : connections) {
    if (connection->interface.empty()) continue;
    const auto [entry, is_new] = ports.try_emplace(connection->interface);
    if (is_new) entry->second = ports_below(files, connection->interface);
    connection->ports = entry->second;
  }
}

std::vector<Connection> distinct_routes(const std::vector<Controller>& controllers) {
  std::vector<Connection> routes;
  std::set<std::array<std::string_view, 4>> seen;
  for (const Controller& controller : controllers) {
    const auto& connection = controller.connection;
    if (!connection || connection->net_namespace != NetNamespace::Ours) continue;
    if (seen.insert({connection->traddr, connection->host_traddr, connection->host_iface, connection->source_address})
            .second) {
      routes.emplace_back(*connection).sockets = {};
    }
  }
  return routes;
}

bool routes_hold(const Root& root, const std::vector<Connection>& routes) {
  DeviceFiles files{root};
  std::set<std::string> checked;
  return std::ranges::all_of(routes, [&](const Connection& route) {
    const auto target = root.is_live() && named_interface(route).empty() ? target_of(route) : std::nullopt;
    if (target && ask_route(target->address, source_of(route)).value_or(route.interface) != route.interface) {
      return false;
    }
    return route.interface.empty() || !checked.insert(route.interface).second ||
           ports_below(files, route.interface) == route.ports;
  });
}

}  // namespace nvmebalance::reading
