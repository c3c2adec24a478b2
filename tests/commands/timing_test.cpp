#include <fmt/format.h>
#include <gmock/gmock.h>

#include "commands/fake_machine.hpp"
#include "discover/read.hpp"
#include "engine/sampling_scheduler.hpp"
#include "engine/snapshot_cache.hpp"
#include "examples/fake_host.hpp"
#include "fs/directory_root.hpp"
#include "fs/memory_root.hpp"
#include "service/event_source.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

class PretendedLiveRoot : public Root {
 public:
  bool is_live() const override { return true; }
  Result<std::string> read(std::string_view path) const override {
    ++reads;
    if (has_deadline) read_with_a_deadline.emplace(path.substr(path.rfind('/') + 1));
    return path.ends_with(stuck) ? system_failure(path, ETIMEDOUT) : host.root().read(path);
  }
  Result<std::vector<std::string>> list(std::string_view path) const override { return host.root().list(path); }
  Result<FileStatus> status(std::string_view path) const override { return host.root().status(path); }
  Result<std::string> resolve(std::string_view path) const override { return host.root().resolve(path); }

  Result<std::string> call_with_deadline(const std::string& /*key*/, Call function,
                                         const std::string& argument) const override {
    ++calls_with_deadline;
    has_deadline = true;
    auto result = function(*this, argument);
    has_deadline = false;
    return result;
  }

  std::string stuck = "nothing";
  mutable bool has_deadline = false;
  mutable int calls_with_deadline = 0;
  mutable std::set<std::string> read_with_a_deadline;
  FakeHost host;
  mutable int reads = 0;
};

class Rescans : public testing::Test {
 protected:
  int readings_in(Duration length) {
    int readings = 0;
    for (const Time end = now + length; now < end; now += 1s) {
      if (!cache.has_expired(now, is_under_load)) continue;
      cache.before_reading();
      cache.after_reading(read_snapshot(root.host.root()), {}, now);
      ++readings;
    }
    return readings;
  }

  // Writable vectors have the IRQs 41 to 104, and managed ones 106 to 169.
  void make_large_host() {
    const std::vector<FakeQueue> queues(64, {"0-3"});
    root.host.add_drive({.queues = queues});
    for (int drive = 0; drive < 9; ++drive) root.host.add_drive({.queues = queues, .vectors = FakeVectors::Managed});
    readings_in(1s);
  }

  PretendedLiveRoot root;
  SnapshotCache cache{root};
  bool is_under_load = false;
  Time now{1h};
};

TEST_F(Rescans, ComeEveryTenMinutesOnASmallHost) {
  root.host.add_drive();
  EXPECT_EQ(readings_in(20min), 2);
}

TEST_F(Rescans, OnALargeHostReadOnlyWhatCanHaveChanged) {
  make_large_host();
  root.reads = 0;
  EXPECT_EQ(readings_in(5min), 0);
  EXPECT_LT(root.reads, 30 * 120);
}

TEST_F(Rescans, NoticeAnOutsideChangeWithinThirtySeconds) {
  make_large_host();
  for (const auto& [path, text] : std::map<std::string, std::string>{{"/proc/irq/104/smp_affinity_list", "7"},
                                                                     {"/proc/irq/default_smp_affinity", "0f"},
                                                                     {"/sys/block/nvme3n1/queue/rq_affinity", "0"},
                                                                     {"/sys/class/nvme/nvme2/device/numa_node", "0"},
                                                                     {"/sys/devices/system/cpu/online", "0-6"},
                                                                     {"/sys/fs/cgroup/cpuset.cpus.isolated", "3"}}) {
    root.host.write(path, text);
    EXPECT_EQ(readings_in(30s), 1) << path;
  }
  root.host.add_drive();
  EXPECT_EQ(readings_in(30s), 1);
}

TEST_F(Rescans, NoticeANicComingUp) {
  root.host.add_nic({});
  root.host.add_tcp_controller({});
  root.host.write("/sys/class/net/eth0/operstate", "down");
  readings_in(1s);
  root.host.write("/sys/class/net/eth0/operstate", "up");
  EXPECT_EQ(readings_in(12s), 0);
  is_under_load = true;
  EXPECT_EQ(readings_in(1s), 1);
}

