#include "plan/tcp/flows.hpp"

#include <utility>

#include "base/text.hpp"

namespace nvmebalance {

std::vector<NicFlow> flows_on(const PlanContext& context, const Nic& nic) {
  const NicSteering& steering = nic.steering;
  const bool is_table_new = steering.slots && context.history.pacing.is_just_written(*steering.slots, context.now);
  std::vector<NicFlow> flows;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    for (const QueueLoad& load : view.queues) {
      if (load.flow == nullptr || load.flow->port != nic.name) continue;
      SettingId rule{SettingKind::NtupleRule, nic.name, view.controller->connection->flow_name(*load.socket)};
      NicFlow& flow = flows.emplace_back(NicFlow{.view = &view, .load = &load});
      flow.is_under_wide_rule = steering.under_wide_rule.contains(rule.item);
      if (steering.rules.contains(rule)) flow.rule = std::move(rule);
      if (!load.flow->hash || steering.table.slots.empty() || flow.is_under_wide_rule) continue;
      // Some NICs report another hash than the one that they use, and some follow the transmit queue instead. So the
      // table must explain what was seen, unless the sample may be older than our own write.
      const std::size_t slot = steering.table.slot_of(*load.flow->hash);
      const bool may_be_older = is_table_new || (view.activity != nullptr && view.activity->is_between_bursts);
      if (may_be_older || steering.table.slots[slot] == load.flow->receive_queue) flow.slot = slot;
    }
  }
  return flows;
}

ReceiveMap::ReceiveMap(const Positions& positions, const Nic& nic)
    : positions_{positions}, table_{nic.steering.table}, cpus_(nic.receive_queues.size()) {
  if (positions.changes(nic.steering.slots)) {
    table_ = RssTable::parse(positions.value(nic.steering.slots), table_.slots.size(), cpus_.size()).value_or(table_);
  }
  for (const NicVector& entry : nic.vectors) {
    if (entry.receive_queue && *entry.receive_queue < cpus_.size()) {
      cpus_[*entry.receive_queue] = positions.of(entry.vector);
    }
  }
}

unsigned ReceiveMap::queue_of(const NicFlow& flow) const {
  const TcpFlow& seen = *flow.load->flow;
  if (flow.is_under_wide_rule) return seen.receive_queue;
  if (const auto ruled = parse_number<unsigned>(positions_.value(flow.rule))) return *ruled;
  const bool is_by_table = flow.slot || (positions_.changes(flow.rule) && seen.hash && !table_.slots.empty());
  return is_by_table ? table_.slots[table_.slot_of(*seen.hash)] : seen.receive_queue;
}

CpuSet ReceiveMap::cpus_of(const NicFlow& flow) const {
  const unsigned queue = queue_of(flow);
  return queue < cpus_.size() ? cpus_[queue] : CpuSet{};
}

void expect_arrivals(const PlanContext& context, DesiredState& desired, const Nic& nic) {
  const std::vector<NicFlow> flows = flows_on(context, nic);
  if (flows.empty()) return;
  const ReceiveMap now{{context, desired, When::Now}, nic};
  const ReceiveMap planned{{context, desired, When::Planned}, nic};
  for (const NicFlow& flow : flows) {
    if (CpuSet cpus = planned.cpus_of(flow); cpus != now.cpus_of(flow)) {
      desired.expect_arrival(*flow.load, std::move(cpus));
    }
  }
}

}  // namespace nvmebalance
