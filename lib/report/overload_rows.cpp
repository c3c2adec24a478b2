#include <fmt/format.h>

#include <set>

#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"

namespace nvmebalance::report {

void add_overload(Page& page, std::span<const OverloadedCpu> overloaded, const CpuSet& has_room, Rows rows) {
  constexpr std::size_t most_rows = 4;
  if (overloaded.empty()) return;
  const auto groups = grouped(overloaded, [&](const OverloadedCpu& each) {
    return std::pair{std::set(each.controllers.begin(), each.controllers.end()),
                     rows == Rows::All ? each.cpu : CpuId{}};
  });
  CpuSet left_out;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const auto& like = groups[index];
    CpuSet cpus;
    for (const OverloadedCpu& each : like) cpus.insert(each.cpu);
    if (rows == Rows::Folded && index >= most_rows) {
      left_out |= cpus;
      continue;
    }
    const auto figure = [&](double OverloadedCpu::* share) {
      return percent(mapped(like, [&](const OverloadedCpu& each) { return std::optional{each.*share}; }));
    };
    page.row("overloaded",
             fmt::format("{}: {} busy, {} finishing the I/O of {}", cpu_list(cpus, rows), figure(&OverloadedCpu::busy),
                         figure(&OverloadedCpu::finishing), name_list(like.front().controllers, rows)));
  }
  if (!left_out.empty())
    page.row("overloaded", fmt::format("also {}; plan --all shows each", cpu_list(left_out, rows)));
  page.row("has room", cpu_list(has_room, rows));
}

}  // namespace nvmebalance::report
