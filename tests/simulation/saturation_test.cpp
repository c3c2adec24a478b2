#include "plan/scene.hpp"
#include "simulation/dice.hpp"
#include "simulation/hosts.hpp"

// The daemon's passes on CPUs that can saturate, where a request costs what it does and not what the planner thinks.
namespace nvmebalance {
namespace {

class SaturatingHost {
 public:
  struct Load {
    CpuSet submitters;
    double rate = 0;  // what they would submit if no CPU held them back
  };

  SaturatingHost(unsigned drives, unsigned seed) : scene_{simulated_host(8, 2, drives)}, dice_{seed} {
    scene_.history.pacing = Pacing::patient();
    for (const Controller& drive : scene_.snapshot.controllers)
      set_value(scene_.snapshot, *drive.queues.back().vector->affinity, "0");
  }

  // Returns the number of writes.
  std::size_t run(int seconds) {
    std::size_t writes = 0;
    for (int pass = 0; pass < 2 * seconds; ++pass) {
      scene_.now += std::chrono::milliseconds{500};
      sample();
      const Plan plan = scene_.plan();
      scene_.history.pacing.note_wanted(plan.debouncing, scene_.now);
      learn_from_sample(scene_.history, scene_.snapshot, scene_.activity, plan, scene_.now);
      for (const Change& change : plan.changes) scene_.write(change);
      writes += plan.changes.size();
    }
    return writes;
  }

  CpuSet handlers() const {
    CpuSet all;
    for (const Controller& drive : scene_.snapshot.controllers) all.insert(handler_of(drive));
    return all;
  }

  std::vector<Load> loads;  // by drive
  CpuRates other_work;      // shares of each CPU
  double seconds_to_finish = 2.5e-6;

 private:
  void sample() {
    constexpr double seconds_to_submit = 2e-6;
    const std::vector<Controller>& drives = scene_.snapshot.controllers;
    CpuRates io_work;
    for (std::size_t drive = 0; drive < loads.size(); ++drive) {
      io_work[handler_of(drives[drive])] += loads[drive].rate * seconds_to_finish;
      add(io_work, evenly(loads[drive].submitters, loads[drive].rate), seconds_to_submit);
    }
    // Interrupts come before other programs, so only I/O itself slows a load down.
    CpuRates busy = other_work;
    for (std::size_t drive = 0; drive < loads.size(); ++drive) {
      const CpuId handler = handler_of(drives[drive]);
      const double rate = loads[drive].rate / std::max(io_work[handler], 1.0) * dice_.noise(0.03);
      scene_.load(drives[drive].name, evenly(loads[drive].submitters, rate));
      busy[handler] += rate * seconds_to_finish;
      add(busy, evenly(loads[drive].submitters, rate), seconds_to_submit);
    }
    scene_.see_handlers();
    for (const CpuId cpu : scene_.snapshot.processors.online) {
      scene_.activity.cpu_busy[cpu] = std::clamp(busy[cpu] + dice_.between(-0.04, 0.04), 0.0, 1.0);
    }
  }

  Scene scene_;
  Dice dice_;
};

TEST(Saturation, MovesVectorsOffASpinnerOnlyAboveTheThreshold) {
  for (const double share : {0.5, 0.8, 0.95, 1.0}) {
    SCOPED_TRACE(share);
    SaturatingHost host{3, 1};
    host.loads.assign(3, {cpus("1-3"), 300});
    host.other_work[CpuId{0}] = share;
    EXPECT_EQ(host.run(2), share > 0.9 ? 3 : 0);
    EXPECT_EQ(host.run(60), 0);
    EXPECT_EQ(host.handlers(), cpus(share > 0.9 ? "1-3" : "0"));
  }
}

TEST(Saturation, ByAVectorFarDearerThanItsEstimateCostsOneWrite) {
  SaturatingHost host{1, 1};
  host.loads = {{cpus("1-2"), 3000}};
  host.seconds_to_finish = 500e-6;
  EXPECT_EQ(host.run(120), 1);
}

TEST(Saturation, EndsInAPlacementThatHoldsStillUnderAnySteadyLoad) {
  std::size_t first_writes = 0;
  std::size_t vectors = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    Dice dice{seed};
    const unsigned drives = 2 + dice.below(9);
    SaturatingHost host{drives, seed};
    host.seconds_to_finish = dice.between(1e-6, 8e-6);
    for (unsigned drive = 0; drive < drives; ++drive) {
      const auto submitters = std::array{"0-7", "0-3", "4-7", "1-2", "5"}.at(dice.below(5));
      host.loads.push_back({cpus(submitters), dice.chance(0.3) ? 500 : dice.between(20'000, 250'000)});
    }
    for (const CpuId cpu : cpus("0-7")) host.other_work[cpu] = dice.chance(0.15) ? 1 : dice.between(0, 0.4);
    first_writes += host.run(30);
    vectors += drives;
    EXPECT_EQ(host.run(60), 0) << "seed " << seed;
  }
  fmt::print("{} writes for {} vectors\n", first_writes, vectors);
  EXPECT_GT(first_writes, vectors / 2);
}

}  // namespace
}  // namespace nvmebalance
