#include <nlohmann/json.hpp>

#include "commands/running_daemon.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

class StatusCommand : public RunningDaemon {
 protected:
  FileDescriptor call() const {
    sockaddr_un address{.sun_family = AF_UNIX};
    (root / "run/nvmebalance/control").string().copy(address.sun_path, sizeof address.sun_path - 1);
    FileDescriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    EXPECT_EQ(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    return socket;
  }

  static bool is_hung_up(const FileDescriptor& socket) {
    return eventually([&] {
      char byte = 0;
      const ssize_t size = ::recv(socket.get(), &byte, 1, MSG_DONTWAIT);
      return size == 0 || (size < 0 && errno != EAGAIN);
    });
  }
};

TEST_F(StatusCommand, WithoutADaemonPointsToPlan) {
  const auto expect_pointer = [&](const Words& words) {
    const Finished status = run_on(root, words);
    EXPECT_EQ(status.status, 1);
    EXPECT_THAT(status.err, testing::AllOf(HasSubstr("no daemon is running"), HasSubstr("nvmebalance plan")));
  };
  expect_pointer({"status"});
  start();
  stop(SIGKILL);  // which leaves its socket
  expect_pointer({"status", "--watch"});
  expect_pointer({"status", "--quiet"});
}

TEST_F(StatusCommand, TellsWhatMovedAndWhatWasYielded) {
  start();
  root.set_affinity(42, "6-7");
  nlohmann::json status;
  ASSERT_TRUE(eventually([&] {
    status = nlohmann::json::parse(run_on(root, {"status", "--json"}).out);
    return !status["yielded"].empty();
  }));
  EXPECT_EQ(status["yielded"][0]["value"], "6-7");
  EXPECT_EQ(status["moves"].size(), 2);
  EXPECT_EQ(status["moves"][0]["reason"], "outside-queue");
  EXPECT_EQ(status["controllers"][0]["queues"].size(), 2);
  EXPECT_THAT(run_on(root, {"status"}).out, HasSubstr("/proc/irq/42/smp_affinity_list = 6-7"));
}

TEST_F(StatusCommand, IsForAnyUser) {
  start();
  std::filesystem::permissions(root.path(), std::filesystem::perms{0755});
  const Finished status = run_on(root, {"status"}, {.unprivileged = true});
  EXPECT_EQ(status.status, 0) << status.err;
  EXPECT_THAT(status.out, HasSubstr("nvme0"));
  const Finished ping = run_on(root, {"status", "--quiet"}, {.unprivileged = true});
  EXPECT_EQ(ping.status, 0);
  EXPECT_EQ(ping.out, "");
}

TEST_F(StatusCommand, SilentAndBabblingClientsStallNothing) {
  start();
  std::vector<FileDescriptor> silent(100);
  std::ranges::generate(silent, [&] { return call(); });
  const FileDescriptor babbler = call();
  const std::string noise(100'000, 'x');
  ::send(babbler.get(), noise.data(), noise.size(), MSG_NOSIGNAL | MSG_DONTWAIT);

  EXPECT_EQ(run_on(root, {"status"}).status, 0);
  reload("exclude_cpus: 0-2");
  EXPECT_EQ(root.affinity(41), "3");
  EXPECT_TRUE(is_hung_up(babbler));
  EXPECT_TRUE(std::ranges::all_of(silent, is_hung_up));
  EXPECT_EQ(stop(), 0);
}

TEST_F(StatusCommand, AFloodOfCallsIsSlowedAndThenServedAgain) {
  start();
  const auto begun = std::chrono::steady_clock::now();
  for (int i = 0; i < 150; ++i) call();  // blocks while the backlog is full
  EXPECT_GE(std::chrono::steady_clock::now() - begun, std::chrono::milliseconds{900});
  EXPECT_EQ(run_on(root, {"status"}).status, 0);
}

TEST_F(StatusCommand, TheDaemonCanFollowItsPolicyWithoutASignal) {
  start({"daemon", "--reload-on-change"});
  root.set_policy("exclude_cpus: 0-2");
  EXPECT_TRUE(eventually([&] { return root.affinity(41) == "3"; }));
}

TEST_F(StatusCommand, ACopyOfAMachineIsNoHost) {
  const Finished refused = run_program({program, "apply", "--host", root.path()});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("use --root"));
  EXPECT_TRUE(root.is_crossed());
}

}  // namespace
}  // namespace nvmebalance
