#include <fmt/format.h>
#include <sys/wait.h>

#include "bench.hpp"

namespace nvmebalance {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;

TEST(Writer, JournalsTheOriginalBeforeItWrites) {
  Bench bench;
  std::optional<JournalEntry> at_write;
  bench.system->fault = [&](Step step, std::string_view) {
    if (step == Step::Write) at_write = bench.journal().held.at(second_vector);
    return 0;
  };
  EXPECT_EQ(bench.change(second_vector, "5"), Status::Written);
  EXPECT_EQ(at_write.value().original, "4-7");
  EXPECT_EQ(bench.directory.read("/proc/irq/42/smp_affinity_list"), "5\n");
  const JournalEntry holding = bench.journal().held.at(second_vector);
  EXPECT_EQ(holding.written, "5");
  EXPECT_EQ(holding.intended, std::nullopt);
  EXPECT_EQ(holding.reason, "follow-submitters");
}

TEST(Writer, RestoresTheFirstOriginalAfterARestart) {
  Bench bench;
  bench.change(second_vector, "5");
  bench.restart();
  bench.change(second_vector, "6");
  bench.change(completions, "2");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written, Status::Written));
  EXPECT_EQ(bench.outcomes[0].change.setting, completions);
  EXPECT_EQ(bench.value(second_vector), "4-7");
  EXPECT_EQ(bench.value(completions), "1");
  EXPECT_THAT(bench.run_files(), ElementsAre("lock"));
}

// A kernel that moves the vector as soon as its mask leaves out the CPU that it is on, and otherwise never.
struct VectorBench : Bench {
  static constexpr const char* effective = "/proc/irq/42/effective_affinity_list";

  VectorBench() {
    directory.write(effective, "6\n");
    system->fault = [this](Step step, std::string_view mask) {
      if (step == Step::Written && !is_idle && !cpus(mask).covers(cpus(directory.read(effective)))) {
        directory.write(effective, fmt::format("{}\n", number(cpus(mask).front())));
      }
      return 0;
    };
    change(second_vector, "5");
  }

  bool is_idle = false;
};

TEST(Writer, PutsTheInterruptBackWithItsMaskAlsoAfterARestart) {
  VectorBench bench;
  bench.change(second_vector, "7");
  bench.restart();
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(bench.outcomes[0].error, std::nullopt);
  EXPECT_EQ(bench.directory.read(bench.effective), "6\n");
  EXPECT_EQ(bench.value(second_vector), "4-7");
}

TEST(Writer, RestoresTheMaskOfAnIdleVectorAndSaysWhereItStays) {
  VectorBench bench;
  bench.is_idle = true;
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_THAT(bench.error(), HasSubstr("may stay on CPU 5, and not return to 6"));
  EXPECT_EQ(bench.value(second_vector), "4-7");
}

TEST(Writer, RecordsNothingWhenThereIsNothingToRecord) {
  Bench bench;
  bench.system->fault = [](Step, std::string_view what) {
    ADD_FAILURE() << what;
    return 0;
  };
  EXPECT_THAT(bench.write({}), IsEmpty());
  EXPECT_THAT(bench.restore(), IsEmpty());
  EXPECT_THAT(bench.run_files(), ElementsAre("lock"));
}

TEST(Writer, HandingBackEndsTheHolding) {
  Bench bench;
  EXPECT_EQ(bench.change(second_vector, "6", Reason::HandBack), Status::Stale);
  bench.change(second_vector, "5");
  EXPECT_EQ(bench.change(second_vector, "4-7", Reason::HandBack), Status::Written);
  EXPECT_EQ(bench.writer->journal(), JournalState{});
}

TEST(Writer, LeavesSomebodyElsesValueUnlessToldToTakeItBack) {
  Bench bench;
  bench.write({{first_vector, "2"}, {second_vector, "5"}});
  bench.set(first_vector, "0");
  bench.set(second_vector, "1");
  EXPECT_EQ(bench.change(second_vector, "6"), Status::Written);
  EXPECT_THAT(bench.journal().yielded, ElementsAre(Key(first_vector)));
  bench.restore();
  EXPECT_EQ(bench.value(first_vector), "0");
  EXPECT_EQ(bench.value(second_vector), "1");
  EXPECT_THAT(bench.journal().held, IsEmpty());
  EXPECT_THAT(bench.journal().yielded, ElementsAre(Key(first_vector)));
}

