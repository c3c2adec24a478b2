#include <fmt/format.h>

#include "plan/pcie/finisher.hpp"

namespace nvmebalance {
namespace {

// What stays wrong with a drive's vectors once the plan is carried out.
struct RemainingFaults {
  bool has_remote_managed = false;  // a managed vector fires on another node than its submitters
  CpuSet served_by_shared;          // the CPUs that are near a vector which several nodes submit to
  bool lacks_thread = false;
  CpuSet disallowed;  // managed vectors fire on these, though their queues have allowed CPUs too
};

RemainingFaults remaining_faults(const PlanContext& context, const DesiredState& desired, const ControllerView& view) {
  const Positions planned{context, desired, When::Planned};
  RemainingFaults left;
  for (const QueueLoad& load : view.queues) {
    if (load.is_admin() || !load.queue->vector) continue;
    const Vector& vector = *load.queue->vector;
    const bool is_managed = desired.is_managed(vector) == true;
    if (is_managed && load.cpus.intersects(view.allowed_for_irqs)) {
      const CpuSet at = vector.managed_cpu ? planned.of(vector) : vector.effective & context.processors.online;
      left.disallowed |= at - view.allowed_for_irqs;
    }

    if (!load.is_busy() || load.submitted.empty()) continue;
    const CpuRates handler = planned.handler(view, load);
    if (handler.empty()) continue;
    const NodeShares submitters = context.shares(load.submitted);
    if (overlap(submitters, context.shares(handler)) >= good_locality) continue;
    if (!leader(submitters, good_locality)) {
      left.served_by_shared |= load.cpus & context.nearest(context.processors.online, cpus_of(handler));
    } else if (is_managed && !vector.managed_cpu) {
      left.has_remote_managed = true;
      left.lacks_thread |= !vector.thread;
    }
  }
  return left;
}

void advise_on_link(const PlanContext& context, const Controller& controller, AdviceList& advice_list) {
  const auto function = context.snapshot.pci.functions.find(controller.address);
  if (function == context.snapshot.pci.functions.end()) return;
  const auto& link = function->second.link;
  const auto& best = function->second.best_link;
  if (!link || !best || (link->gigatransfers >= best->gigatransfers && link->lanes >= best->lanes)) return;
  advice_list.remarks.push_back(
      {controller.label(), "slow-link",
       fmt::format("The PCIe link runs at {} GT/s x{}, and the drive is rated for {} GT/s x{}. No "
                   "placement makes up for that: check the slot, the cable and the firmware.",
                   link->gigatransfers, link->lanes, best->gigatransfers, best->lanes)});
}

}  // namespace

void InterruptFinisher::advise(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                               const Locality& planned, AdviceList& advice_list) const {
  const Controller& controller = *view.controller;
  advise_on_link(context, controller, advice_list);
  if (!view.is_placeable()) return;
  const bool falls_short = planned.overall.value_or(1) < good_locality;
  if (controller.behind_vmd) {
    (falls_short ? advice_list.remedies : advice_list.remarks)
        .push_back(
            {controller.name, "vmd",
             "Its interrupts arrive through an Intel VMD bridge, whose vectors each serve several drives, so they "
             "are left alone. To give the drive its own, turn off VMD or its MSI remapping in the firmware."});
    return;
  }

  const RemainingFaults left = remaining_faults(context, desired, view);
  if (falls_short && left.has_remote_managed) {
    std::string text =
        "The kernel manages a vector that fires on another node than its submitters, and it cannot be moved. " +
        where_to_run({context, desired, When::Planned}, view);
    // No command, because one that is pasted unread could cost most of the drive's speed after the next boot.
    if (left.lacks_thread && !context.snapshot.fixed_irq_threads) {
      text +=
          " The boot option nvme.use_threaded_interrupts=1 gives each vector a thread, which can be moved. Its price "
          "can be large: one host has been reported to fall from 3.7M to 1.3M IOPS. So compare your own IOPS before "
          "and after, and let nvmebalance trial show what moving the threads wins back.";
    }
    advice_list.remedies.push_back({controller.name, "managed-vector-remote", std::move(text)});
  }
  if (falls_short && !left.served_by_shared.empty()) {
    advice_list.remedies.push_back(
        {controller.name, "too-few-queues",
         fmt::format("Several nodes submit to one queue, and its vector can be on only one. Run the "
                     "load on CPUs {}, or give the drive more queues: lower nvme.write_queues and "
                     "nvme.poll_queues if they are set.",
                     left.served_by_shared.list())});
  }
  if (left.disallowed.empty()) return;
  // Reserving CPUs is known not to bind managed vectors, so that alone is no fault.
  (view.allowed.covers(left.disallowed) ? advice_list.remarks : advice_list.remedies)
      .push_back({controller.name, "managed-vector-on-barred-cpu",
                  fmt::format(
                      "Vectors that the kernel manages fire on CPUs {}, which are not allowed, and cannot be moved. It "
                      "avoids CPUs only by the boot option isolcpus=managed_irq,{}, which takes Linux 5.6 or later. If "
                      "isolcpus is set already, add to its flags and CPUs; where it has no flag, write "
                      "isolcpus=domain,managed_irq.",
                      left.disallowed.list(), (context.processors.online - view.allowed_for_irqs).list())});
}

}  // namespace nvmebalance
