#pragma once

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/handle.hpp"
#include "commands/fake_machine.hpp"
#include "commands/process.hpp"

namespace nvmebalance {

inline FileDescriptor bind_unix(const std::string& path, int type) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  FileDescriptor socket{::socket(AF_UNIX, type | SOCK_CLOEXEC, 0)};
  EXPECT_EQ(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  return socket;
}

// Plays the service manager.
class RunningDaemon : public testing::Test {
 protected:
  void start(const Words& words = {"daemon"}) {
    heard.clear();
    daemon.emplace(command_on(root.path(), words),
                   Launch{.environment = {"NOTIFY_SOCKET=" + (manager / "notify").string(), watchdog}});
    ASSERT_TRUE(hears("READY=1")) << daemon->err();
  }

  // Returns once a pass has run under the new policy.
  void reload(std::string_view policy) {
    root.set_policy(policy);
    heard.clear();
    daemon->signal(SIGHUP);
    ASSERT_TRUE(hears("READY=1")) << daemon->err();
  }

  int stop(int signal = SIGTERM) {
    daemon->signal(signal);
    return daemon->wait();
  }

  bool hears(std::string_view message) {
    return eventually([&] {
      std::array<char, 4096> block{};
      for (ssize_t size = 0; (size = ::recv(notify.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;) {
        heard.append(block.data(), size).push_back('\n');
      }
      return heard.find(message) != std::string::npos;
    });
  }

  FakeDirectory root;
  TemporaryDirectory manager;
  FileDescriptor notify = bind_unix(manager / "notify", SOCK_DGRAM);
  std::string heard;
  // Seldom: pings that a test leaves unread would fill the socket, and so block the daemon.
  std::string watchdog = "WATCHDOG_USEC=600000000";
  std::optional<Process> daemon;
};

}  // namespace nvmebalance