TEST_F(Rescans, SkipOnlyAStuckDiskAndNoticeWhenItAnswers) {
  make_large_host();
  root.stuck = "nvme3n1/queue/rq_affinity";
  const Snapshot snapshot = read_snapshot(root);
  EXPECT_THAT(snapshot.unread,
              testing::ElementsAre(testing::Key(SettingId{SettingKind::RqAffinity, "0000:84:00.0", "n1"})));
  EXPECT_EQ(snapshot.settings.size() + 1, read_snapshot(root.host.root()).settings.size());

  cache.before_reading();
  cache.after_reading(snapshot, {}, now);
  EXPECT_EQ(readings_in(60s), 0);
  root.stuck = "nothing";
  EXPECT_EQ(readings_in(30s), 1);
}

TEST_F(Rescans, ReadWithADeadlineWhatWaitsForAKernelLock) {
  root.host.add_nic({});
  root.host.add_tcp_controller({});
  readings_in(1s);
  ASSERT_EQ(readings_in(30s), 0);
  EXPECT_THAT(root.read_with_a_deadline, testing::IsSupersetOf({"rq_affinity", "xps_cpus"}));
  EXPECT_EQ(root.calls_with_deadline, 1);
}

TEST_F(Rescans, NoticeWhatChangesOnAFabricWithNoEvent) {
  root.host.add_nic({});
  root.host.add_nic({.name = "eth1"});
  root.host.load_tcp_module({.cpu_affinity_list = ""});
  const std::string bond = root.host.add_upper_interface("bond0", {"eth0", "eth1"});
  for (const char* target : {"192.0.2.10", "192.0.2.11"}) {
    root.host.add_tcp_controller({.traddr = target, .host_iface = "bond0", .multipath = 0});
  }
  ASSERT_EQ(readings_in(60s), 1);
  root.host.write("/sys/class/nvme-subsystem/nvme-subsys0/iopolicy", "round-robin");
  EXPECT_EQ(readings_in(60s), 1);
  root.host.write("/sys/module/nvme_tcp/parameters/wq_unbound", "Y");
  EXPECT_EQ(readings_in(60s), 1);
  root.host.write("/sys/block/nvme0c1n1/ana_state", "inaccessible");
  EXPECT_EQ(readings_in(60s), 1);
  root.host.remove(bond + "/lower_eth1");
  EXPECT_EQ(readings_in(60s), 1);
}

TEST_F(Rescans, NoticeAVolumeButNotAContainersMounts) {
  root.host.add_drive();
  std::string mounts = "20 1 8:1 / / rw - ext4 /dev/sda1 rw";
  root.host.write("/proc/1/mountinfo", mounts);
  readings_in(1s);
  root.host.write("/proc/1/mountinfo", mounts += "\n21 20 0:40 / /run/pod rw - overlay overlay rw");
  EXPECT_EQ(readings_in(30s), 0);
  root.host.write("/proc/1/mountinfo", mounts += "\n22 20 259:0 / /srv rw - xfs /dev/nvme0n1 rw");
  EXPECT_EQ(readings_in(30s), 1);
  root.host.write("/sys/block/md0/dev", "9:0");
  EXPECT_EQ(readings_in(30s), 1);
}

TEST_F(Rescans, SeeAMoveLand) {
  root.host.add_drive({.queues = {{.cpus = "0-7", .affinity = "5", .effective = "2"}}});
  readings_in(1s);
  EXPECT_FALSE(cache.has_a_move_landed());
  root.host.write("/proc/irq/41/effective_affinity_list", "5");
  EXPECT_TRUE(cache.has_a_move_landed());
}

TEST_F(Rescans, FollowARestartOfIrqbalance) {
  readings_in(1s);
  EXPECT_EQ(readings_in(3s), 0);
  root.host.write("/run/irqbalance/irqbalance" + std::to_string(::getpid()) + ".sock", "");
  EXPECT_EQ(readings_in(1s), 1);
}

