#include "observe/unit_meters.hpp"

#include <cstdint>
#include <utility>

namespace nvmebalance {
namespace {

double seconds_in(std::string_view microseconds) {
  return static_cast<double>(parse_number<std::uint64_t>(microseconds).value_or(0)) / 1e6;
}

}  // namespace

void UnitMeters::watch(const Snapshot& snapshot, Time now) {
  auto known = std::exchange(units_, {});
  for (const auto& [name, unit] : snapshot.applications.units) {
    if (!unit.is_running()) continue;
    Meters& meters = units_[name] = std::move(known[name]);
    meters.group = unit.group;
    if (!meters.used.started()) std::ignore = advance(meters, now);
  }
}

void UnitMeters::sample(Time now, Activity& activity) {
  for (auto& [name, meters] : units_) {
    if (const auto demand = advance(meters, now)) activity.units[name].demand = demand;
  }
}

std::optional<CpuDemand> UnitMeters::advance(Meters& meters, Time now) const {
  const std::string stat = root_->read(meters.group + "/cpu.stat").value_or("");
  // "some avg10=0.00 avg60=0.00 avg300=0.00 total=1234". Some distributions boot with these statistics off.
  const std::string pressure = root_->read(meters.group + "/cpu.pressure").value_or("");
  const std::string_view some = field_after(pressure, "some").value_or("");
  const auto used = meters.used.advance(seconds_in(field_after(stat, "usage_usec").value_or("")), now);
  const auto waited = meters.waited.advance(seconds_in(some.substr(some.rfind('=') + 1)), now);
  if (!used || !waited) return std::nullopt;
  return CpuDemand{.cpus = *used, .waiting = *waited};
}

}  // namespace nvmebalance
