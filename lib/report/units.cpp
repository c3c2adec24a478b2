#include "report/units.hpp"

#include <algorithm>

#include "plan/shares.hpp"

namespace nvmebalance::report {

std::vector<UnitShare> busiest_units(const Activity& activity, std::span<const std::string> controllers) {
  constexpr std::size_t most_units = 5;
  std::map<std::string_view, UnitShare> by_name;
  double all = 0;
  for (const std::string& controller : controllers) {
    const auto seen = activity.controllers.find(controller);
    if (seen == activity.controllers.end()) continue;
    double of_units = 0;
    for (const auto& [name, unit] : seen->second.units) {
      add(by_name.try_emplace(name, UnitShare{.name = name, .confined_to = unit.cpus}).first->second.submitted,
          unit.submitted);
      of_units += total(unit.submitted);
    }
    all += std::max(of_units, total(seen->second.submitted));
  }
  std::vector<UnitShare> units;
  for (auto& [name, unit] : by_name) {
    const double rate = total(unit.submitted);
    if (rate <= 0) continue;
    unit.share = rate / all;
    units.push_back(std::move(unit));
  }
  std::ranges::stable_sort(units, std::greater{}, &UnitShare::share);
  units.resize(std::min(units.size(), most_units));
  return units;
}

}  // namespace nvmebalance::report
