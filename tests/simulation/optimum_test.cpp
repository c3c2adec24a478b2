#include <limits>

#include "plan/placement.hpp"
#include "plan/scene.hpp"
#include "simulation/dice.hpp"
#include "simulation/hosts.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned cpu_count = 8;

// Prices placements with the solver's own cost of a request, summed over one second's requests.
class Judge {
 public:
  Judge(std::span<const Task> tasks, const Distances& distances) : tasks_{tasks}, placement_{tasks, distances} {}

  double cost_of(const std::vector<CpuId>& places) {
    for (std::size_t task = 0; task < places.size(); ++task) placement_.put(task, {places[task]});
    double sum = 0;
    for (std::size_t task = 0; task < places.size(); ++task) {
      placement_.lift(task);
      sum += tasks_[task].rate * placement_.cost(task, places[task]);
      placement_.put(task, {places[task]});
    }
    for (std::size_t task = 0; task < places.size(); ++task) placement_.lift(task);
    return sum;
  }

  // Tries every placement that begins with `places`.
  double least_cost(std::vector<CpuId> places = {}) {
    if (places.size() == tasks_.size()) return cost_of(places);
    double least = std::numeric_limits<double>::infinity();
    places.emplace_back();
    for (unsigned cpu = 0; cpu < cpu_count; ++cpu) {
      places.back() = CpuId{cpu};
      least = std::min(least, least_cost(places));
    }
    return least;
  }

 private:
  std::span<const Task> tasks_;
  Placement placement_;
};

// How far the plans' cost is above the optimum, as a share of it, over 300 random loads in a row on three drives.
double gap_to_optimum(bool from_scratch) {
  Dice dice{1};
  double planned = 0;
  double least = 0;
  double requests = 0;
  for (const unsigned nodes : {2, 4}) {
    Scene scene{simulated_host(cpu_count, nodes, 3)};
    const Distances distances{scene.snapshot.processors};
    for (int step = 0; step < 150; ++step) {
      std::vector<Task> tasks;
      for (Controller& drive : scene.snapshot.controllers) {
        CpuRates rates;
        for (unsigned thread = dice.below(4) + 1; thread-- > 0;)
          rates[CpuId{dice.below(cpu_count)}] = dice.between(1'000, 150'000);
        scene.load(drive.name, rates);
        tasks.push_back({.rate = total(rates), .submitted = rates});
        requests += total(rates);
        // A mask without an online CPU leaves the vector no place to hold on to.
        if (from_scratch)
          scene.snapshot.settings.at(*drive.queues.back().vector->affinity).value = std::to_string(cpu_count);
      }
      scene.now += std::chrono::minutes{1};
      scene.apply();

      std::vector<CpuId> places;
      std::ranges::transform(scene.snapshot.controllers, std::back_inserter(places), handler_of);
      Judge judge{tasks, distances};
      planned += judge.cost_of(places);
      least += judge.least_cost();
    }
  }
  fmt::print("a request costs {:.2f}, and {:.2f} at the optimum: {:.2f}% more\n", planned / requests, least / requests,
             100 * (planned / least - 1));
  EXPECT_GE(planned, least);
  return planned / least - 1;
}

// The loads are seeded, so each bound is the measured gap rounded up. It catches a regression, and is not a goal.

TEST(Optimum, TheGapOfAFreshPlacementDoesNotGrow) { EXPECT_LE(gap_to_optimum(true), 0.01); }

// This gap is the price of moving only for a clear gain.
TEST(Optimum, TheGapOfAPlacementThatHoldsStillDoesNotGrow) { EXPECT_LE(gap_to_optimum(false), 0.14); }

}  // namespace
}  // namespace nvmebalance
