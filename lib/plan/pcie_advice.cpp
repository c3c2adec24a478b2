#include <fmt/core.h>

#include "plan/advice.hpp"

namespace nvmebalance {
namespace {

// What stays wrong with a drive's vectors once the plan is carried out.
struct Leftovers {
  CpuSet served_by_managed;  // the CPUs that a managed vector with remote submitters is near to
  CpuSet served_by_shared;   // the same for one that could move, but that several nodes submit to
  bool lacks_thread = false;
  CpuSet barred;  // CPUs that are not allowed, on which managed vectors fire though their queues have others
};

Leftovers leftovers_of(const Situation& situation, const Wishes& wishes, const Subject& subject) {
  const Positions planned{situation, wishes, When::Planned};
  Leftovers left;
  for (const QueueLoad& load : subject.queues) {
    if (load.is_admin() || !load.queue->vector) continue;
    const Vector& vector = *load.queue->vector;
    const bool is_managed = wishes.is_managed(vector) == true;
    if (is_managed && load.cpus.intersects(subject.allowed_for_irqs)) {
      left.barred |= (vector.effective & situation.processors.online) - subject.allowed_for_irqs;
    }

    if (!load.is_busy() || load.submitted.empty()) continue;
    const CpuRates handler = planned.handler(subject, load);
    if (handler.empty()) continue;
    const NodeShares submitters = situation.shares(load.submitted);
    if (overlap(submitters, situation.shares(handler)) >= good_locality) continue;
    const CpuSet near = situation.nearest(situation.processors.online, cpus_of(handler));
    const CpuSet better = load.cpus & near;
    if (!leader(submitters, good_locality)) {
      left.served_by_shared |= better;
    } else if (is_managed) {
      left.served_by_managed |= better;
      left.lacks_thread |= !vector.thread;
    }
  }
  return left;
}

void advise_on_link(const Situation& situation, const Controller& controller, Counsel& counsel) {
  const auto function = situation.snapshot.pci.functions.find(controller.address);
  if (function == situation.snapshot.pci.functions.end()) return;
  const auto& link = function->second.link;
  const auto& best = function->second.best_link;
  if (!link || !best || (link->gigatransfers >= best->gigatransfers && link->lanes >= best->lanes)) return;
  counsel.remarks.push_back(
      {controller.label(), "slow-link",
       fmt::format("The PCIe link runs at {} GT/s x{}, and the drive is rated for {} GT/s x{}. No "
                   "placement makes up for that: check the slot, the cable and the firmware.",
                   link->gigatransfers, link->lanes, best->gigatransfers, best->lanes)});
}

}  // namespace

void advise_on_pcie(const Situation& situation, const Wishes& wishes, const Subject& subject, const Locality& planned,
                    Counsel& counsel) {
  const Controller& controller = *subject.controller;
  advise_on_link(situation, controller, counsel);
  if (!subject.is_placeable()) return;
  const bool falls_short = planned.overall.value_or(1) < good_locality;
  if (controller.behind_vmd) {
    (falls_short ? counsel.remedies : counsel.remarks)
        .push_back(
            {controller.name, "vmd",
             "Its interrupts arrive through an Intel VMD bridge, whose vectors each serve several drives, so they "
             "are left alone. To give the drive its own, turn off VMD or its MSI remapping in the firmware."});
    return;
  }

  const Leftovers left = leftovers_of(situation, wishes, subject);
  if (falls_short && !left.served_by_managed.empty()) {
    Advice advice{
        controller.name, "managed-vector-remote",
        fmt::format("The kernel manages a vector that fires on another node than its submitters, and it cannot "
                    "be moved. Run the load on CPUs {}.",
                    left.served_by_managed.list())};
    if (left.lacks_thread) {
      advice.text +=
          " Or give each vector a thread, which can be moved, at the cost of a wake-up for each interrupt: run "
          "this, rebuild the initramfs and reboot.";
      advice.command = "echo 'options nvme use_threaded_interrupts=1' > /etc/modprobe.d/nvme-threaded.conf";
    }
    counsel.remedies.push_back(std::move(advice));
  }
  if (falls_short && !left.served_by_shared.empty()) {
    counsel.remedies.push_back(
        {controller.name, "too-few-queues",
         fmt::format("Several nodes submit to one queue, and its vector can be on only one. Run the "
                     "load on CPUs {}, or give the drive more queues: lower nvme.write_queues and "
                     "nvme.poll_queues if they are set.",
                     left.served_by_shared.list())});
  }
  if (left.barred.empty()) return;
  // Reserving CPUs is known not to bind managed vectors, so that alone is no fault.
  (subject.allowed.covers(left.barred) ? counsel.remarks : counsel.remedies)
      .push_back(
          {controller.name, "managed-vector-on-barred-cpu",
           fmt::format(
               "Vectors that the kernel manages fire on CPUs {}, which are not allowed, and cannot be moved. It "
               "avoids CPUs only by the boot option isolcpus=managed_irq,{}. If isolcpus is set already, add to its "
               "flags and CPUs; where it has no flag, write isolcpus=domain,managed_irq.",
               left.barred.list(), (situation.processors.online - subject.allowed_for_irqs).list())});
}

}  // namespace nvmebalance