TEST(Writer, WritesNothingOnceThePlanIsStale) {
  const std::pair<const char*, std::function<void(const TemporaryDirectory&)>> cases[] = {
      {"new value", [](auto& tree) { tree.write("/proc/irq/42/smp_affinity_list", "1\n"); }},
      {"new owner", [](auto& tree) { tree.write("/sys/kernel/irq/42/actions", "eth0-rx-0\n"); }},
      {"longer name", [](auto& tree) { tree.write("/sys/kernel/irq/42/actions", "nvme0q21\n"); }},
      {"freed", [](auto& tree) { std::filesystem::remove_all(tree / "/proc/irq/42"); }},
      {"another drive by the same name",
       [](auto& tree) {
         std::filesystem::rename(tree / "/sys/kernel/irq/42", tree / "old");
         tree.write("/sys/kernel/irq/42/actions", "nvme0q2\n");
       }},
  };
  for (const auto& [name, happen] : cases) {
    Bench bench;
    happen(bench.directory);
    EXPECT_THAT(bench.write({{second_vector, "5"}}), ElementsAre(Status::Stale)) << name;
    EXPECT_NE(bench.directory.read("/proc/irq/42/smp_affinity_list"), "5\n") << name;
    EXPECT_THAT(bench.run_files(), ElementsAre("lock")) << name;
  }
}

TEST(Writer, ClassifiesTheKernelsErrors) {
  const struct {
    SettingId id;
    Step step;
    int error;
    Status status;
  } cases[] = {
      {second_vector, Step::Write, EIO, Status::Refused},
      {second_vector, Step::Write, EPERM, Status::Refused},
      // These three come from a security module, and say nothing about the vector.
      {second_vector, Step::Open, EACCES, Status::Failed},
      {second_vector, Step::Open, EPERM, Status::Failed},
      {second_vector, Step::Write, EACCES, Status::Failed},
      {second_vector, Step::Open, EROFS, Status::Failed},
      {second_vector, Step::Write, ENOSPC, Status::NoFreeVector},
      {second_vector, Step::Write, EBUSY, Status::Busy},
      {second_vector, Step::Write, EINVAL, Status::Failed},
      {second_vector, Step::Open, ENOENT, Status::Stale},
      {completions, Step::Write, EIO, Status::Failed},
      {completions, Step::Open, EACCES, Status::Failed},
      {completions, Step::Write, ENOSPC, Status::Failed},
      {completions, Step::Write, ENODEV, Status::Stale},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(fmt::format("{} {}", name_of(c.id.kind), std::generic_category().message(c.error)));
    Bench bench;
    const std::string before = bench.value(c.id);
    bench.system->fail(c.step, c.error);
    EXPECT_EQ(bench.change(c.id, "2"), c.status);
    EXPECT_EQ(bench.outcomes[0].error.value().code.value(), c.error);
    EXPECT_EQ(bench.value(c.id), before);
    EXPECT_THAT(bench.journal().held, IsEmpty());
    EXPECT_EQ(bench.journal().refused.contains(c.id), c.status == Status::Refused);
  }
}

TEST(Writer, NeverRetriesAManagedVectorAndStillPlacesTheOthers) {
  Bench bench;
  std::filesystem::permissions(bench.directory / "/proc/irq/41/smp_affinity_list", std::filesystem::perms{0444});
  EXPECT_THAT(bench.write({{first_vector, "2"}, {second_vector, "5"}}), ElementsAre(Status::Refused, Status::Written));
  bench.restore();
  bench.restart();
  std::filesystem::permissions(bench.directory / "/proc/irq/41/smp_affinity_list", std::filesystem::perms{0644});
  EXPECT_EQ(bench.change(first_vector, "2"), Status::Refused);
  EXPECT_EQ(bench.value(first_vector), "0-3");
}

TEST(Writer, DoesNotTakeAnIrqFreedUnderItForAManagedOne) {
  Bench bench;
  bench.system->fault = [&](Step step, std::string_view) {
    if (step != Step::Write) return 0;
    bench.directory.write("/sys/kernel/irq/42/actions", "\n");
    return EIO;
  };
  EXPECT_EQ(bench.change(second_vector, "5"), Status::Stale);
  EXPECT_EQ(bench.journal(), JournalState{});
}

