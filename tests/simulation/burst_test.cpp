#include <functional>

#include "engine/control_loop.hpp"
#include "observe/meter.hpp"
#include "simulation/hosts.hpp"
#include "simulation/simulated_machine.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

// The daemon's control loop, on a host whose one controller gets 300 requests in each burst.
class BurstyHost {
 public:
  BurstyHost(const FakeHost& host, Duration length, Duration period)
      : length_{length}, period_{period}, machine_{host} {
    loop_.set_observer(std::make_unique<BurstObserver>(*this));
    run(10s, {});
  }

  // The bursts come from these CPUs in turn.
  void run(Duration length, const std::vector<unsigned>& submitters) {
    constexpr Duration step{10};
    for (const Time end = now_ + length, start = now_; now_ < end; now_ += step) {
      if (now_ >= next_pass_) {
        writes += loop_.pass(now_).outcomes.size();
        next_pass_ = now_ + loop_.pause_after_pass(now_);
      }
      if (attention_ == Attention::All) in_full_samples += step;
      if (submitters.empty() || (now_ - start) % period_ >= length_) continue;
      const double requests = 300.0 * step / length_;
      bytes_ += requests * 4096;
      if (attention_ != Attention::None)
        requests_[CpuId{submitters[(now_ - start) / period_ % submitters.size()]}] += requests;
    }
  }

  bool is_placed_for(unsigned submitter) const {
    const Processors& processors = machine_.state().processors;
    const Path path = machine_.path_of(controller(), CpuId{submitter});
    const auto node = processors.node_of(CpuId{submitter});
    return processors.node_of(path.arrival) == node && processors.node_of(path.handler) == node;
  }

  bool looks_idle() const { return loop_.engine().plan().controllers.at(0).idle; }

  std::size_t writes = 0;
  Duration in_full_samples{};

 private:
  class BurstObserver final : public Observer {
   public:
    explicit BurstObserver(BurstyHost& host) : host_{host} {}
    ActivitySource source() const override { return ActivitySource::Bpf; }
    void watch(const Snapshot& /*snapshot*/, Time now, Attention attention) override {
      if (std::exchange(host_.attention_, attention) == Attention::None) since_ = now;
    }
    Activity sample(Time now) override {
      Activity activity{.source = ActivitySource::Bpf, .seconds = seconds_between(std::exchange(since_, now), now)};
      if (activity.seconds <= 0) return activity;
      ControllerActivity& seen = activity.controllers["nvme0"] = {.source = ActivitySource::Bpf};
      add(seen.submitted, std::exchange(host_.requests_, {}), 1 / activity.seconds);
      seen.queues[QueueId{1}].submitted = seen.submitted;
      if (!host_.controller().connection) return activity;
      seen.wire_bytes = std::exchange(host_.bytes_, 0) / seconds_between(std::exchange(bytes_since_, now), now);
      activity.nic_bytes["eth0"] = seen.wire_bytes;
      return activity;
    }

   private:
    BurstyHost& host_;
    Time since_, bytes_since_;
  };

  const Controller& controller() const { return machine_.state().controllers.at(0); }

  Duration length_, period_;
  SimulatedMachine machine_;
  ControlLoop loop_{machine_};
  Attention attention_ = Attention::None;
  CpuRates requests_;
  double bytes_ = 0;
  Time now_, next_pass_;
};

TEST(Bursts, ArePlacedWithinSixAndFollowedWithinSixMore) {
  for (const FakeHost& machine : {with_tcp(FakeWorkqueue::Unbound), simulated_host(8, 2, 1)}) {
    for (const auto& [length, period] : {std::pair{30ms, 6s}, {500ms, 7s}, {200ms, 2s}, {1000ms, 45s}}) {
      SCOPED_TRACE(fmt::format("{} ms in every {} s", length.count(), period.count()));
      BurstyHost host{machine, length, period};
      for (const unsigned submitter : {5U, 1U}) {
        ASSERT_FALSE(host.is_placed_for(submitter));
        host.run(6 * period, {submitter});
        EXPECT_TRUE(host.is_placed_for(submitter)) << submitter;
        host.run(6 * period, {submitter});
        const std::size_t writes = host.writes;
        host.in_full_samples = {};
        host.run(20 * period, {submitter});
        EXPECT_LE(host.in_full_samples, 20 * period / 25);
        EXPECT_EQ(host.writes, writes);
      }
    }
  }
}

TEST(Bursts, ThatComeOnlyTwiceMoveNothing) {
  BurstyHost host{simulated_host(8, 2, 1), 500ms, 7s};
  const std::size_t writes = host.writes;
  host.run(14s, {5});
  host.run(5min, {});
  EXPECT_EQ(host.writes, writes);
}

TEST(Bursts, ThatTakeTurnsOnTwoNodesAreNotChased) {
  BurstyHost host{simulated_host(8, 2, 1), 500ms, 7s};
  host.run(70s, {5, 1});
  const std::size_t writes = host.writes;
  host.run(10min, {5, 1});
  EXPECT_EQ(host.writes, writes);
}

TEST(Bursts, AreForgottenOnceTheyHaveStopped) {
  BurstyHost host{simulated_host(8, 2, 1), 500ms, 7s};
  host.run(70s, {5});
  EXPECT_FALSE(host.looks_idle());
  host.run(1min, {});
  EXPECT_TRUE(host.looks_idle());
}

TEST(BurstMemory, KeepsTheUnitsAndEverybodysTrafficThroughAPause) {
  const CpuRates burst{{CpuId{5}, 300}};
  BurstMemory memory;
  Activity seen;
  Time now;
  for (int second = 0; second < 200; ++second) {
    seen = {.controllers = {{"nvme0", {.source = ActivitySource::Bpf}}, {"nvme1", {.wire_bytes = 5e6}}},
            .nic_bytes = {{"eth0", 5e6}},
            .seconds = 1};
    if (second % 7 == 0) {
      seen.controllers["nvme0"] = {.submitted = burst, .wire_bytes = 7e5};
      seen.nic_bytes["eth0"] += 7e5;
    }
    if (second == 70) seen.controllers["nvme0"].units["db.service"] = {burst, cpus("4-5")};
    memory.note(seen, now += 1s);
  }
  memory.average_traffic(seen, now);
  memory.fill_pauses(seen, now);
  const ControllerActivity& paused = seen.controllers.at("nvme0");
  EXPECT_NEAR(total(paused.submitted), 300, 1);
  EXPECT_NEAR(total(paused.units.at("db.service").submitted), 300, 1);
  EXPECT_EQ(paused.units.at("db.service").cpus, cpus("4-5"));
  EXPECT_NEAR(paused.wire_bytes, 1e5, 2e4);
  EXPECT_NEAR(seen.controllers.at("nvme1").wire_bytes, 5e6, 1e4);
  EXPECT_NEAR(seen.nic_bytes.at("eth0"), 5.1e6, 3e4);
}

}  // namespace
}  // namespace nvmebalance
