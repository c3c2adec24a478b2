#include "plan/placement.hpp"

#include <cmath>
#include <utility>

namespace nvmebalance {
namespace {

constexpr double fixed_point_unit = 1 << 16;

}  // namespace

Placement::Placement(std::span<const Task> tasks, const Distances& distances)
    : tasks_{tasks}, distances_{distances}, places_(tasks.size()), known_distances_(tasks.size()) {
  CpuSet candidates;
  for (const Task& task : tasks) candidates |= task.candidates;
  for (const CpuId cpu : candidates) {
    use_of(cpu).is_candidate = true;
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

double Placement::load_on(CpuId cpu) const {
  return number(cpu) < cpus_.size() ? static_cast<double>(cpus_[number(cpu)].load) / fixed_point_unit : 0;
}

double Placement::crowding_on(CpuId cpu) const {
  return number(cpu) < cpus_.size() ? static_cast<double>(cpus_[number(cpu)].crowding) / fixed_point_unit : 0;
}

double Placement::node_crowding(CpuId candidate) const {
  const NodeUse& node = nodes_.at(distances_.node_index(candidate));
  return static_cast<double>(node.crowding) / fixed_point_unit / node.candidates;
}

void Placement::count(std::size_t task, int sign) {
  if (places_[task].empty()) return;
  const double part = sign * fixed_point_unit / static_cast<double>(places_[task].size());
  const Fixed load = std::llround(part * tasks_[task].rate);
  const Fixed crowding = std::llround(part);
  for (const CpuId cpu : places_[task]) {
    CpuUse& use = use_of(cpu);
    use.load += load;
    use.crowding += crowding;
    if (use.is_candidate) nodes_[distances_.node_index(cpu)].crowding += crowding;
  }
}

Placement::CpuUse& Placement::use_of(CpuId cpu) {
  if (number(cpu) >= cpus_.size()) cpus_.resize(number(cpu) + 1);
  return cpus_[number(cpu)];
}

}  // namespace nvmebalance
