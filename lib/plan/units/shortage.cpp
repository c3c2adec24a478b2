#include "plan/units/shortage.hpp"

namespace nvmebalance {
namespace {

// Shares of the time, for which a node's CPUs are busy and for which a unit's tasks wait for one. The gap between the
// two of a pair keeps a steady load from going back and forth.
constexpr double busy_with_room = 0.7, busy_when_short = 0.9;
constexpr double waiting_with_room = 0.1, waiting_when_short = 0.2;

double busy_cpus(const Activity& activity, const CpuSet& cpus) {
  double sum = 0;
  for (const auto& [cpu, busy] : activity.cpu_busy) sum += cpus.contains(cpu) ? busy : 0;
  return sum;
}

}  // namespace

std::map<std::string, CpuSet> narrow_units(const JournalState& journal) {
  std::map<std::string, CpuSet> units;
  for (auto held = journal.held.lower_bound({SettingKind::UnitCpus});
       held != journal.held.end() && held->first.kind == SettingKind::UnitCpus; ++held) {
    if (!held->second.written.empty()) units[held->first.device] = CpuSet::list_or_empty(held->second.written);
  }
  return units;
}

std::set<std::string> units_short_of_cpu(const JournalState& journal, const Activity& activity) {
  std::set<std::string> names;
  for (const auto& [name, cpus] : narrow_units(journal)) {
    const auto unit = activity.units.find(name);
    const bool waits =
        unit != activity.units.end() && unit->second.demand.value_or(CpuDemand{}).waiting >= waiting_when_short;
    if (waits || busy_cpus(activity, cpus) >= busy_when_short * static_cast<double>(cpus.size())) names.insert(name);
  }
  return names;
}

bool has_room(const Activity& activity, const CpuDemand& unit, const CpuSet& cpus, double more) {
  const double limit = busy_with_room * static_cast<double>(cpus.size());
  return unit.waiting <= waiting_with_room && unit.cpus <= limit && busy_cpus(activity, cpus) + more <= limit;
}

}  // namespace nvmebalance
