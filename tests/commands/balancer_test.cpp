#include "service/balancer.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <spdlog/sinks/base_sink.h>

#include "apply/mock_irqbalance.hpp"
#include "commands/fake_machine.hpp"
#include "engine/one_shot.hpp"
#include "inputs.hpp"
#include "observe/observer.hpp"
#include "restoration.hpp"
#include "support/values.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Each line is "TEXT [CONTROLLER|PATH|REASON]".
class RecordingLog final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const auto parts = split({message.payload.data(), message.payload.size()}, "\n");
    const auto field = [&](std::string_view key) {
      const auto found = std::ranges::find_if(parts, [&](std::string_view part) { return part.starts_with(key); });
      return found == parts.end() ? "" : found->substr(key.size());
    };
    lines.push_back(fmt::format("{}{} [{}|{}|{}]", message.level == spdlog::level::err ? "error: " : "", parts.at(0),
                                field("CONTROLLER="), field("PATH="), field("REASON=")));
  }
  void flush_() override {}

 public:
  spdlog::logger logger{"", spdlog::sink_ptr{this, [](const auto* /*sink*/) {}}};

  std::ptrdiff_t count(std::string_view piece) const {
    return std::ranges::count_if(lines, [&](const std::string& line) { return line.find(piece) != std::string::npos; });
  }

  std::vector<std::string> lines;
};

class FaultyKernel final : public SystemCalls {
 public:
  int write_setting(int file, std::string_view text) override {
    ++writes;
    const int error = fault(trim(text));
    return error != 0 ? error : SystemCalls::write_setting(file, text);
  }

  std::function<int(std::string_view value)> fault = [](std::string_view) { return 0; };
  int writes = 0;
};

class Passes : public testing::Test {
 protected:
  void replace_host(const FakeHost& host) const {
    for (const char* folder : {"sys", "proc"}) std::filesystem::remove_all(root / folder);
    unpack(host.root(), root.path());
  }

  Writer open_writer() {
    std::vector<Error> warnings;
    return Writer::open(directory, warnings, kernel).value();
  }

  void start(const Policy& policy = {}, bool dry_run = false) {
    balancer.emplace(directory, dry_run ? std::nullopt : std::optional{open_writer()}, log.logger);
    ASSERT_TRUE(balancer->set_policy(policy));
    pass();
  }

  void pass(int count = 1) {
    for (int done = 0; done < count; ++done) balancer->pass(now += 1s);
  }

  std::optional<Error> apply_once(const std::string& submitters) {
    HostMachine machine{directory, open_writer()};
    Engine engine{machine, Engine::Pace::OneShot};
    engine.read({});
    const Activity activity = suppose_submitters({}, engine.snapshot(), std::vector{submitters}).value();
    after_observing();
    return place_once(engine, activity, 1min).value().error;
  }

  Restoration restore_once() {
    HostMachine machine{directory, open_writer()};
    Engine engine{machine, Engine::Pace::OneShot};
    return restore_all(directory, engine);
  }

  std::function<void()> after_observing = [] {};
  FakeDirectory root;
  DirectoryRoot directory = DirectoryRoot::open(root.path()).value();
  std::shared_ptr<FaultyKernel> kernel = std::make_shared<FaultyKernel>();
  RecordingLog log;
  std::optional<Balancer> balancer;
  Time now{1h};
};

TEST_F(Passes, LogOneLineForEachChangeAndThenNothing) {
  start();
  EXPECT_TRUE(root.is_placed());
  EXPECT_EQ(log.count("[nvme0|/proc/irq/41/smp_affinity_list|outside-queue]"), 1);
  EXPECT_EQ(log.count("[nvme0|/proc/irq/42/smp_affinity_list|outside-queue]"), 1);
  log.lines.clear();
  pass(60);
  EXPECT_THAT(log.lines, testing::IsEmpty());
  EXPECT_EQ(kernel->writes, 2);
}

