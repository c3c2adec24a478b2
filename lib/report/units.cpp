#include "report/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/shares.hpp"
#include "report/phrases.hpp"

namespace nvmebalance::report {
namespace {

void scale_to_shares(NodeShares& amounts) {
  double all = 0;
  for (const auto& [node, amount] : amounts) all += amount;
  for (auto& [node, amount] : amounts) amount /= all;
}

std::string on_nodes(std::string_view what, const NodeShares& shares) {
  constexpr double least_named_share = 0.15;
  std::vector<unsigned> nodes;
  for (const auto& [node, share] : shares) {
    if (share >= least_named_share) nodes.push_back(number(node));
  }
  if (nodes.empty()) return shares.empty() ? "" : fmt::format("{} on many nodes", what);
  return fmt::format("{} on {} {}", what, nodes.size() > 1 ? "nodes" : "node", fmt::join(nodes, " and "));
}

}  // namespace

std::vector<UnitShare> busiest_units(const Activity& activity, std::span<const std::string> controllers) {
  constexpr std::size_t most_units = 5;
  std::map<std::string_view, UnitShare> by_name;
  double all = 0;
  for (const std::string& controller : controllers) {
    const auto seen = activity.controllers.find(controller);
    if (seen == activity.controllers.end()) continue;
    double of_units = 0;
    for (const auto& [name, unit] : seen->second.units) {
      UnitShare& sum = by_name.try_emplace(name, UnitShare{.name = name, .confined_to = unit.cpus}).first->second;
      add(sum.submitted, unit.submitted);
      sum.written_back += unit.written_back;
      of_units += total(unit.submitted) + unit.written_back;
    }
    all += std::max(of_units, total(seen->second.submitted));
  }
  std::vector<UnitShare> units;
  for (auto& [name, unit] : by_name) {
    const double rate = total(unit.submitted) + unit.written_back;
    if (rate <= 0) continue;
    unit.share = rate / all;
    units.push_back(std::move(unit));
  }
  std::ranges::stable_sort(units, std::greater{}, &UnitShare::share);
  units.resize(std::min(units.size(), most_units));
  return units;
}

UnitPlace place_of(const Report& report, const std::string& unit) {
  UnitPlace place;
  CpuRates submitted;
  for (std::size_t index = 0; index < report.plan.controllers.size(); ++index) {
    const auto seen = report.activity.controllers.find(report.snapshot.controllers.at(index).name);
    if (seen == report.activity.controllers.end() || !seen->second.units.contains(unit)) continue;
    const UnitActivity& load = seen->second.units.at(unit);
    add(submitted, load.submitted);
    const double rate = total(load.submitted) + load.written_back;
    if (const auto node = report.plan.controllers[index].node.physical; node && rate > 0) place.drives[*node] += rate;
  }
  place.runs = by_node(report.snapshot.processors, submitted);
  if (const auto state = report.activity.units.find(unit); state != report.activity.units.end()) {
    place.pod = state->second.pod;
    for (const auto& [node, memory] : state->second.memory) place.memory[node] = memory.bytes;
  }
  scale_to_shares(place.memory);
  scale_to_shares(place.drives);
  return place;
}

std::string place_text(const UnitPlace& place) {
  return phrase({place.pod.empty() ? "" : "in pod " + place.pod, on_nodes("runs", place.runs),
                 on_nodes("memory", place.memory), on_nodes("drives", place.drives)},
                ", ");
}

}  // namespace nvmebalance::report