TEST(Writer, KeepsTheEarlierHoldingWhenACpuIsFull) {
  Bench bench;
  bench.change(second_vector, "4");
  const JournalState before = bench.journal();
  bench.system->fault = [](Step step, std::string_view text) {
    return step == Step::Write && text == "5" ? ENOSPC : 0;
  };
  EXPECT_EQ(bench.change(second_vector, "5"), Status::NoFreeVector);
  EXPECT_EQ(bench.journal(), before);
  EXPECT_EQ(bench.change(second_vector, "6"), Status::Written);
}

TEST(Writer, GivesOneErrorForAReadOnlySandbox) {
  Bench bench;
  bench.system->fail(Step::Open, EROFS);
  EXPECT_THAT(bench.write({{first_vector, "2"}, {second_vector, "5"}}), Each(Status::Failed));
  EXPECT_EQ(bench.outcomes[0].error, bench.outcomes[1].error);
  EXPECT_THAT(bench.error(), testing::AllOf(testing::StartsWith("/proc/irq: "), HasSubstr("ProtectKernelTunables")));
}

TEST(Writer, NamesOnlyOnlineCpus) {
  Bench bench{[] {
    FakeHost host{{.offline = "6-7"}};
    host.add_drive();
    return host;
  }()};
  EXPECT_EQ(bench.change(second_vector, "6-7"), Status::Stale);
  EXPECT_EQ(bench.change(second_vector, ""), Status::Stale);
  EXPECT_EQ(bench.change(second_vector, "5-7"), Status::Written);
  EXPECT_EQ(bench.value(second_vector), "5");

  bench.directory.write("/sys/devices/system/cpu/online", "0-4\n");
  bench.system->fail(Step::Write, EINVAL);
  EXPECT_THAT(bench.write({{first_vector, "5"}}), ElementsAre(Status::Stale));
}

TEST(Writer, RestoresAsMuchOfAnOriginalAsTheKernelTakes) {
  const struct {
    const char *original, *restored;
    int error;
  } cases[] = {{"0-127", "0-127", 0}, {"2-127", "2-5", ERANGE}, {"6-7", "0-4", EINVAL}};
  for (const auto& c : cases) {
    FakeHost host{{.offline = "6-7", .isolated = "5"}};
    host.add_drive();
    Bench bench{host};
    bench.set(second_vector, c.original);
    bench.change(second_vector, "4");
    bench.system->fault = [&](Step step, auto text) { return step == Step::Write && text == c.original ? c.error : 0; };
    EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
    EXPECT_EQ(bench.value(second_vector), c.restored);
  }
}

struct NicBench : Bench {
  const SettingId rps{SettingKind::Rps, "eth0", "rx-0"};
  NicBench()
      : Bench{[] {
          FakeHost host{{.nodes = {{"0-63"}, {"64-127"}}}};
          host.add_nic();
          host.add_tcp_controller({.io_cpu = {"0"}});
          return host;
        }()} {}
};

TEST(Writer, WritesWideMasksInFullAndReadsAnySpelling) {
  NicBench bench;
  EXPECT_EQ(bench.change(bench.rps, "100"), Status::Written);
  EXPECT_EQ(bench.directory.read("/sys/class/net/eth0/queues/rx-0/rps_cpus"), "10,00000000,00000000,00000000\n");
  bench.set(bench.rps, "00000010,00000000,00000000,00000000");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(bench.value(bench.rps), "");
}

TEST(Writer, SaysThatAWorkersCpuCannotBeHandedBack) {
  NicBench bench;
  const SettingId io_cpu = bench.snapshot.controllers.at(0).queues.at(0).io_cpu.value();
  bench.change(io_cpu, "70");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Failed));
  EXPECT_THAT(bench.error(), HasSubstr("cannot be handed back"));
  EXPECT_EQ(bench.value(io_cpu), "0");
  EXPECT_THAT(bench.restore(), IsEmpty());
}