TEST_F(Passes, DoNotRewriteAMoveThatLandsLate) {
  start();
  pass(10);
  ASSERT_EQ(trim(root.read("/proc/irq/42/effective_affinity_list")), "1");
  EXPECT_TRUE(balancer->report().plan.controllers[0].queues.back().move_pending);
  EXPECT_EQ(kernel->writes, 2);
}

TEST_F(Passes, MakeAMoveThatIsNoCorrectionOnlyOnceItHasLasted) {
  FakeHost host;
  host.add_drive({.node = 1, .queues = {{"0-7", "1"}}});
  std::filesystem::remove_all(root / "sys");
  unpack(host.root(), root.path());
  start({.strategy = Strategy::Device});
  EXPECT_EQ(root.affinity(41), "1");
  pass(2);
  EXPECT_TRUE(root.is_one_of(41, "4567"));
}

TEST_F(Passes, TryManagedVectorsOnceAndSaySoOnce) {
  kernel->fault = [](std::string_view) { return EIO; };
  start();
  pass(30);
  EXPECT_EQ(kernel->writes, 2);
  EXPECT_EQ(log.count("|kernel-managed]"), 1);
  EXPECT_EQ(log.count("error: "), 0);
  EXPECT_EQ(balancer->counters().failures, 0);
}

TEST_F(Passes, GoToTheNextCpuWhenOneHasNoFreeVector) {
  kernel->fault = [](std::string_view cpu) { return cpu == "4" || cpu == "5" || cpu == "6" ? ENOSPC : 0; };
  start({.exclude_cpus = cpus("6")});
  pass(30);
  EXPECT_EQ(root.affinity(42), "7");
  EXPECT_EQ(kernel->writes, 4);
  EXPECT_EQ(log.count("1 -> 4"), 1);
}

TEST_F(Passes, ReportAReadOnlySandboxOnceAndRecoverFromIt) {
  kernel->fault = [](std::string_view) { return EROFS; };
  start();
  pass(60);
  EXPECT_EQ(log.count("error: "), 1);
  EXPECT_EQ(log.count("ProtectKernelTunables"), 1);
  EXPECT_THAT(balancer->status(), HasSubstr("Read-only file system"));
  EXPECT_LE(kernel->writes, 2 * 7);

  kernel->fault = [](std::string_view) { return 0; };
  pass(70);
  EXPECT_TRUE(root.is_placed());
  EXPECT_THAT(balancer->status(), HasSubstr("settings held: 2"));
}

TEST_F(Passes, LogARepeatedFailureOnceForEachSetting) {
  kernel->fault = [](std::string_view) { return ENOMEM; };
  start();
  pass(20);
  EXPECT_GT(kernel->writes, 2);
  EXPECT_EQ(log.count("error: "), 2);
}

TEST_F(Passes, YieldToAnotherHandUntilTheNextReload) {
  start();
  root.write("/proc/irq/42/effective_affinity_list", root.affinity(42) + "\n");
  pass();
  root.set_affinity(42, "1");
  root.write("/proc/irq/42/effective_affinity_list", "1\n");
  for (int second = 1; second <= 10; ++second) {
    root.write("/sys/kernel/irq/42/per_cpu_count", fmt::format("0,{},0,0,0,0,0,0\n", second * 50000));
    pass();
  }
  EXPECT_EQ(root.affinity(42), "1");
  EXPECT_EQ(balancer->report().plan.controllers[0].queues.back().runs_on, cpus("1"));
  EXPECT_EQ(balancer->report().plan.controllers[0].now.overall, 0.0);
  EXPECT_EQ(log.count("[nvme0|/proc/irq/42/smp_affinity_list|yielded]"), 1);

  ASSERT_TRUE(balancer->reload({}));
  pass();
  EXPECT_TRUE(root.is_placed());
  EXPECT_TRUE(balancer->finish());
  EXPECT_EQ(root.affinity(42), "1");
}

TEST_F(Passes, EndAFightThatNoBanCanSettle) {
  root.write("/proc/812/comm", "irqbalance\n");
  start();
  for (const bool is_reverted : {true, true, false}) {
    root.set_affinity(42, "2");
    pass(10);
    EXPECT_EQ(root.is_placed(), is_reverted);
  }
  EXPECT_EQ(log.count("smp_affinity_list|yielded]"), 1);
}

