#include "discover/net/netlink.hpp"

#include <arpa/inet.h>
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
    EXPECT_EQ(::listen(server.get(), 1), 0);
    ::getsockname(server.get(), generic, &size);
    server_port = ntohs(address.sin_port);
    EXPECT_EQ(::connect(client.get(), generic, size), 0);
    ::getsockname(client.get(), generic, &size);
    client_port = ntohs(address.sin_port);
  }
};

TEST(Netlink, FindsEachControllersRouteAndSocketsAndACaptureKeepsThem) {
  const std::array<LoopbackConnection, 2> connections;
  std::map<reading::Endpoint, std::vector<Socket>> trial{{{reading::IpAddress::parse("127.0.0.1").value(), 1}, {}}};
  if (const auto asked = reading::ask_sockets(trial); !asked && asked.error().code != std::errc::invalid_argument) {
    GTEST_SKIP() << "no sock_diag here: " << asked.error().message();
  }

  FakeHost host;
  host.add_nic();
  for (const LoopbackConnection& connection : connections) {
    host.add_tcp_controller({.traddr = "127.0.0.1", .trsvcid = std::to_string(connection.server_port)});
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

}  // namespace
}  // namespace nvmebalance