TEST_F(Rescans, ComeAtEveryPassWhileSomethingSettlesButNotForEver) {
  for (const Snapshot& unsettled :
       {Snapshot{.controllers = {{.name = "nvme0", .state = "connecting"}}},
        Snapshot{.controllers = {{.name = "nvme0", .state = "live"}}}, Snapshot{.irqbalance = {.running = true}}}) {
    for (int second = 0; second <= 30; ++second) {
      cache.after_reading(unsettled, {}, now += 1s);
      EXPECT_EQ(cache.has_expired(now), second < 30) << second;
    }
  }
}

TEST(SnapshotCache, ExpiresAtAResetThatAnOldKernelDoesNotAnnounce) {
  for (const bool is_old : {true, false}) {
    FakeHost host{{.kernel = is_old ? "5.10.0" : "6.1.0"}};
    host.add_drive({});
    const FakeDirectory directory{host};
    const auto root = DirectoryRoot::live(directory.path()).value();
    const Snapshot snapshot = read_snapshot(host.root());
    JournalState journal;
    journal.held[snapshot.controllers.at(0).queues.at(1).vector->affinity.value()] = {};
    SnapshotCache cache{root};
    cache.before_reading();
    cache.after_reading(snapshot, journal, Time{});
    EXPECT_FALSE(cache.has_expired(Time{1s}));

    std::filesystem::rename(directory / "sys/kernel/irq/41", directory / "freed");
    std::filesystem::create_directory(directory / "sys/kernel/irq/41");
    EXPECT_EQ(cache.has_expired(Time{2s}), is_old);
  }
}

class AttentionNoter final : public Observer {
 public:
  AttentionNoter(Attention& attention, double rate) : attention_{attention}, rate_{rate} {}
  ActivitySource source() const override { return ActivitySource::Bpf; }
  void watch(const Snapshot& /*snapshot*/, Time /*now*/, Attention attention) override { attention_ = attention; }
  Activity sample(Time /*now*/) override { return {.controllers = {{"nvme0", {.submitted = {{CpuId{0}, rate_}}}}}}; }
  void set_rate(double rate) { rate_ = rate; }

 private:
  Attention& attention_;
  double rate_;
};

TEST(SamplingScheduler, AttachesOnlyAsMuchAsIsNeeded) {
  using enum SamplingScheduler::Need;
  const struct {
    SamplingScheduler::Need need;
    double rate, short_share, full_share;
  } cases[] = {{Nothing, 1e5, 0, 0},
               {Figures, 1e5, 0, 0.017},
               {Decisions, 1e5, 0.04, 0.017},
               {Decisions, 100, 0.1, 0.017},
               {Decisions, 0, 1, 0}};
  for (const auto& [need, rate, short_share, full_share] : cases) {
    Attention attention{};
    SamplingScheduler sampling{std::make_unique<AttentionNoter>(attention, rate)};
    std::map<Attention, double> share;
    for (Time now{}; now < Time{1h}; now += sampling.pause(1s)) {
      sampling.sample({}, now);
      sampling.schedule({}, need, false, now);
      share[attention] += sampling.pause(1s) / std::chrono::duration<double>{1h};
    }
    EXPECT_NEAR(share[Attention::Submitters], short_share, 0.003);
    EXPECT_NEAR(share[Attention::All], full_share, 0.003);
  }
}

// A daemon without BPF, on a directory that is large enough not to be read at every pass.
class LargeIdleHost : public testing::Test {
 protected:
  static constexpr unsigned controllers = 600;

  LargeIdleHost() {
    root.host.add_nic({});
    for (unsigned index = 0; index < controllers; ++index) {
      root.host.add_tcp_controller({.interface = index == 0 ? "eth0" : ""});
      set_requests(index, 0);
    }
    snapshot = read_snapshot(root.host.root());
    sampling.watch(snapshot, now);
    plans_in(5s);
    root.reads = 0;
  }