TEST_F(Passes, LeaveTheOperatorsBannedVectorForAWhileAfterIrqbalanceHasGone) {
  std::optional<MockIrqbalance> irqbalance{std::in_place, root, 100, "41"};
  start();
  irqbalance.reset();
  pass(25);
  EXPECT_EQ(root.affinity(41), "6");
  pass(10);
  EXPECT_TRUE(root.is_placed());
}

TEST_F(Passes, LeaveTheOperatorsBannedVectorWhileIrqbalanceStartsAgain) {
  std::optional<MockIrqbalance> irqbalance{std::in_place, root, 100, "41"};
  start();
  irqbalance.reset();
  root.write("/proc/812/comm", "irqbalance\n");  // it makes its socket only after its first scan
  pass(5);
  EXPECT_EQ(root.affinity(41), "6");
}

TEST_F(Passes, StayWithTheIrqbalanceThatHasOurBans) {
  MockIrqbalance irqbalance{root, 100};
  start();
  pass(3);
  ASSERT_EQ(irqbalance.state().bans, "41-42");
  {
    const MockIrqbalance run_by_hand{root, 200};
    pass(3);
  }
  pass(3);
  EXPECT_TRUE(balancer->finish());
  EXPECT_EQ(irqbalance.state().bans, "");
}

TEST_F(Passes, BackOffFromAnOriginalCpuThatHasNoFreeVector) {
  start();
  kernel->fault = [](std::string_view) { return ENOSPC; };
  kernel->writes = 0;
  ASSERT_TRUE(balancer->reload({.strategy = Strategy::Ignore}));
  pass(120);
  EXPECT_GE(kernel->writes, 2);
  EXPECT_LE(kernel->writes, 2 * 9);
}

TEST_F(Passes, KeepOffIrqbalancesBannedCpusForAWhileAfterItHasGone) {
  std::optional<MockIrqbalance> irqbalance{std::in_place, root, 100};
  irqbalance->set(&MockIrqbalance::State::banned_cpus, "00000030");
  start();
  irqbalance.reset();
  pass(25);
  EXPECT_EQ(balancer->report().snapshot.processors.reserved, cpus("4-5"));
  pass(10);
  EXPECT_EQ(balancer->report().snapshot.processors.reserved, CpuSet{});
}

TEST_F(Passes, GuessAtHotplugOnlyIfEventsWereLost) {
  start({.exclude_cpus = cpus("4-6")});
  root.set_affinity(42, "0-6");
  balancer->loop().notice({.overflow = true}, now);
  pass();
  EXPECT_EQ(root.affinity(42), "7");
  root.set_affinity(42, "0-6");
  pass(5);
  EXPECT_EQ(root.affinity(42), "0-6");
}

TEST_F(Passes, KnowAResetByTheControllersStateAlone) {
  start();
  root.write("/sys/class/nvme/nvme0/state", "resetting\n");
  pass(2);
  root.set_affinity(42, "0-7");
  root.write("/sys/class/nvme/nvme0/state", "live\n");
  pass(5);
  EXPECT_TRUE(root.is_placed());
  EXPECT_EQ(log.count("yielded"), 0);
  root.set_affinity(42, "2");
  pass(5);
  EXPECT_EQ(root.affinity(42), "2");
}

TEST_F(Passes, DoNotTakeAResetOrHotplugForTuning) {
  start({.exclude_cpus = cpus("4-6")});
  for (const MachineEvent& event : {MachineEvent{.connected = "nvme0"}, {.hotplugged = CpuId{7}}}) {
    root.set_affinity(42, "0-7");
    EXPECT_TRUE(balancer->loop().notice(event, now));
    pass();
    EXPECT_EQ(root.affinity(42), "7");
  }
  EXPECT_EQ(log.count("yielded"), 0);
}

