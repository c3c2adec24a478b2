#include "plan/positions.hpp"

#include <utility>

#include "plan/finisher.hpp"

namespace nvmebalance {

const std::string& Positions::value(const std::optional<SettingId>& id) const {
  return when == When::Now ? desired.present(id) : desired.planned(id);
}

CpuSet Positions::cpus(const std::optional<SettingId>& id) const {
  if (!id) return {};
  return CpuSet::list_or_empty(value(id)) & context.processors.online;
}

bool Positions::is_moving(const Vector& vector) const {
  if (vector.managed == true) return false;
  const CpuSet mask = cpus(vector.affinity);
  return !mask.empty() && !vector.effective.empty() && !mask.intersects(vector.effective) &&
         desired.is_managed(vector) != true;
}

CpuSet Positions::of(const Vector& vector) const {
  if (changes(vector.managed_cpu)) return cpus(vector.managed_cpu);
  CpuSet effective = vector.effective & context.processors.online;
  if ((when == When::Now || vector.managed == true) && !effective.empty()) return effective;
  CpuSet mask = cpus(vector.affinity);
  if (mask.intersects(effective)) return std::move(mask &= effective);
  return effective.empty() || is_moving(vector) ? mask : effective;
}

CpuRates Positions::handler(const ControllerView& view, const QueueLoad& load) const {
  return view.finisher->handler(*this, view, load);
}

CpuRates Positions::handlers(const ControllerView& view) const {
  CpuRates all;
  for (const QueueLoad& load : view.queues) {
    const CpuRates one = view.is_busy() && load.rate > 0 ? handler(view, load) : CpuRates{};
    if (!one.empty()) add(all, one, load.rate / total(one));
  }
  return all;
}

bool Positions::changes(const std::optional<SettingId>& id) const { return value(id) != desired.present(id); }

}  // namespace nvmebalance
