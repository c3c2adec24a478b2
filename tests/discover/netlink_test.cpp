#include "discover/net/netlink.hpp"

#include <arpa/inet.h>
#include <fmt/ranges.h>
#include <sys/socket.h>

#include "base/handle.hpp"
#include "discover/helpers.hpp"

namespace nvmebalance {
namespace {

// A TCP connection within the loopback interface, on ports that the kernel picks.
struct LoopbackConnection {
  FileDescriptor server{::socket(AF_INET, SOCK_STREAM, 0)};
  FileDescriptor client{::socket(AF_INET, SOCK_STREAM, 0)};
  unsigned server_port = 0, client_port = 0;

  LoopbackConnection() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(server.get(), generic, size), 0);
    EXPECT_EQ(::listen(server.get(), 8), 0);
    ::getsockname(server.get(), generic, &size);
    server_port = ntohs(address.sin_port);
    EXPECT_EQ(::connect(client.get(), generic, size), 0);
    ::getsockname(client.get(), generic, &size);
    client_port = ntohs(address.sin_port);
  }

  // One more connection to the same port.
  [[nodiscard]] FileDescriptor connect_again() const {
    const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(server_port)), {htonl(INADDR_LOOPBACK)}};
    FileDescriptor socket{::socket(AF_INET, SOCK_STREAM, 0)};
    EXPECT_EQ(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    return socket;
  }
};

class Netlink : public testing::Test {
  void SetUp() override {
    std::map<reading::Endpoint, std::vector<Socket>> trial{{{reading::IpAddress::parse("127.0.0.1").value(), 1}, {}}};
    if (const auto asked = reading::ask_sockets(trial); !asked && asked.error().code != std::errc::invalid_argument) {
      GTEST_SKIP() << "no sock_diag here: " << asked.error().message();
    }
  }
};

TEST_F(Netlink, FindsEachControllersRouteAndSocketsAndACaptureKeepsThem) {
  const std::array<LoopbackConnection, 2> connections;
  FakeHost host;
  host.add_nic();
  for (const LoopbackConnection& connection : connections) {
    const auto path =
        host.add_tcp_controller({.traddr = "127.0.0.1", .trsvcid = std::to_string(connection.server_port)});
    host.write(path + "/queue_count", "1");
  }
  const auto check = [&](const Snapshot& snapshot) {
    EXPECT_THAT(snapshot.warnings, IsEmpty());
    EXPECT_TRUE(snapshot.nics.at("lo").is_loopback);
    for (std::size_t index = 0; index < connections.size(); ++index) {
      const Connection& found = snapshot.controllers.at(index).connection.value();
      EXPECT_EQ(found.interface, "lo");
      ASSERT_EQ(found.sockets.size(), 1);
      EXPECT_EQ(found.sockets[0].local_address, "127.0.0.1");
      EXPECT_EQ(found.sockets[0].local_port, connections[index].client_port);
    }
  };
  WatchedRoot root{host.root()};
  root.live = true;
  check(read_snapshot(root, {.topology_from_files = true}));
  EXPECT_FALSE(root.reads.contains("/proc/net/route"));

  for (const auto& [path, content] : root.notes) host.root().add_file(path, content);
  check(read_snapshot(host.root()));
}

struct ControllerToLoopback {
  unsigned queue_count = 2;
  std::string source = "127.0.0.1";
  std::string state = "live";
};

// Its controllers name eth0 as their host_iface, so that each gets that interface if it is taken for ours.
FakeHost host_connected_to(const LoopbackConnection& target, const std::vector<ControllerToLoopback>& controllers) {
  FakeHost host;
  host.add_nic();
  for (const auto& [queue_count, source, state] : controllers) {
    const std::string directory = host.add_tcp_controller({.state = state});
    host.write(directory + "/queue_count", std::to_string(queue_count));
    host.write(directory + "/address", fmt::format("traddr=127.0.0.1,trsvcid={},host_iface=eth0{}{}",
                                                   target.server_port, source.empty() ? "" : ",src_addr=", source));
  }
  return host;
}

std::string nics_in(const Root& root) {
  std::vector<std::string> nics;
  for (const Controller& controller : read_snapshot(root, {.topology_from_files = true}).controllers) {
    const Connection& connection = controller.connection.value();
    nics.push_back(fmt::format("{}{}", fmt::join(connection.ports, ","), connection.interface.empty() ? "-" : ""));
    if (connection.net_namespace == NetNamespace::Unknown) nics.back() += '?';
  }
  return fmt::format("{}", fmt::join(nics, " "));
}

TEST_F(Netlink, OnlyAControllerWhoseSocketsAreHereHasANic) {
  const LoopbackConnection target;
  const std::array more{target.connect_again(), target.connect_again(), target.connect_again()};
  const struct {
    const char* name;
    std::vector<ControllerToLoopback> controllers;  // There are four sockets, all from 127.0.0.1.
    const char* nics;
  } cases[] = {
      {"a socket for each queue", {{4}}, "eth0"},
      {"sockets to spare", {{3}}, "eth0"},
      {"two controllers of ours", {{2}, {2}}, "eth0 eth0"},
      {"too few sockets", {{5}}, "-"},
      {"another source", {{4, "127.0.0.2"}}, "-"},
      {"ours beside another source", {{4}, {4, "127.0.0.2"}}, "eth0 -"},
      {"ours beside more queues", {{5}, {4}}, "- eth0"},
      {"ours beside fewer queues", {{4}, {2}}, "eth0 -"},
      {"two of ours beside a third", {{2}, {3}, {2}}, "eth0 - eth0"},
      {"a kernel that shows no source", {{4, ""}, {3, ""}}, "eth0 -"},
      {"the sockets fit either", {{4}, {4}}, "-? -?"},
      {"a reconnect is made from here", {{4}, {9, "", "connecting"}}, "eth0 eth0"},
  };
  for (const auto& [name, controllers, nics] : cases) {
    FakeHost host = host_connected_to(target, controllers);
    WatchedRoot root{host.root()};
    root.live = true;
    EXPECT_EQ(nics_in(root), nics) << name;
    for (const auto& [path, content] : root.notes) host.root().add_file(path, content);
    EXPECT_EQ(nics_in(host.root()), nics) << name << ", from a capture";
  }
}

TEST_F(Netlink, AControllerThatStartsToResetWhileItIsReadKeepsItsNic) {
  const LoopbackConnection target;
  FakeHost host = host_connected_to(target, {{2}});
  const std::string state = "/sys/devices/virtual/nvme-fabrics/ctl/nvme0/state";
  WatchedRoot root{host.root()};
  root.live = true;
  ASSERT_EQ(nics_in(root), "-");
  root.reads.clear();
  root.before_access = [&] {
    if (root.reads[state] > 1) host.write(state, "resetting");
  };
  EXPECT_EQ(nics_in(root), "eth0");
}

}  // namespace
}  // namespace nvmebalance