TEST_F(Passes, WriteTheWorkqueueAfreshAfterACpuCameBack) {
  FakeHost host;
  host.load_tcp_module({.workqueue = FakeWorkqueue::Unbound});
  host.add_nic();
  host.add_tcp_controller();
  replace_host(host);
  start({.strategy = Strategy::Device});
  pass(5);
  ASSERT_EQ(log.count("workqueue-cpumask: 0-7 -> 4-7"), 1);

  balancer->loop().notice({.hotplugged = CpuId{5}}, now);
  pass(30);
  EXPECT_EQ(log.count("workqueue-cpumask: 4-7 -> 0-7"), 1);
  EXPECT_EQ(log.count("workqueue-cpumask: 0-7 -> 4-7"), 2);
  EXPECT_EQ(balancer->journal().held.size(), 3);
}

TEST_F(Passes, NeverTakeADenialForAManagedVector) {
  kernel->fault = [](std::string_view) { return EACCES; };
  start();
  EXPECT_EQ(log.count("SELinux"), 2);
  kernel->fault = [](std::string_view) { return 0; };
  pass(5);
  EXPECT_TRUE(root.is_placed());
}

TEST_F(Passes, StillRestoreWhenWordOfAResetComesLate) {
  start();
  balancer->loop().notice({.connected = "nvme0"}, now);
  pass();
  EXPECT_TRUE(balancer->finish());
  EXPECT_TRUE(root.is_crossed());
}

TEST_F(Passes, LeaveAControllerAloneUntilItIsLive) {
  root.write("/sys/class/nvme/nvme0/state", "connecting\n");
  start();
  pass(5);
  EXPECT_EQ(kernel->writes, 0);

  std::filesystem::remove_all(root / "sys");
  unpack(FakeHost{}.root(), root.path());
  pass();
  EXPECT_EQ(balancer->status(), "No NVMe controller");

  unpack(crossed_host().root(), root.path());
  pass();
  EXPECT_TRUE(root.is_placed());
  EXPECT_EQ(log.count("error: "), 0);
}

TEST_F(Passes, HurryAfterAnEventHoweverLongTheInterval) {
  start({.interval = 1min});
  pass(10);
  EXPECT_EQ(balancer->loop().pause_after_pass(now), 1min);
  EXPECT_FALSE(balancer->loop().notice({.interfaces = {"eth0"}}, now));
  EXPECT_TRUE(balancer->loop().notice({}, now));
  EXPECT_EQ(balancer->loop().pause_after_pass(now), 1s);
  EXPECT_EQ(balancer->loop().pause_after_pass(now + 10s), 1min);
}

TEST_F(Passes, HeedOnlyTheInterfacesThatCarryNvme) {
  FakeHost host;
  for (const char* name : {"eth0", "eth1"}) host.add_nic({.name = name});
  host.add_upper_interface("eth0.7", {"eth0"});
  host.add_tcp_controller({.interface = "eth0.7"});
  replace_host(host);
  start();
  EXPECT_FALSE(balancer->loop().notice({.interfaces = {"eth1"}}, now));
  EXPECT_TRUE(balancer->loop().notice({.interfaces = {"eth0.7"}}, now));
  EXPECT_TRUE(balancer->loop().notice({.interfaces = {"storage", "eth0"}}, now));
}

TEST_F(Passes, OnALargeHostReadForTheStatusAndWhenBansLapse) {
  FakeHost host;
  host.add_drive({.queues = std::vector<FakeQueue>(600, {"0-3"}), .vectors = FakeVectors::Managed});
  replace_host(host);
  std::optional<MockIrqbalance> irqbalance{std::in_place, root, 100};
  irqbalance->set(&MockIrqbalance::State::banned_cpus, "00000030");
  start();
  const auto readings_in = [&](int seconds) {
    int readings = 0;
    while (seconds-- > 0) readings += balancer->pass(now += 1s) ? 1 : 0;
    return readings;
  };
  EXPECT_EQ(readings_in(60), 0);
  balancer->loop().attend(now);
  EXPECT_FALSE(balancer->loop().is_sample_fresh(now));
  EXPECT_EQ(readings_in(60), 1);
  irqbalance.reset();
  while (readings_in(1) == 0) ASSERT_LT(now, Time{2h});
  readings_in(31);
  EXPECT_TRUE(balancer->report().snapshot.processors.reserved.empty());
}

