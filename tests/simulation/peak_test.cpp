#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <limits>

#include "plan/shares.hpp"
#include "plan/solver.hpp"
#include "simulation/dice.hpp"

// How near the busiest CPU's finishing work comes to the least possible, under loads that saturate it.
namespace nvmebalance {
namespace {

Processors nodes_of_caches(unsigned count, unsigned per_node, unsigned per_cache) {
  Processors made{.online = CpuSet::range(CpuId{0}, CpuId{count - 1})};
  for (unsigned node = 0; node < count / per_node; ++node) {
    made.nodes.push_back({NodeId{node}, CpuSet::range(CpuId{node * per_node}, CpuId{(node + 1) * per_node - 1})});
  }
  for (const CpuId cpu : made.online) {
    made.cpus[cpu] = {
        .node = NodeId{number(cpu) / per_node}, .core = cpu, .l3 = CpuId{number(cpu) / per_cache * per_cache}};
  }
  return made;
}

// A queue of `width` CPUs, a few of which submit, with its vector on the first.
Task piled_vector(unsigned first, unsigned width, double work, Dice& dice) {
  Task task{.freedom = Task::Freedom::Free,
            .at = {CpuId{first}},
            .candidates = CpuSet::range(CpuId{first}, CpuId{first + width - 1}),
            .rate = 400'000 * work,
            .work = work};
  CpuSet submitters;
  while (submitters.size() < std::min(width, 4U)) submitters.insert(CpuId{first + dice.below(width)});
  task.submitted = evenly(submitters, task.rate);
  return task;
}

double peak_of(const CpuRates& work) {
  return std::ranges::max_element(work, {}, &CpuRates::value_type::second)->second;
}

// Plans with the CPUs measured or not, and checks that planning on the result moves nothing.
double planned_peak(std::vector<Task> tasks, const Processors& processors, bool is_measured) {
  const Distances distances{processors};
  CpuRates work;
  for (Task& task : tasks) {
    task.handled = evenly(task.at, task.rate);
    work[task.at.front()] += task.work;
  }
  Activity activity;
  for (const CpuId cpu : is_measured ? processors.online : CpuSet{})
    activity.cpu_busy[cpu] = std::min(0.2 + work[cpu], 1.0);

  work.clear();
  const std::vector<Place> places = place(tasks, distances, activity);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    tasks[index].at = places[index].cpus;
    work[tasks[index].at.front()] += tasks[index].work;
  }
  EXPECT_TRUE(std::ranges::equal(place(tasks, distances, activity), places, {}, &Place::cpus, &Place::cpus));
  return peak_of(work);
}

// Tries every placement of the tasks from `next` on, but for those that already reach `least`.
void search(std::span<const Task> next, std::vector<double>& work, double& least) {
  if (next.empty()) {
    least = std::ranges::max(work);
    return;
  }
  for (const CpuId cpu : next.front().candidates) {
    const double before = work[number(cpu)];
    work[number(cpu)] += next.front().work;
    if (std::ranges::max(work) < least) search(next.subspan(1), work, least);
    work[number(cpu)] = before;
  }
}

// No CPU can do less than the heaviest task, nor an aligned run of CPUs less than the mean of what is confined to it.
double lower_bound_of(std::span<const Task> tasks, unsigned count) {
  double bound = std::ranges::max(tasks, {}, &Task::work).work;
  for (unsigned width = 2; width <= count; width *= 2) {
    std::vector<double> confined(count / width);
    for (const Task& task : tasks) {
      if (task.candidates.size() <= width) confined[number(task.candidates.front()) / width] += task.work;
    }
    bound = std::max(bound, std::ranges::max(confined) / width);
  }
  return bound;
}

TEST(Peak, IsWithinATenthOfTheLeastOnSmallMachines) {
  double worst = 0;
  double sum = 0;
  unsigned loads = 0;
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    Dice dice{seed};
    const unsigned count = 4U << dice.below(2);
    std::vector<Task> tasks;
    for (unsigned vectors = 3 + dice.below(8); vectors-- > 0;) {
      const unsigned width = std::max(count >> dice.below(3), 2U);
      tasks.push_back(piled_vector(width * dice.below(count / width), width, dice.between(0.2, 1), dice));
    }
    std::ranges::sort(tasks, std::greater{}, &Task::work);
    std::vector<double> work(count);
    double least = std::numeric_limits<double>::infinity();
    search(tasks, work, least);
    // Where some placement leaves every CPU time to spare, nearness may rightly count for more.
    if (least < 0.9) continue;
    const double gap = planned_peak(tasks, nodes_of_caches(count, 4, 2), seed % 2 == 0) / least - 1;
    EXPECT_LE(gap, 0.1);
    worst = std::max(worst, gap);
    sum += gap;
    ++loads;
  }
  ASSERT_GT(loads, 200);
  fmt::print("{} loads: {:.1f}% above the least on average, {:.1f}% at worst\n", loads, 100 * sum / loads, 100 * worst);
}

TEST(Peak, IsWithinATenthOfALowerBoundOnLargeMachines) {
  for (const auto& [count, width] :
       {std::pair{64U, 64U}, {64U, 4U}, {256U, 8U}, {256U, 64U}, {1024U, 16U}, {1024U, 128U}}) {
    Dice dice{count + width};
    std::vector<Task> tasks;
    for (unsigned drive = 0; drive < 3 * width; ++drive) {
      for (unsigned first = 0; first < count; first += width)
        tasks.push_back(piled_vector(first, width, dice.between(0.1, 0.7), dice));
    }
    const double gap =
        planned_peak(tasks, nodes_of_caches(count, 32, 8), width != 64) / lower_bound_of(tasks, count) - 1;
    fmt::print("{} CPUs, {} vectors for {} CPUs each: {:.1f}% above the bound\n", count, tasks.size(), width,
               100 * gap);
    EXPECT_LE(gap, 0.1);
  }
}

}  // namespace
}  // namespace nvmebalance
