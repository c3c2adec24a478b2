#include <numeric>

#include "plan/solver.hpp"
#include "simulation/simulator.hpp"

namespace nvmebalance {
namespace {

// The planner's cost, written out again: distance from the submitters, and congestion.
class Costs {
 public:
  explicit Costs(const Scene& scene) : cpus_{static_cast<unsigned>(scene.snapshot.processors.online.size())} {
    const Distances distances{scene.snapshot.processors};
    for (const auto& [name, seen] : scene.activity.controllers) {
      rates_.push_back(total(seen.submitted));
      std::vector<double>& by_cpu = distances_.emplace_back(cpus_);
      for (unsigned cpu = 0; cpu < cpus_; ++cpu) {
        for (const auto& [from, rate] : seen.submitted) by_cpu[cpu] += rate * distances.between(from, CpuId{cpu});
      }
    }
  }

  double requests() const { return std::accumulate(rates_.begin(), rates_.end(), 0.0); }

  double of(const std::vector<unsigned>& places) const {
    double cost = 0;
    for (std::size_t one = 0; one < places.size(); ++one) {
      cost += distances_[one][places[one]];
      for (std::size_t other = 0; other < one; ++other) {
        if (places[one] == places[other]) cost += rates_[one] * rates_[other] / rate_per_unit_of_congestion;
      }
    }
    return cost;
  }

  double least(std::vector<unsigned> places = {}) const {
    if (places.size() == rates_.size()) return of(places);
    double best = std::numeric_limits<double>::infinity();
    places.push_back(0);
    for (; places.back() < cpus_; ++places.back()) best = std::min(best, least(places));
    return best;
  }

 private:
  unsigned cpus_;
  std::vector<double> rates_;
  std::vector<std::vector<double>> distances_;
};

struct Sums {
  double requests = 0, planned = 0, least = 0;
};

// Random loads, one after another, on machines of eight CPUs.
Sums plan_against_optimum(bool from_scratch) {
  Dice dice{1};
  Sums sums;
  for (const unsigned nodes : {2, 4}) {
    Scene scene{simulated_host(8, nodes, 3)};
    for (int step = 0; step < 150; ++step) {
      for (Controller& drive : scene.snapshot.controllers) {
        CpuRates rates;
        for (unsigned thread = dice.below(4) + 1; thread-- > 0;)
          rates[CpuId{dice.below(8)}] = dice.between(1'000, 150'000);
        scene.load(drive.name, rates);
        if (from_scratch) scene.snapshot.settings.at(*drive.queues.back().vector->affinity).value = "8";  // no such CPU
      }
      scene.now += std::chrono::minutes{1};
      scene.apply();

      std::vector<unsigned> places;
      places.reserve(scene.snapshot.controllers.size());
      for (const Controller& drive : scene.snapshot.controllers) places.push_back(number(handler_of(drive)));
      const Costs costs{scene};
      sums = {sums.requests + costs.requests(), sums.planned + costs.of(places), sums.least + costs.least()};
    }
  }
  return sums;
}

TEST(Optimum, AFreshPlacementIsWithinFivePerCent) {
  const Sums sums = plan_against_optimum(true);
  fmt::print("above the optimum: {:.1f}%\n", 100 * (sums.planned / sums.least - 1));
  EXPECT_GE(sums.planned, sums.least);
  EXPECT_LE(sums.planned, 1.05 * sums.least);
}

// Holding still has its price. A request has a cost of its own too: here a remote one costs 31% more than a local one.
TEST(Optimum, APlacementThatHoldsStillIsWithinFivePerCentOfARequestsWholeCost) {
  const Sums sums = plan_against_optimum(false);
  const double own_cost = 100 * sums.requests;
  fmt::print("above the optimum: {:.1f}% of the whole cost, {:.1f}% of distance and congestion alone\n",
             100 * (sums.planned - sums.least) / (own_cost + sums.least), 100 * (sums.planned / sums.least - 1));
  EXPECT_GE(sums.planned, sums.least);
  EXPECT_LE(own_cost + sums.planned, 1.05 * (own_cost + sums.least));
}

}  // namespace
}  // namespace nvmebalance