  void set_requests(unsigned index, unsigned requests) {
    root.host.write(fmt::format("/sys/block/nvme{0}c{0}n1/stat", index),
                    fmt::format("{} 0 {} 0 0 0 0 0 0 0 0", requests, 8 * requests));
    root.host.write(
        "/proc/diskstats",
        fmt::format("8 0 sda {1} 0 0 0 0 0 0 0 0 0 0\n0 0 nvme{0}c{0}n1 {1} 0 0 0 0 0 0 0 0 0 0", index, requests));
  }

  int plans_in(Duration length, const std::function<void()>& meanwhile = [] {}) {
    int plans = 0;
    for (const Time end = now + length; now < end;) {
      now += sampling.pause(1s);
      meanwhile();
      plans += sampling.sample(snapshot, now) ? 1 : 0;
      sampling.schedule(snapshot, SamplingScheduler::Need::Decisions, false, now);
    }
    return plans;
  }

  struct : PretendedLiveRoot {
    bool is_live() const override { return false; }
  } root;
  Snapshot snapshot;
  SamplingScheduler sampling{make_observer(root, ObserverChoice::Auto).value()};
  Time now{1h};
};

TEST_F(LargeIdleHost, IsKnownToBeIdleFromAFewCounters) {
  EXPECT_EQ(plans_in(60s), 0);
  EXPECT_LE(root.reads, 30);
}

TEST_F(LargeIdleHost, ShowsALoadOnAnyOfItsDisks) {
  for (const unsigned index : {0U, 299U, 599U}) {
    unsigned requests = 0;
    set_requests(index, 0);
    plans_in(3s);
    plans_in(4s, [&] { set_requests(index, requests += 1000); });
    EXPECT_GE(sampling.activity().controllers.at(fmt::format("nvme{}", index)).throughput.reads.requests, 1000);
    plans_in(5s);
    EXPECT_FALSE(sampling.is_sampling_fully());
  }
}

TEST(SamplingScheduler, PlansNothingOnOneIdleSampleAfterAnother) {
  const FakeHost host = FakeHost::standard();
  const Snapshot snapshot = read_snapshot(host.root());
  SamplingScheduler sampling{make_observer(host.root(), ObserverChoice::Auto).value()};
  Time now;
  sampling.watch(snapshot, now);
  for (const bool is_awaited : {true, false, false, true}) {
    sampling.schedule(snapshot, SamplingScheduler::Need::Decisions, is_awaited, now);
    EXPECT_EQ(sampling.sample(snapshot, now += 1s), is_awaited);
    EXPECT_EQ(sampling.sampled_at(), now);
  }
}

TEST(SamplingScheduler, LooksAtTheCpusWhenALoadSurgesInPlace) {
  Attention attention{};
  auto observer = std::make_unique<AttentionNoter>(attention, 15'000);
  AttentionNoter& load = *observer;
  SamplingScheduler sampling{std::move(observer)};
  Time now;
  const auto takes_a_full_sample = [&] {
    bool has_taken = false;
    for (const Time end = now + 3s; now < end; now += sampling.pause(1s)) {
      has_taken |= sampling.sample({}, now);
      sampling.schedule({}, SamplingScheduler::Need::Decisions, false, now);
    }
    return has_taken;
  };
  ASSERT_TRUE(takes_a_full_sample());
  load.set_rate(25'000);
  EXPECT_FALSE(takes_a_full_sample());
  load.set_rate(200'000);
  EXPECT_TRUE(takes_a_full_sample());
  EXPECT_FALSE(takes_a_full_sample());
}

TEST(Timer, IsNotPutOffByAStormOfEvents) {
  sd_event* made = nullptr;
  ASSERT_GE(sd_event_new(&made), 0);
  const Handle<sd_event, sd_event_unref> loop{made};
  int rings = 0;
  EventSource timer{[&] { ++rings; }};
  ASSERT_TRUE(timer.await_time(made));

  for (const int expected : {1, 2}) {
    timer.ring_by(Time::clock::now());
    timer.ring_by(Time::clock::now() + 1h);
    sd_event_run(made, std::chrono::microseconds{30s}.count());
    EXPECT_EQ(rings, expected);
  }
}

}  // namespace
}  // namespace nvmebalance
