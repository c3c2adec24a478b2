#include "base/text.hpp"
#include "report/scene.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string table_of(const Scene& scene, Rows rows = Rows::Folded) { return to_table(scene.report(), rows); }

void expect_narrow_and_printable(const std::string& table) {
  std::istringstream lines{table};
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(line.size(), 100) << line;
    EXPECT_EQ(printable(line), line);
  }
}

// No two drives are alike in node, submitters, CPUs, IRQs or advice.
Scene crowded_host() {
  Scene scene;
  for (unsigned drive = 0; drive < 24; ++drive) {
    scene.add_drive();
    ControllerPlan& plan = scene.plan.controllers.back();
    plan.node = {NodeId{drive % 8}, NodeSource::Bus, Confidence::Likely, fmt::format("bridge {} reports it", drive)};
    plan.effective_node = plan.node.physical;
    plan.submitters_by_node = {{NodeId{drive % 3}, 0.7}, {NodeId{3 + drive % 5}, 0.3}};
    plan.now.overall = drive / 100.0;
    for (unsigned queue = 0; queue < 128; ++queue) {
      const unsigned cpu = 4 * queue + drive % 2 * 2;
      const bool moves = (queue + drive) % 3 != 0;
      const Reason reason = queue % 2 == 0 ? Reason::Spread : Reason::OutsideQueue;
      scene.add_queue(100 + drive * 128 + queue, cpu, moves ? cpu + 512 : cpu, moves ? reason : Reason::Idle);
    }
    scene.plan.advice.push_back({fmt::format("nvme{}", drive), "slow-link", fmt::format("It has {} lanes.", drive)});
  }
  return scene;
}

TEST(Table, GivesTheVerdictThenEachControllerThenAdvice) {
  EXPECT_EQ(table_of(Scene::full()),
            R"(Fixable: 1 change would improve nvme0. The share of I/O that finishes on its submitter's node would
rise from 0% to 100%. Nothing was written. See the advice below.
  host        8 CPUs on 2 nodes (0: 0-3; 1: 4-7)
  observer    bpf, which sees each request's CPU

nvme0: fixable (pcie 0000:00:04.0, 1 I/O queue)
  node        unknown; using node 1, which submits most
  submitters  node 1 (100%) on CPU 5
  locality    0% now, 100% after (interrupt 0% -> 100%, completion 100%)
  change      irq-affinity q1 (IRQ 34): 2 -> 5; )" +
                std::string{explanation_of(Reason::FollowSubmitters)} + R"(

nvme1: needs-operator (tcp 192.0.2.10, 1 I/O queue)
  node        unknown
  network     bond0 over eth0, eth1
  submitters  idle
  stays       q1: )" +
                std::string{explanation_of(Reason::WorkerFixed)} +
                R"(

0000:99:00.0: unknown (pcie, not bound to the nvme driver)
  node        unknown

Settings that several controllers share
  withheld    irqbalance-ban: none -> 34; )" +
                std::string{explanation_of(Reason::KeepFromIrqbalance)} + R"(

Advice for nvme1 (too-few-queues)
  Connect again.
    nvme connect
)");
}

TEST(Table, AHostWithNoNvmeSaysSo) { EXPECT_THAT(table_of({}), StartsWith("Nothing to do: this host has no NVMe")); }

TEST(Table, EachVerdictIsASentence) {
  Scene scene;
  scene.add_drive();
  scene.add_drive();
  for (const auto& [verdict, sentence] : {
           std::pair{Verdict::Optimal, "Optimal: both controllers need no change.\n"},
           {Verdict::Unknown, "Unknown: nothing to change, but too little is known to judge both controllers.\n"},
           {Verdict::NeedsOperator,
            "Needs an operator: no setting that may be written fixes both controllers. 0% of that I/O"},
       }) {
    scene.plan.verdict = scene.plan.controllers[0].verdict = scene.plan.controllers[1].verdict = verdict;
    EXPECT_THAT(table_of(scene), StartsWith(sentence));
  }
}

TEST(Table, UnknownSubmittersComeWithTheirCause) {
  Scene scene = Scene::one_move();
  scene.activity = {.limitation = "BPF needs root"};
  scene.plan.controllers[0].submitters_by_node.clear();
  EXPECT_THAT(table_of(scene), HasSubstr("BPF needs root"));
  EXPECT_THAT(table_of(scene), HasSubstr("submitters  unknown\n"));
}

TEST(Table, ObserveModeShowsChangesAsWithheld) {
  Scene scene = Scene::one_move();
  scene.policy.mode = Mode::Observe;
  std::swap(scene.plan.changes, scene.plan.withheld);
  EXPECT_THAT(table_of(scene), StartsWith("Fixable: 1 change would improve nvme0, but the policy says mode: observe."));
  EXPECT_THAT(table_of(scene), HasSubstr("withheld    irq-affinity q1 (IRQ 34): 2 -> 5"));
}

TEST(Table, APendingMoveIsNotShownAsDone) {
  Scene scene;
  scene.add_drive();
  scene.add_queue(34, 2, 2, Reason::InPlace);
  scene.plan.controllers[0].queues[1].move_pending = true;
  EXPECT_THAT(table_of(scene), HasSubstr("pending     q1 on CPU 2"));
}

