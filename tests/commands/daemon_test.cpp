#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "apply/mock_irqbalance.hpp"
#include "commands/fake_machine.hpp"
#include "commands/process.hpp"
#include "commands/running_daemon.hpp"
#include "service/listener.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

unsigned port_of(const FileDescriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

unsigned free_port() { return port_of(listen_on("127.0.0.1", 0).value()); }

FileDescriptor connect_to(unsigned port) {
  const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  FileDescriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const timeval limit{.tv_sec = 60};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return socket;
}

std::string http(unsigned port, const std::string& request) {
  const FileDescriptor socket = connect_to(port);
  const std::string text = request + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
  ::send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL);
  std::string reply;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::recv(socket.get(), block.data(), block.size(), 0)) > 0;) {
    reply.append(block.data(), size);
  }
  return reply;
}

TEST_F(RunningDaemon, PlacesBeforeItIsReadyAndRestoresWhenStopped) {
  watchdog = "WATCHDOG_USEC=1000000";
  for (const int signal : {SIGTERM, SIGINT}) {
    start();
    EXPECT_TRUE(root.is_placed());
    EXPECT_THAT(heard, testing::ContainsRegex("STATUS=.*settings held: 2"));
    EXPECT_THAT(daemon->err(), HasSubstr("observer: interrupts"));
    heard.clear();
    EXPECT_TRUE(hears("WATCHDOG=1"));
    daemon->signal(signal);
    EXPECT_TRUE(hears("STOPPING=1"));
    EXPECT_EQ(daemon->wait(), 0);
    EXPECT_TRUE(root.is_crossed());
  }
}

TEST_F(RunningDaemon, PlacesADriveThatArrivesOnAHostWithNone) {
  std::filesystem::remove_all(root / "sys");
  std::filesystem::remove_all(root / "proc");
  unpack(FakeHost{}.root(), root.path());
  start();
  EXPECT_THAT(heard, HasSubstr("STATUS=No NVMe controller"));
  // Held still, so that it does not write to files that are being replaced.
  daemon->signal(SIGSTOP);
  unpack(crossed_host().root(), root.path());
  daemon->signal(SIGCONT);
  EXPECT_TRUE(eventually([&] { return root.is_placed(); }));
}

TEST_F(RunningDaemon, TakesAGoodPolicyAndKeepsItWhenTheNextIsBad) {
  start();
  reload("exclude_cpus: 0-2,4-6\n");
  EXPECT_THAT(heard, HasSubstr("RELOADING=1"));
  EXPECT_EQ(root.affinity(41), "3");
  EXPECT_EQ(root.affinity(42), "7");

  reload("exclude_cpus: 3,7\nrestore_on_exit: false\nmoed: observe\n");
  EXPECT_THAT(daemon->err(), testing::ContainsRegex("policy.yaml:3.*mode.*keeping the last good policy"));
  EXPECT_THAT(heard, HasSubstr("the last reload failed"));
  EXPECT_EQ(root.affinity(42), "7");
  EXPECT_EQ(stop(), 0);
  EXPECT_TRUE(root.is_crossed());
}

TEST_F(RunningDaemon, ObserveModeIsABrakeThatKeepsWhatIsInPlace) {
  root.set_policy("exclude_cpus: 0-2,4-6\n");
  start();
  reload("mode: observe\nexclude_cpus: 3,7\n");
  EXPECT_EQ(root.affinity(42), "7");
  reload("exclude_cpus: 3,7\n");
  EXPECT_TRUE(root.is_one_of(42, "456"));
}

TEST_F(RunningDaemon, TheTrueOriginalsSurviveAKill) {
  root.set_policy("exclude_cpus: 0-2,4-6\n");
  start();
  EXPECT_EQ(stop(SIGKILL), 128 + SIGKILL);
  ASSERT_EQ(root.affinity(42), "7");
  root.set_policy("exclude_cpus: 3,7\n");
  start();
  EXPECT_TRUE(root.is_one_of(42, "456"));
  EXPECT_EQ(stop(), 0);
  EXPECT_TRUE(root.is_crossed());
}

TEST_F(RunningDaemon, CleaningUpAfterACrashFollowsThePolicyThatWasInForce) {
  start();
  reload("restore_on_exit: false\n");
  stop(SIGKILL);
  root.set_policy("");
  EXPECT_EQ(run_on(root, {"restore", "--after-crash"}).status, 0);
  EXPECT_TRUE(root.is_placed());

  start();
  stop(SIGKILL);
  root.set_policy("broken: [");
  EXPECT_EQ(run_on(root, {"restore", "--after-crash"}).status, 0);
  EXPECT_TRUE(root.is_crossed());
}

TEST_F(RunningDaemon, AYieldOutlastsAStopAndACrashButNotARestore) {
  start();
  root.set_affinity(42, "2");
  for (const int signal : {SIGTERM, SIGKILL}) {
    stop(signal);
    EXPECT_EQ(run_on(root, {"restore", "--after-crash"}).status, 0);
    start();
    EXPECT_EQ(root.affinity(42), "2");
  }
  stop();
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
  start();
  EXPECT_TRUE(root.is_placed());
}

TEST_F(RunningDaemon, FollowsARuntimeThatReservesCpusAndRestartsIrqbalance) {
  root.set_policy("interval: 200ms\nexclude_cpus: 7\n");
  std::optional<MockIrqbalance> irqbalance{std::in_place, root, 100};
  start();
  root.write("/proc/irq/default_smp_affinity", "cf\n");
  for (int pid = 101; pid <= 105; ++pid) {
    irqbalance.emplace(root, pid);
    irqbalance->set(&MockIrqbalance::State::banned_cpus, "00000030");
    ASSERT_TRUE(eventually([&] { return irqbalance->state().bans == "41-42" && root.affinity(42) == "6"; }));
  }
  EXPECT_EQ(stop(), 0);
  EXPECT_EQ(irqbalance->state().bans, "");
  EXPECT_TRUE(root.is_crossed());
}

