#include "apply/mock_irqbalance.hpp"
#include "commands/process.hpp"
#include "report/scene.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;
using testing::Not;

class Script : public testing::Test {
 protected:
  static constexpr const char* first_mask = "/proc/irq/34/smp_affinity_list";
  static constexpr const char* second_mask = "/proc/irq/35/smp_affinity_list";

  Script() {
    scene.add_queue(35, 3, 6, Reason::Spread);
    for (auto& [id, setting] : scene.snapshot.settings) setting.owner = "nvme0" + id.item;
    tree.write("/sys/kernel/irq/34/actions", "nvme0q0,nvme0q1\n");
    tree.write("/sys/kernel/irq/35/actions", "nvme0q2\n");
    tree.write(first_mask, "2\n");
    tree.write(second_mask, "3\n");
  }

  void add(const Change& change, const Setting& setting = {}) {
    scene.snapshot.settings[change.setting] = setting;
    scene.plan.changes.insert(scene.plan.changes.begin(), change);
  }
  void add_ban() { add({{SettingKind::IrqbalanceBan, "irqbalance"}, "", {}, "9", "9,34-35"}); }
  void add_thread() {
    add({{SettingKind::ThreadAffinity, "0000:00:04.0", "q1"}, "nvme0", {}, "0-7", "4-7"},
        {.irq = IrqId{34}, .owner = "nvme0q1", .thread = 1034});
  }
  // A plain file takes any value, so bash's own echo is made to fail as the kernel would have it.
  void refuse(std::string_view value, std::string_view error) const {
    tree.write("kernel", fmt::format(R"(echo() {{
      [[ $1 != {} ]] || {{ builtin echo "echo: write error: {}" >&2; return 1; }}
      builtin echo "$@"
    }})",
                                     value, error));
  }

  std::string save() const {
    tree.write("script", to_script(scene.report()));
    return tree / "script";
  }
  Finished run(Words arguments = {}) const {
    arguments.insert(arguments.begin(), {"env", "-C", tree.path(), "bash", save()});
    return run_program(arguments, {{"NVMEBALANCE_ROOT=" + tree.path(), "BASH_ENV=" + tree.path() + "/kernel"}});
  }
  std::string masks() const { return tree.read(first_mask) + tree.read(second_mask); }

  Scene scene = Scene::one_move();
  TemporaryDirectory tree;
};

TEST_F(Script, WritesThePlanAndUndoesIt) {
  const std::string rps = "/sys/class/net/eth0/queues/rx-0/rps_cpus";
  tree.write(rps, "00\n");
  add({{SettingKind::Rps, "eth0", "rx-0"}, "", rps, "", "4-7"});
  EXPECT_EQ(run().status, 0);
  EXPECT_EQ(masks(), "5\n6\n");
  EXPECT_EQ(CpuSet::parse_mask(trim(tree.read(rps))).value(), cpus("4-7"));
  EXPECT_EQ(run({"undo"}).status, 0);
  EXPECT_EQ(masks(), "2\n3\n");
  EXPECT_EQ(CpuSet::parse_mask(trim(tree.read(rps))).value(), CpuSet{});
  EXPECT_THAT(tree.read("script"), HasSubstr("the CPUs that submit)\n  put /proc/irq/34/smp_affinity_list 5\n"));
}

TEST_F(Script, UndoPutsTheInterruptBackBeforeItsWideMask) {
  Change& change = scene.plan.changes.front();
  change.from = "0-7";
  scene.snapshot.controllers[0].queues[1].vector = {.affinity = change.setting, .effective = cpus("2")};
  tree.write("/proc/irq/34/effective_affinity_list", "2\n");
  tree.write("kernel", R"(echo() { builtin echo "$@"; builtin echo "$@" >>trace; })");
  EXPECT_EQ(run({"undo"}).status, 0);
  EXPECT_EQ(tree.read("trace"), "3\n2\n0-7\n");
}

TEST_F(Script, WritesNothingIfAnyIrqHasChangedHands) {
  tree.write("/sys/kernel/irq/35/actions", "nvme0q21\n");
  const Finished finished = run();
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("IRQ 35 does not belong to nvme0q2"));
  EXPECT_EQ(masks(), "2\n3\n");
}

TEST_F(Script, WritesNothingOnceAControllersNameIsAnotherTargets) {
  const std::string directory = "/sys/class/nvme/nvme1";
  const std::string file = directory + "/nvmebalance/1/worker_cpu";
  scene.snapshot.controllers.push_back({.name = "nvme1",
                                        .transport = "tcp",
                                        .address = "traddr=a",
                                        .key = "key",
                                        .path = directory,
                                        .nqn = "nqn.$(one)"});
  add({{SettingKind::WorkerCpu, "key", "q1"}, "nvme1", file, "0", "5"});
  tree.write(file, "0\n");
  tree.write(directory + "/address", "traddr=a\n");
  tree.write(directory + "/subsysnqn", "nqn.another\n");
  EXPECT_NE(run().status, 0);
  EXPECT_EQ(tree.read(file), "0\n");
  tree.write(directory + "/subsysnqn", "nqn.$(one)\n");
  EXPECT_EQ(run().status, 0);
  EXPECT_EQ(tree.read(file), "5\n");
}