TEST_F(Passes, LookAgainAfterAWrite) {
  start({.interval = 1min, .takeover = true});
  pass(10);
  ASSERT_EQ(balancer->loop().pause_after_pass(now), 1min);
  root.set_affinity(41, "6");
  pass();
  ASSERT_TRUE(root.is_placed());
  EXPECT_EQ(balancer->loop().pause_after_pass(now), 1s);
}

TEST_F(Passes, WaitAnewWhenTheObserverChanges) {
  root.set_affinity(41, "0");
  root.set_affinity(42, "4");
  root.write("/proc/irq/41/effective_affinity_list", "0");
  root.write("/proc/irq/42/effective_affinity_list", "4");
  Policy policy{.mode = Mode::Observe, .strategy = Strategy::Device};
  start(policy);
  pass(5);
  policy.mode = Mode::Enforce;
  policy.observer = ObserverChoice::Counters;
  ASSERT_TRUE(balancer->reload(policy));
  pass();
  EXPECT_EQ(kernel->writes, 0);
  pass(2);
  EXPECT_TRUE(root.is_one_of(41, "4567"));
}

TEST_F(Passes, SwapTheObserverOnReload) {
  start();
  ASSERT_TRUE(balancer->reload({.observer = ObserverChoice::Off}));
  pass(3);
  EXPECT_EQ(log.count("observer: interrupts"), 1);
  EXPECT_EQ(log.count("observer: none"), 1);
}

TEST_F(Passes, InADryRunLogEachChangeOnce) {
  start({}, true);
  pass(10);
  EXPECT_EQ(log.count("would change"), 2);
  EXPECT_TRUE(root.is_crossed());
}

TEST_F(Passes, GiveAdviceAndWarningsOnce) {
  FakeHost host;
  host.add_drive({.queues = {{"0-3", "2"}, {"4-7"}}, .vectors = FakeVectors::Managed});
  host.write("/sys/devices/system/cpu/isolated", "garbled");
  unpack(host.root(), root.path());
  start({.exclude_cpus = cpus("2")});
  pass(10);
  EXPECT_EQ(log.count("advice for nvme0"), 1);
  EXPECT_EQ(log.count("cpu/isolated"), 1);
}

TEST_F(Passes, WarnOnceOfARuleThatFitsNothing) {
  start({.rules = {{.match = {.serial = "TYPO*"}}}});
  pass(60);
  EXPECT_EQ(log.count("rule 1 of the policy: no controller has the serial 'TYPO*'"), 1);
}

TEST_F(Passes, SayWhyTheyHandBack) {
  start();
  ASSERT_TRUE(balancer->reload({.strategy = Strategy::Ignore}));
  pass(10);
  EXPECT_EQ(log.count("because the policy says strategy: ignore"), 2);
  ASSERT_TRUE(balancer->reload({}));
  pass(10);
  ASSERT_TRUE(balancer->finish());
  EXPECT_EQ(log.count("because the daemon is stopping"), 2);
}

class Conditions : public testing::Test {
 protected:
  // One pass a second, with both controllers in this state.
  void last_for(Duration length, Verdict verdict, double locality, const std::vector<Advice>& advice = {}) {
    const ControllerPlan each{.verdict = verdict, .submitters = cpus("5"), .now = {locality}};
    const Plan plan{.controllers = {each, each}, .advice = advice};
    for (const Time end = now + length; now < end; now += 1s) conditions.tell({snapshot, {}, {}, plan}, true, now, now);
  }

  const Snapshot snapshot{.controllers = {{.name = "nvme0"}, {.name = "nvme1"}}};
  const Advice unbind{"nvme1", "unbound-workqueue", "Unbind.", "remedy", "Good.", "Little.", Rank::Recommended};
  RecordingLog log;
  ConditionLog conditions{log.logger};
  Time now{1h};
};

