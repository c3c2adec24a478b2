#include "plan/placement.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

constexpr double fixed_point_unit = 1 << 16;

}  // namespace

Placement::Placement(std::span<const Task> tasks, const Distances& distances)
    : tasks_{tasks}, distances_{distances}, places_(tasks.size()), known_distances_(tasks.size()) {
  CpuSet candidates;
  for (const Task& task : tasks) candidates |= task.candidates;
  for (const CpuId cpu : candidates) {
    add_use(cpu).is_candidate = true;
    ++nodes_[distances.node_index(cpu)].candidates;
  }
}

void Placement::put(std::size_t task, CpuSet cpus) {
  places_[task] = std::move(cpus);
  count(task, 1);
}

CpuSet Placement::lift(std::size_t task) {
  count(task, -1);
  return std::exchange(places_[task], {});
}

double Placement::distance(std::size_t task, CpuId cpu) {
  const auto [known, is_new] = known_distances_[task].try_emplace(cpu, 0);
  if (is_new) {
    for (const auto& [from, rate] : tasks_[task].submitted)
      known->second += rate / tasks_[task].rate * distances_.between(from, cpu);
  }
  return known->second;
}

bool Placement::reaches_submitters(std::size_t task, const CpuSet& from, std::optional<CpuId> to, Level narrowest) {
  return std::ranges::any_of(std::array{Level::Node, Level::Cache, Level::Cluster, Level::Core}, [&](Level level) {
    if (level < narrowest || !distances_.has(level)) return false;
    const DomainShares& shares =
        known_shares_.try_emplace({task, level}, distances_, level, tasks_[task].submitted).first->second;
    return shares.is_clear_lead(to ? shares.around(*to) : shares.largest(), shares.around(evenly(from)));
  });
}

double Placement::load_on(CpuId cpu) const { return static_cast<double>(use_of(cpu).load) / fixed_point_unit; }

double Placement::work_on(CpuId cpu) const { return static_cast<double>(use_of(cpu).work) / fixed_point_unit; }

double Placement::work_for_others_on(CpuId cpu) const {
  return static_cast<double>(use_of(cpu).work_for_others) / fixed_point_unit;
}

double Placement::crowding_on(CpuId cpu) const { return static_cast<double>(use_of(cpu).crowding) / fixed_point_unit; }

double Placement::node_crowding(CpuId candidate) const {
  const NodeUse& node = nodes_.at(distances_.node_index(candidate));
  return static_cast<double>(node.crowding) / fixed_point_unit / node.candidates;
}

void Placement::count(std::size_t task, int sign) {
  if (places_[task].empty()) return;
  const double part = sign * fixed_point_unit / static_cast<double>(places_[task].size());
  const Fixed load = std::llround(part * tasks_[task].rate);
  const Fixed crowding = std::llround(part);
  const double work = tasks_[task].work;
  for (const CpuId cpu : places_[task]) {
    CpuUse& use = add_use(cpu);
    use.load += load;
    use.work += std::llround(part * work);
    use.work_for_others += std::llround(part * work * (1 - tasks_[task].share_from(cpu)));
    use.crowding += crowding;
    if (sign > 0 && work > 0 && places_[task].size() == 1) use.busy_tasks.insert(task);
    if (sign < 0) use.busy_tasks.erase(task);
    if (use.is_candidate) nodes_[distances_.node_index(cpu)].crowding += crowding;
  }
}

Placement::CpuUse& Placement::add_use(CpuId cpu) {
  if (number(cpu) >= cpus_.size()) cpus_.resize(number(cpu) + 1);
  return cpus_[number(cpu)];
}

}  // namespace nvmebalance