TEST_F(RunningDaemon, DoesNotBelieveABanInIrqbalancesEnvironmentFile) {
  root.write("/etc/default/irqbalance", "OPTIONS=\"--banirq=42\"\n");
  MockIrqbalance irqbalance{root, 100};
  start();
  EXPECT_TRUE(eventually([&] { return irqbalance.state().bans == "41-42" && root.is_placed(); }));
}

TEST_F(RunningDaemon, AnOrderlyStopLeavesNoPromiseToUndoALaterApply) {
  start();
  EXPECT_EQ(stop(), 0);
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_EQ(run_on(root, {"restore", "--after-crash"}).status, 0);
  EXPECT_TRUE(root.is_placed());
}

TEST_F(RunningDaemon, LeavesItsPlacementIfToldNotToRestore) {
  root.set_policy("restore_on_exit: false\n");
  start();
  EXPECT_EQ(stop(), 0);
  EXPECT_TRUE(root.is_placed());
}

TEST_F(RunningDaemon, RefusesASecondWriterButNotAReader) {
  start();
  for (const char* command : {"daemon", "apply", "restore"}) {
    const Finished second = run_on(root, {command});
    EXPECT_EQ(second.status, 1) << command;
    EXPECT_THAT(second.err, HasSubstr("already running"));
  }
  EXPECT_EQ(run_on(root, {"plan", "--check"}).status, 0);
  EXPECT_TRUE(root.is_placed());
}

TEST_F(RunningDaemon, ADryRunReportsAndTakesNoLock) {
  start({"daemon", "--dry-run"});
  EXPECT_THAT(daemon->err(), HasSubstr("would change nvme0 irq-affinity"));
  EXPECT_TRUE(root.is_crossed());
  EXPECT_FALSE(std::filesystem::exists(root / "/run/nvmebalance"));
  EXPECT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_EQ(stop(), 0);
  EXPECT_TRUE(root.is_placed());
}

TEST_F(RunningDaemon, ServesMetricsPastSilentClientsAndClosesThePortOnReload) {
  const unsigned port = free_port();
  root.set_policy("metrics: {listen: '127.0.0.1:" + std::to_string(port) + "'}\n");
  start();
  std::vector<FileDescriptor> silent(20);  // more than it admits at once
  daemon->signal(SIGSTOP);                 // so that they arrive, and time out, together
  for (FileDescriptor& client : silent) client = connect_to(port);
  daemon->signal(SIGCONT);
  reload(root.read("/etc/nvmebalance/policy.yaml"));  // the loop still turns
  ASSERT_THAT(http(port, "GET /metrics"), testing::ContainsRegex("200 OK.*\nnvmebalance_changes_total[^\n]* 2\n"));
  EXPECT_THAT(http(port, "GET /"), HasSubstr("404"));
  EXPECT_THAT(http(port, "POST /metrics"), HasSubstr("405"));
  reload("");
  EXPECT_FALSE(connect_to(port));
}

TEST_F(RunningDaemon, BalancesAlthoughItsMetricsCannotBePublished) {
  const FileDescriptor taken = listen_on("127.0.0.1", 0).value();
  root.set_policy("metrics: {textfile: /missing/n.prom, listen: '127.0.0.1:" + std::to_string(port_of(taken)) + "'}\n");
  start();
  EXPECT_TRUE(root.is_placed());
  EXPECT_THAT(daemon->err(), testing::ContainsRegex("metrics.listen.*already in use.*metrics.textfile"));
}

TEST_F(RunningDaemon, KeepsATextfileInsideTheRootForAsLongAsItRuns) {
  std::filesystem::create_directory(root / "metrics");
  root.set_policy("metrics: {textfile: /metrics/a.prom}\n");
  start();
  EXPECT_THAT(root.read("/metrics/a.prom"), HasSubstr("nvmebalance_passes_total"));
  reload("metrics: {textfile: /metrics/b.prom}\n");
  EXPECT_THAT(root.read("/metrics/b.prom"), HasSubstr("nvmebalance_passes_total"));
  EXPECT_EQ(stop(), 0);
  EXPECT_TRUE(std::filesystem::is_empty(root / "metrics"));
}

Result<FileDescriptor> listener_from_helper(unsigned port) {
  const TemporaryDirectory directory;
  const FileDescriptor requests = bind_unix(directory / "port.sock", SOCK_SEQPACKET);
  ::listen(requests.get(), 1);
  const std::jthread manager{[&] {
    const FileDescriptor connection{::accept(requests.get(), nullptr, nullptr)};
    EXPECT_EQ(run_program({NVMEBALANCE_BUILD "/daemon/open-port"}, {.input = connection.get()}).status, 0);
  }};
  const FileDescriptor connection = ask_for_listener(directory / "port.sock", "127.0.0.1", port).value();
  pollfd answered{.fd = connection.get(), .events = POLLIN};
  ::poll(&answered, 1, -1);
  return receive_listener(connection, "127.0.0.1", port);
}

TEST(PortHelper, HandsOverAListenerOrTheCause) {
  const unsigned port = free_port();
  const auto listener = listener_from_helper(port);
  ASSERT_TRUE(listener) << listener.error().message();
  EXPECT_EQ(port_of(*listener), port);
  EXPECT_TRUE(connect_to(port));

  const auto second = listener_from_helper(port);
  ASSERT_FALSE(second);
  EXPECT_EQ(second.error().code, std::errc::address_in_use);
}

}  // namespace
}  // namespace nvmebalance