TEST_F(Conditions, TellANightFromItsBeginningToItsEnd) {
  last_for(1min, Verdict::Optimal, 1);
  last_for(3s, Verdict::Fixable, 0.5, {{"nvme0", "vmd", "This passes."}});
  last_for(150min, Verdict::NeedsOperator, 0, {unbind});
  last_for(1min, Verdict::Optimal, 1);
  EXPECT_THAT(
      log.lines,
      testing::ElementsAre(
          "verdict for nvme0-1: needs-operator, with locality 0% [nvme0||needs-operator]",
          "advice for nvme1 (unbound-workqueue, recommended): Unbind. Effect: Good. Price: Little. Run: remedy "
          "[nvme1||unbound-workqueue]",
          "cleared: verdict needs-operator for nvme0-1, which stood for 2 h 30 min; now optimal, with locality "
          "100% [nvme0||needs-operator]",
          "cleared: advice unbound-workqueue for nvme1, which stood for 2 h 30 min [nvme1||unbound-workqueue]"));
}

TEST_F(Conditions, OfALoadInBurstsDoNotFillTheLog) {
  for (int minute = 0; minute < 120; ++minute) {
    last_for(10s, Verdict::Optimal, 0, {unbind});
    last_for(50s, Verdict::Optimal, 1);
  }
  EXPECT_EQ(log.count("advice for nvme1"), 5);
  EXPECT_EQ(log.count("cleared"), 4);
  last_for(1min, Verdict::Optimal, 1);
  EXPECT_EQ(log.count("cleared"), 5);
}

TEST_F(Conditions, GiveTheMeasuredLocalityAfterAMove) {
  const Change shared{.explanation = {.controllers = {"nvme0", "nvme1"}, .locality_before = 0.25}};
  for (int write = 0; write < 3; ++write) conditions.note_write({shared, Outcome::Status::Written}, now);
  last_for(2s, Verdict::Optimal, 0.5);
  last_for(1min, Verdict::Optimal, 0.97);
  EXPECT_THAT(log.lines,
              testing::ElementsAre("nvme0-1: locality was 25% before the move, and is 97% after it [nvme0||]"));
}

class SteeredNic : public Passes {
 protected:
  static std::string flows_of(std::string_view nic) {
    return fmt::format("/sys/class/net/{}/queues/rx-0/rps_flow_cnt", nic);
  }
  static constexpr const char* table = "/proc/sys/net/core/rps_sock_flow_entries";

  void SetUp() override {
    FakeHost host;
    host.add_nic({.affinity = {"4", "5"}});
    host.add_nic({.name = "eth1"});
    host.add_tcp_controller({});
    replace_host(host);
  }

  std::string table_after_restore() {
    EXPECT_EQ(restore_once().error, std::nullopt);
    return std::string{trim(root.read(table))};
  }
};

TEST_F(SteeredNic, GivesBackTheHostsFlowTableOnlyIfNobodyElseHasComeToUseIt) {
  for (const std::string_view tuned : {"", "eth0", "eth1"}) {
    SCOPED_TRACE(tuned);
    SetUp();
    std::filesystem::remove_all(root / "run/nvmebalance");
    ASSERT_EQ(apply_once("5"), std::nullopt);
    ASSERT_EQ(trim(root.read(table)), "32768");
    if (!tuned.empty()) root.write(flows_of(tuned), "2048\n");
    EXPECT_EQ(table_after_restore(), tuned.empty() ? "0" : "32768");
  }
}

TEST_F(SteeredNic, GetsNoFlowsInAnyPassWhileTheirTableCannotBeWritten) {
  kernel->fault = [](std::string_view value) { return value == "32768" ? EACCES : 0; };
  EXPECT_TRUE(apply_once("5"));
  EXPECT_EQ(trim(root.read(flows_of("eth0"))), "0");
}

