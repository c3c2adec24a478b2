#include <fmt/format.h>

#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

void set_counts(WatchedHost& watched, unsigned irq, std::string_view counts) {
  watched.host.write(fmt::format("/sys/kernel/irq/{}/per_cpu_count", irq), counts);
}

CpuRates handled(Activity activity, unsigned queue) {
  return activity.controllers.at("nvme0").queues[QueueId{queue}].handled;
}

TEST(InterruptCounts, FindABusyVectorWhereTheKernelAccountsNoInterruptTime) {
  WatchedHost watched{FakeHost::standard()};
  watched.host.write("/proc/stat", "cpu  9 0 9 900 0 0 0 0\ncpu5 9 0 9 900 0 0 0 0");
  set_counts(watched, 42, "0,0,0,0,7,1000,0,0");
  watched.watch();
  set_counts(watched, 40, "50,0,0,0,0,0,0,0");
  set_counts(watched, 42, "0,0,0,0,7,251000,0,0");

  const auto activity = watched.pass_after(2s);
  const auto& drive = activity.controllers.at("nvme0");
  EXPECT_EQ(activity.source, ActivitySource::Interrupts);
  EXPECT_EQ(drive.source, ActivitySource::Interrupts);
  EXPECT_EQ(drive.queues.size(), 1);
  EXPECT_EQ(handled(activity, 2), rates({{5, 125'000}}));
  EXPECT_EQ(drive.submitted, rates({}));

  const auto idle = watched.pass_after(1s).controllers.at("nvme0");
  EXPECT_EQ(idle.source, ActivitySource::Interrupts);
  EXPECT_TRUE(idle.queues.empty());
}

TEST(InterruptCounts, CallADriveUnknownAndNotIdleIfOnlyItsDiskShowsRequests) {
  WatchedHost watched{FakeHost::standard()};
  const auto after_reads = [&](unsigned total) {
    watched.host.write("/sys/block/nvme0n1/stat", fmt::format("{} 0 0 0 0 0 0 0 0 0 0", total));
    return watched.pass_after(1s);
  };
  after_reads(0);
  EXPECT_EQ(after_reads(3).controllers.at("nvme0").source, ActivitySource::Interrupts) << "housekeeping";

  const auto polled = after_reads(1003);
  EXPECT_EQ(polled.controllers.at("nvme0").source, ActivitySource::None);
  EXPECT_EQ(polled.controllers.at("nvme0").throughput.reads.requests, 1000);
  EXPECT_THAT(polled.limitation, testing::HasSubstr("nvme0"));

  set_counts(watched, 42, "0,0,0,0,1000,0,0,0");
  const auto interrupting = after_reads(2003);
  EXPECT_EQ(interrupting.controllers.at("nvme0").source, ActivitySource::Interrupts);
  EXPECT_EQ(interrupting.limitation, "");
}

TEST(InterruptCounts, StartAnewWhenAnIrqComesBack) {
  WatchedHost watched{FakeHost::standard()};
  set_counts(watched, 41, "900000,0,0,0,0,0,0,0");
  watched.watch();
  const FakeHost whole = watched.host;
  watched.host.remove("/sys/kernel/irq/41");
  watched.host.remove("/proc/irq/41");
  watched.host.remove("/proc/interrupts");
  EXPECT_EQ(handled(watched.pass_after(1s), 1), rates({}));

  watched.host = whole;
  set_counts(watched, 41, "12,0,0,0,0,0,0,0");
  EXPECT_EQ(handled(watched.pass_after(1s), 1), rates({}));
  set_counts(watched, 41, "112,0,0,0,0,0,0,0");
  EXPECT_EQ(handled(watched.pass_after(1s), 1), rates({{0, 100}}));
}

TEST(InterruptCounts, TellAWrapFromARestart) {
  const struct {
    const char *before, *after;
    CpuRates want;
  } cases[] = {
      {"4294967290,0", "4,0", rates({{0, 10}})},
      {"900000,0", "12,0", {}},
      {"3000000000,0", "12,0", {}},
      {"5,0", "garbage", {}},
      {"", "900000,0", {}},
  };
  for (const auto& c : cases) {
    WatchedHost watched{FakeHost::standard()};
    set_counts(watched, 41, c.before);
    watched.watch();
    set_counts(watched, 41, c.after);
    EXPECT_EQ(handled(watched.pass_after(1s), 1), c.want) << c.before << " to " << c.after;
  }
}

TEST(InterruptCounts, HaveOneFieldForEachPossibleCpu) {
  WatchedHost watched{FakeHost::standard()};
  watched.host.write("/sys/devices/system/cpu/possible", "0-1,4-7");
  set_counts(watched, 42, "0,0,0,0,0,0");
  watched.watch();
  set_counts(watched, 42, "0,0,0,30,0,0");
  EXPECT_EQ(handled(watched.pass_after(1s), 2), rates({{5, 30}}));
}

TEST(InterruptCounts, DropANumberThatThePageCutShort) {
  WatchedHost watched{FakeHost::standard()};
  watched.host.write("/sys/devices/system/cpu/possible", "0-1023");
  const auto write_page = [&](std::string text) {
    while (text.size() < 4095) text += ",1234567890";
    watched.host.root().add_file("/sys/kernel/irq/41/per_cpu_count", text.substr(0, 4095));
  };
  write_page("1000000");
  watched.watch();
  write_page("10000000");
  EXPECT_EQ(handled(watched.pass_after(1s), 1), rates({{0, 9'000'000}}));
}

TEST(InterruptCounts, ComeFromTheTableOnARootWithoutTheFiles) {
  WatchedHost watched{FakeHost::standard()};
  watched.host.remove("/sys/kernel/irq/42/per_cpu_count");
  const auto write_table = [&](unsigned count) {
    watched.host.write("/proc/interrupts", fmt::format("      CPU0  CPU4  CPU6\n"
                                                       " 42:     0     3  {}  ITS-MSI 524289 Edge      nvme0q2\n"
                                                       "ERR:     0",
                                                       count));
  };
  write_table(100);
  watched.watch();
  write_table(600);
  EXPECT_EQ(handled(watched.pass_after(1s), 2), rates({{6, 500}}));
}

TEST(InterruptCounts, AreChargedToTheThreadOfAThreadedHandler) {
  FakeHost host;
  host.add_drive({.queues = {{.cpus = "0-7", .affinity = "1"}}, .threaded = true});
  WatchedHost watched{host};
  auto snapshot = read_snapshot(host.root());
  snapshot.settings.at(snapshot.controllers.at(0).queues.back().vector.value().thread.value()).value = "5";
  set_counts(watched, 41, "0,0");
  watched.observer->watch(snapshot, watched.now, Attention::All);
  set_counts(watched, 41, "0,80");
  EXPECT_EQ(handled(watched.observer->sample(watched.now + 1s), 1), rates({{5, 80}}));
}

TEST(Observer, DoesNotCallANewControllerIdle) {
  WatchedHost watched{FakeHost::standard()};
  watched.watch();
  watched.host.add_drive();
  EXPECT_FALSE(watched.pass_after(1s).controllers.contains("nvme1"));
  EXPECT_TRUE(watched.pass_after(1s).controllers.contains("nvme1"));
}

TEST(Observer, HasOnlyInterruptCountsOnARootThatIsNotLive) {
  for (const auto choice : {ObserverChoice::Auto, ObserverChoice::Bpf, ObserverChoice::Counters}) {
    EXPECT_EQ(WatchedHost(FakeHost::standard(), choice).observer->source(), ActivitySource::Interrupts);
  }
}

TEST(Observer, SeesNothingWhenOff) {
  WatchedHost watched{FakeHost::standard(), ObserverChoice::Off};
  watched.watch();
  set_counts(watched, 41, "500");
  const auto activity = watched.pass_after(1s);
  EXPECT_EQ(activity.source, ActivitySource::None);
  EXPECT_TRUE(activity.controllers.empty());
}

}  // namespace
}  // namespace nvmebalance