TEST(Writer, IsNotMisledByTheOldMaskInTheMiddleOfAMove) {
  Bench bench;
  int reads = 0;
  bench.system->fault = [&](Step step, std::string_view) {
    if (step == Step::Read) bench.directory.write("/proc/irq/42/smp_affinity_list", ++reads < 3 ? "4-7\n" : "5\n");
    return 0;
  };
  EXPECT_EQ(bench.change(second_vector, "5"), Status::Written);
  EXPECT_EQ(bench.journal().held.at(second_vector).written, "5");
}

TEST(Writer, RecordsWhatTheKernelReadsBack) {
  Bench bench;
  std::string kept = "5";
  bench.system->fault = [&](Step step, std::string_view) {
    if (step == Step::Written) bench.directory.write("/proc/irq/42/smp_affinity_list", kept + "\n");
    return 0;
  };
  EXPECT_EQ(bench.change(second_vector, "5-6"), Status::Written);
  EXPECT_EQ(bench.journal().held.at(second_vector).written, "5");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Failed));
  EXPECT_EQ(bench.journal().held.at(second_vector).original, "4-7");
}

TEST(Writer, MovesNoThreadOffTheLiveHost) {
  FakeHost host;
  host.add_drive({.threaded = true});
  Bench bench{host};
  EXPECT_EQ(bench.change({SettingKind::ThreadAffinity, "0000:81:00.0", "q2"}, "5"), Status::Refused);
  EXPECT_THAT(bench.error(), HasSubstr("only on the live host"));
}

TEST(Writer, LeavesAControllerAloneUntilItIsLive) {
  Bench bench;
  bench.change(completions, "2");
  bench.directory.write("/sys/class/nvme/nvme0/state", "resetting\n");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Busy));
  bench.directory.write("/sys/class/nvme/nvme0/state", "live\n");
  EXPECT_EQ(bench.value(completions), "2");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
}

TEST(Writer, AsksAgainWhetherTheControllerIsLive) {
  Bench bench;
  bench.directory.write("/sys/class/nvme/nvme0/state", "connecting\n");
  EXPECT_THAT(bench.write({{second_vector, "5"}, {completions, "2"}}), Each(Status::Busy));
  EXPECT_EQ(bench.journal(), JournalState{});
}

struct WorkqueueBench : Bench {
  const SettingId scope{SettingKind::WorkqueueScope, "nvme_tcp_wq"},
      strict{SettingKind::WorkqueueStrict, "nvme_tcp_wq"}, mask{SettingKind::WorkqueueCpus, "nvme_tcp_wq"};

  WorkqueueBench()
      : Bench{[] {
          FakeHost host;
          host.load_tcp_module({.workqueue = FakeWorkqueue::Unbound});
          return host;
        }()} {}
};

TEST(Writer, EndsOnePhaseBeforeTheNextAndHandsBackInReverse) {
  WorkqueueBench bench;
  // The writes run in child processes, so they leave their trace in a file.
  bench.system->fault = [&](Step step, std::string_view text) {
    if (step == Step::Write || step == Step::Written)
      std::ofstream{bench.directory / "trace", std::ios::app} << text << ' ';
    return 0;
  };
  const std::vector<Wish> wishes{{bench.strict, "1"}, {bench.scope, "numa"}};
  ASSERT_THAT(bench.write(wishes), Each(Status::Written));
  ASSERT_THAT(bench.restore(), Each(Status::Written));
  EXPECT_EQ(bench.directory.read("trace"), "numa numa 1 1 0 0 default default ");
}

TEST(Writer, SkipsWhatNeedsAWriteThatFailed) {
  WorkqueueBench bench;
  bench.system->fault = [](Step step, std::string_view text) {
    return step == Step::Write && text == "numa" ? EIO : 0;
  };
  EXPECT_THAT(bench.write({{bench.scope, "numa"}, {bench.strict, "1"}, {bench.mask, "4-7"}}),
              ElementsAre(Status::Failed, Status::Busy, Status::Written));
  EXPECT_EQ(bench.value(bench.strict), "0");
  EXPECT_THAT(bench.journal().held, ElementsAre(Key(bench.mask)));
}