TEST(Table, AfterWritingItTellsWhatBecameOfEachChange) {
  Scene scene = Scene::one_move();
  scene.add_queue(35, 2, 6, Reason::Spread);
  scene.add_queue(36, 2, 7, Reason::Spread);
  const auto& changes = scene.plan.changes;
  scene.outcomes = {{changes[0], Outcome::Status::Busy, Error{}},
                    {changes[1], Outcome::Status::Refused, system_failure("/p", EIO).value()},
                    {changes[2], Outcome::Status::Failed, Error{"/p", "Read-only file system"}},
                    {changes[0], Outcome::Status::Written}};
  const std::string table = table_of(scene);
  EXPECT_THAT(table, StartsWith("Failed: 1 change written, 1 failed, 1 refused.\n"));
  EXPECT_THAT(table, HasSubstr("  changed     irq-affinity q1"));
  EXPECT_THAT(table, HasSubstr("not changed irq-affinity q2 (IRQ 35): 2 -> 6; the kernel manages it"));
  EXPECT_THAT(table, HasSubstr("FAILED      irq-affinity q3 (IRQ 36): 2 -> 7; Read-only file system"));
  EXPECT_THAT(table, Not(HasSubstr("later")));
}

TEST(Table, TwoDozenUnlikeDrivesFitOneScreen) {
  const std::string table = table_of(crowded_host());
  EXPECT_LE(std::ranges::count(table, '\n'), 30) << table;
  EXPECT_THAT(table, HasSubstr("nvme0-23: fixable (24 pcie controllers, 128 I/O queues each)"));
  EXPECT_THAT(table, HasSubstr("nvme0,8,16: 0, likely"));
  EXPECT_THAT(table, HasSubstr("0-23% now, 100% after"));
  EXPECT_THAT(table, HasSubstr("1024 queues"));
  EXPECT_THAT(table, HasSubstr("Likewise for nvme1-23; --all shows each."));
  expect_narrow_and_printable(table);
}

TEST(Table, AllRowsLeaveNothingOut) {
  const Scene scene = crowded_host();
  const std::string table = table_of(scene, Rows::All);
  for (const Change& change : scene.plan.changes) {
    const unsigned irq = number(*scene.snapshot.settings.at(change.setting).irq);
    ASSERT_NE(table.find(fmt::format("(IRQ {}): {} -> {};", irq, change.from, change.to)), std::string::npos) << irq;
  }
  for (const Advice& advice : scene.plan.advice) EXPECT_NE(table.find(advice.text), std::string::npos) << advice.text;
  expect_narrow_and_printable(table);
}

TEST(Table, TheOneControllerThatNeedsAttentionComesFirst) {
  Scene scene;
  for (int i = 0; i < 51; ++i) {
    scene.add_drive();
    if (i != 30) scene.plan.controllers.back().verdict = Verdict::Optimal;
  }
  const std::string table = table_of(scene);
  ASSERT_THAT(table, HasSubstr("nvme0-29,31-50: optimal"));
  EXPECT_LT(table.find("nvme30: fixable"), table.find("nvme0-29,31-50: optimal"));
}

TEST(Table, CommandsAreWholeAndOnTheirOwnLines) {
  Scene scene = Scene::one_move();
  const auto command = [](int path) { return fmt::format("nvme connect  --nqn='{}' {}", std::string(150, 'n'), path); };
  for (int path = 0; path < 6; ++path) {
    scene.plan.advice.push_back({fmt::format("nvme{}", path), "too-few-queues", "Connect again.", command(path)});
  }
  const std::string table = table_of(scene);
  EXPECT_THAT(table, HasSubstr("Advice for nvme0-3 (too-few-queues)"));
  for (int path = 0; path < 4; ++path) EXPECT_THAT(split(table, "\n"), testing::Contains(command(path)));
  EXPECT_THAT(table, HasSubstr("Likewise for nvme4-5"));
  EXPECT_THAT(split(table_of(scene, Rows::All), "\n"), testing::Contains(command(5)));
}

TEST(Table, DeviceTextCannotSteerTheTerminalOrBreakTheLayout) {
  Scene scene = Scene::full();
  std::string odd = "\x1b[2J\nOptimal\xff";
  for (int i = 0; i < 100; ++i) odd += "€";
  Controller& controller = scene.snapshot.controllers[0];
  controller.name = controller.model = controller.state = scene.plan.advice[0].text = odd;
  for (const Rows rows : {Rows::Folded, Rows::All}) {
    EXPECT_THAT(table_of(scene, rows), HasSubstr("\\x1b[2J\\x0aOptimal\\xff"));
    expect_narrow_and_printable(table_of(scene, rows));
  }
}

TEST(Describe, GivesOneLineWithTheReasonAndAnyFailure) {
  Change change = Scene::one_move().plan.changes[0];
  EXPECT_THAT(describe(change), StartsWith("nvme0 irq-affinity q1: 2 -> 5 (follow-submitters: "));
  EXPECT_EQ(describe(Outcome{change, Outcome::Status::Written}), describe(change));
  EXPECT_EQ(describe(Outcome{change, Outcome::Status::Failed, Error{"/p", "a\nb"}}),
            describe(change) + "; the write failed: /p: a\\x0ab");
  change.controller.clear();
  EXPECT_THAT(describe(change), StartsWith("irq-affinity 0000:00:04.0 q1: "));
}

}  // namespace
}  // namespace nvmebalance