TEST_F(SteeredNic, DoesNotSwitchOnTheDormantRfsOfAnother) {
  root.write(flows_of("eth1"), "2048\n");
  ASSERT_EQ(apply_once("5"), std::nullopt);
  EXPECT_EQ(trim(root.read(table)), "0");
  EXPECT_TRUE(root.is_one_of(41, "0123"));
}

using OneShot = Passes;

TEST_F(OneShot, WaitsForIrqbalanceToConfirmItsBans) {
  MockIrqbalance irqbalance{root, 100};
  irqbalance.set(&MockIrqbalance::State::unresponsive_after_ban, true);
  irqbalance.set(&MockIrqbalance::State::unresponsive_for, 1s);
  EXPECT_EQ(apply_once("2,5"), std::nullopt);
  EXPECT_EQ(irqbalance.state().bans, "41-42");
}

TEST_F(OneShot, DoesNotTrustALiveFromBeforeItObserved) {
  after_observing = [&] { root.write("/sys/class/nvme/nvme0/state", "resetting\n"); };
  EXPECT_EQ(apply_once("2,5"), std::nullopt);
  EXPECT_EQ(kernel->writes, 0);
}

TEST_F(OneShot, WaitsForAWriteThatIsOnlySlow) {
  FakeHost host;
  host.add_drive({.queues = {{"0-7", "1"}}, .vectors = FakeVectors::Managed, .rq_affinity = 0});
  replace_host(host);
  kernel->fault = [](std::string_view) {
    std::this_thread::sleep_for(700ms);
    return 0;
  };
  EXPECT_EQ(apply_once("5"), std::nullopt);
  EXPECT_EQ(trim(root.read("/sys/block/nvme0n1/queue/rq_affinity")), "1");
}

TEST_F(OneShot, GoesToTheNextCpuWhenOneHasNoFreeVector) {
  kernel->fault = [](std::string_view cpu) { return cpu == "5" ? ENOSPC : 0; };
  EXPECT_EQ(apply_once("5"), std::nullopt);
  EXPECT_TRUE(root.is_one_of(42, "467"));
}

TEST_F(OneShot, TakesARefusalForNoErrorAndNeverTriesAgain) {
  kernel->fault = [](std::string_view cpu) { return cpu == "5" ? EIO : 0; };
  EXPECT_EQ(apply_once("2,5"), std::nullopt);
  EXPECT_EQ(apply_once("2,5"), std::nullopt);
  EXPECT_EQ(root.affinity(41), "2");
  EXPECT_EQ(kernel->writes, 2);
}

TEST_F(OneShot, WaitsForAnUnresponsiveIrqbalanceButNotForEver) {
  MockIrqbalance irqbalance{root, 100};
  irqbalance.set(&MockIrqbalance::State::unresponsive, true);
  HostMachine machine{directory, open_writer()};
  Engine engine{machine, Engine::Pace::OneShot};
  const auto unheard = place_once(engine, {}, 0s);
  ASSERT_FALSE(unheard);
  EXPECT_THAT(unheard.error().message(), HasSubstr("irqbalance: it does not answer"));

  irqbalance.wake();
  ASSERT_TRUE(place_once(engine, {}, 1min));
  EXPECT_TRUE(root.is_placed());
}

TEST_F(OneShot, FailsInAReadOnlySandbox) {
  kernel->fault = [](std::string_view) { return EROFS; };
  EXPECT_EQ(apply_once("5").value_or(Error{}).code, std::errc::read_only_file_system);
  EXPECT_EQ(kernel->writes, 2);
}

TEST_F(OneShot, WaitsForABusyKernelButNotForEver) {
  kernel->fault = [](std::string_view) { return EBUSY; };
  EXPECT_TRUE(apply_once("5"));
  kernel->writes = 0;
  kernel->fault = [&](std::string_view) { return kernel->writes < 20 ? EBUSY : 0; };
  EXPECT_EQ(apply_once("5"), std::nullopt);
  EXPECT_TRUE(root.is_placed());
}

}  // namespace
}  // namespace nvmebalance