TEST(Writer, WithAFullRunChangesNothingButStillRestores) {
  Bench bench;
  bench.change(second_vector, "5");
  bench.system->fail(Step::WriteJournal, ENOSPC);
  bench.restart();
  EXPECT_THAT(bench.write({{first_vector, "2"}, {second_vector, "6"}}), Each(Status::Failed));
  EXPECT_THAT(bench.error(), HasSubstr("/run/nvmebalance/journal: No space left"));
  EXPECT_EQ(bench.value(first_vector), "0-3");
  EXPECT_EQ(bench.value(second_vector), "5");
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(bench.value(second_vector), "4-7");
  EXPECT_THAT(bench.run_files(), ElementsAre("lock"));
}

TEST(Writer, WritesTheJournalTwiceHoweverManyChangesThereAre) {
  FakeHost host;
  host.add_drive({.queues = std::vector<FakeQueue>(200, {"0-7"})});
  Bench bench{host};
  int journals = 0;
  bench.system->fault = [&](Step step, std::string_view) {
    journals += step == Step::Rename ? 1 : 0;
    return 0;
  };
  std::vector<Wish> wishes;
  for (int q = 1; q <= 200; ++q)
    wishes.push_back({{SettingKind::IrqAffinity, "0000:81:00.0", fmt::format("q{}", q)}, "5"});
  EXPECT_THAT(bench.write(wishes), Each(Status::Written));
  EXPECT_EQ(journals, 2);
}

TEST(Writer, RefusesASecondWriterByName) {
  Bench bench;
  const auto second = Writer::open(bench.root, bench.warnings);
  ASSERT_FALSE(second);
  EXPECT_THAT(second.error().message(), HasSubstr(fmt::format("already running (pid {})", ::getpid())));
  bench.writer.reset();
  EXPECT_TRUE(Writer::open(bench.root, bench.warnings));
}

// A write of "2" hangs for as long as the file "stall" exists, and then ends with `error`.
struct StalledBench : Bench {
  explicit StalledBench(int error = 0) {
    waits_for_writes = false;
    directory.write("stall", "");
    system->fault = [error, stall = (directory / "stall").string()](Step step, std::string_view text) {
      if (step != Step::Write || text != "2") return 0;
      while (::access(stall.c_str(), F_OK) == 0) ::usleep(1000);
      return error;
    };
  }
  void release() { std::filesystem::remove(directory / "stall"); }
  std::vector<Outcome> finish() {
    release();
    return writer->finished(Time::clock::now() + std::chrono::minutes{1});
  }
};

TEST(Writer, CarriesOnPastAWriteThatBlocks) {
  StalledBench bench;
  EXPECT_THAT(bench.write({{completions, "2"}, {second_vector, "5"}}), ElementsAre(Status::Blocked, Status::Written));
  EXPECT_THAT(bench.write({{completions, "0"}}), ElementsAre(Status::Blocked));
  EXPECT_THAT(bench.writer->blocked(), ElementsAre(completions));
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Blocked, Status::Written));

  EXPECT_THAT(bench.finish(), ElementsAre(testing::Field(&Outcome::status, Status::Written)));
  EXPECT_EQ(bench.journal().held.at(completions).written, "2");
  bench.waits_for_writes = true;
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(bench.value(completions), "1");
}

TEST(Writer, ForgetsABlockedWriteThatFailsInTheEnd) {
  StalledBench bench{EIO};
  EXPECT_EQ(bench.change(completions, "2"), Status::Blocked);
  EXPECT_THAT(bench.finish(), ElementsAre(testing::Field(&Outcome::status, Status::Failed)));
  EXPECT_EQ(bench.journal(), JournalState{});
}

TEST(Writer, TheNextWriterOwnsAWriteThatOutlivedTheLast) {
  StalledBench bench;
  EXPECT_EQ(bench.change(completions, "2"), Status::Blocked);
  bench.writer.reset();
  // The child lets go of the lock as soon as it gets to run.
  while (!Writer::open(bench.root, bench.warnings)) ::usleep(1000);
  bench.restart();
  while (!PendingWrite::is_under_way(bench.root, completions)) ::usleep(1000);
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Busy));
  bench.release();
  ASSERT_GT(::wait(nullptr), 0);
  EXPECT_EQ(bench.value(completions), "2");
  bench.waits_for_writes = true;
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(bench.value(completions), "1");
}

}  // namespace
}  // namespace nvmebalance