TEST_F(Script, WritesNothingIfAFileHasGoneOrTheArgumentIsUnknown) {
  EXPECT_EQ(run({"--help"}).status, 2);
  std::filesystem::remove(tree / second_mask);
  EXPECT_EQ(run().status, 1);
  EXPECT_EQ(masks(), "2\n");
}

TEST_F(Script, GoesOnPastAManagedVector) {
  refuse("5", "Input/output error");
  EXPECT_EQ(run().status, ::geteuid() == 0 ? 0 : 1) << "only root can tell a refusal from a lack of rights";
  EXPECT_EQ(tree.read(second_mask), "6\n");
}

TEST_F(Script, FailsAtTheEndForAnyOtherError) {
  refuse("5", "No space left on device");
  const Finished finished = run();
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.err, HasSubstr("/proc/irq/34/smp_affinity_list: No space left on device"));
  EXPECT_EQ(tree.read(second_mask), "6\n");
}

TEST_F(Script, UndoesAMaskThatNamesAbsentCpus) {
  scene.plan.changes[0].from = "0-127";
  refuse("0-127", "Numerical result out of range");
  EXPECT_EQ(run({"undo"}).status, 0);
  EXPECT_EQ(masks(), "0-7\n3\n");
}

TEST_F(Script, KeepsOtherPeoplesBans) {
  add_ban();
  {
    const MockIrqbalance killed{tree, 100};
  }
  MockIrqbalance irqbalance{tree, 200, "9,12"};
  EXPECT_EQ(run().status, 0);
  EXPECT_EQ(irqbalance.state().bans, "9,12,34-35");
  irqbalance.set(&MockIrqbalance::State::bans, "34-35");
  EXPECT_EQ(run({"undo"}).status, 0);
  EXPECT_EQ(irqbalance.state().bans, "");
  EXPECT_EQ(irqbalance.state().broken_pipes, 0U);
}

TEST_F(Script, WritesWithoutTheBanOnceIrqbalanceHasGone) {
  add_ban();
  const Finished finished = run();
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.err, HasSubstr("irqbalance does not answer"));
  EXPECT_EQ(masks(), "5\n6\n");
}

TEST_F(Script, ChecksAThreadsNameAndLeavesRealThreadsAloneBelowAPrefix) {
  add_thread();
  tree.write("/proc/1034/comm", "postgres\n");
  EXPECT_THAT(run().err, HasSubstr("thread 1034 does not serve IRQ 34"));
  EXPECT_EQ(masks(), "2\n3\n");
  tree.write("/proc/1034/comm", "irq/34-s-nvme0q\n");
  EXPECT_THAT(run().err, HasSubstr("thread 1034 stays"));
  EXPECT_EQ(masks(), "5\n6\n");
  EXPECT_THAT(tree.read("script"), HasSubstr("  pin 1034 4-7\n"));
}

TEST_F(Script, OnlyMentionsWithheldChangesAndAdvice) {
  scene.plan.withheld = std::exchange(scene.plan.changes, {});
  scene.plan.advice.push_back({"nvme0", "too-few-queues", "Connect again.", "touch advised"});
  EXPECT_EQ(run().out, "There is nothing to write.\n");
  EXPECT_EQ(masks(), "2\n3\n");
  EXPECT_FALSE(std::filesystem::exists(tree / "advised"));
  EXPECT_THAT(tree.read("script"), HasSubstr("#     nvme0 irq-affinity q1: 2 -> 5"));
  EXPECT_THAT(tree.read("script"), HasSubstr("#   Connect again.\n#     touch advised\n"));
}

TEST_F(Script, DeviceTextStaysText) {
  const std::string odd = "\"'\x1b[2J\ntouch ran\n$(touch ran)`touch ran`\\";
  scene.snapshot.controllers[0].model = scene.plan.changes[0].controller = odd;
  scene.plan.advice.push_back({odd, "too-few-queues", odd, odd});
  scene.snapshot.settings.begin()->second.owner = odd;
  tree.write("/sys/kernel/irq/34/actions", odd + "\n");
  add({{SettingKind::RqAffinity, odd, "n1"}, odd, "/sys/" + odd, "1", "2"});
  tree.write("/sys/" + odd, "1\n");
  const Finished finished = run();
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(masks() + tree.read("/sys/" + odd), "5\n6\n2\n");
  EXPECT_FALSE(std::filesystem::exists(tree / "ran"));
  EXPECT_THAT(tree.read("script"), HasSubstr("0000:00:04.0, \"'\\x1b[2J\\x0atouch ran"));
  EXPECT_THAT(tree.read("script"), Not(HasSubstr("\x1b")));
}

TEST_F(Script, PassesShellcheck) {
  const Finished plain = run_program({"shellcheck", save()});
  EXPECT_EQ(plain.status, 0) << plain.out;
  add_ban();
  add_thread();
  const Finished full = run_program({"shellcheck", save()});
  EXPECT_EQ(full.status, 0) << full.out;
}

}  // namespace
}  // namespace nvmebalance
