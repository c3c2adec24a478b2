#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/tcp/finisher.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {
namespace {

class WorkerAdviser {
 public:
  WorkerAdviser(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                AdviceList& advice_list)
      : context_{context}, desired_{desired}, view_{view}, controller_{*view.controller}, advice_list_{advice_list} {
    const Positions planned{context, desired, When::Planned};
    for (const QueueLoad& load : view.queues) {
      if (load.is_admin()) continue;
      ++queues_;
      const CpuSet worker = cpus_of(planned.handler(view, load));
      if (load.is_busy()) workers_ |= worker;
      beside_worker_ |= load.cpus & context.nearest(context.processors.online, worker);
    }
  }

  void advise() {
    const TcpWorkers& workers = context_.snapshot.tcp_workers;
    const bool has_io_cpu =
        std::ranges::any_of(controller_.queues, [](const Queue& queue) { return queue.io_cpu.has_value(); });
    const auto can_move = [&](const Queue& queue) { return worker_lever(context_.policy, queue).has_value(); };
    if (view_.worker_follows_arrival || std::ranges::any_of(controller_.queues, can_move)) {
      if (!leader(context_.shares(view_.submitted), good_locality)) {
        const auto most = leader(context_.shares(view_.submitted));
        beside_worker_ = most ? context_.nearest(view_.allowed, *most) : CpuSet{};
        more_queues("Several nodes submit to one queue, and its worker can be on only one.");
      }
      return;
    }
    if (workers.cpu_affinity_list && desired_.is_claimed(*workers.cpu_affinity_list)) {
      return give("reconnect",
                  "The worker takes its CPU from cpu_affinity_list only when it connects. This stalls I/O briefly.",
                  "nvme reset " + shell_word("/dev/" + controller_.name));
    }

    const std::string problem = fmt::format("The worker is remote: the kernel binds it to CPU{} {}.",
                                            workers_.size() > 1 ? "s" : "", workers_.list());
    more_queues(problem);
    if (has_io_cpu) {
      give("allow-io-cpu",
           "This kernel can move a queue's worker, but never takes that choice back. To let us, set irreversible: "
           "true.");
    } else if (workers.can_be_unbound) {
      give("unbound-workqueue",
           "With an unbound workqueue the worker can follow the load, however few the queues. That costs the inline "
           "send, a little latency at low queue depth, for all NVMe-TCP controllers. It takes effect at the next boot.",
           "echo 'options nvme_tcp wq_unbound=Y' > /etc/modprobe.d/nvme-tcp-unbound.conf");
    }
  }

 private:
  void give(AdviceId id, std::string text, std::optional<std::string> command = {}) {
    advice_list_.remedies.push_back({controller_.name, id, std::move(text), std::move(command)});
  }

  void more_queues(const std::string& problem) {
    const Connection& connection = *controller_.connection;
    const std::size_t cpus = context_.processors.online.size();
    const std::string run_beside = beside_worker_.empty() || beside_worker_ == context_.processors.online
                                       ? "run the application on one node"
                                       : fmt::format("run the application on CPUs {}", beside_worker_.list());
    const auto cap = connection.queues_granted;
    if (queues_ >= cpus)
      return give("worker-remote", fmt::format("{} More queues would not help, so {}.", problem, run_beside));
    if (cap && *cap <= queues_) {
      return give("target-caps-queues", fmt::format("{} The target says that it grants no more I/O queues than {}, so "
                                                    "{}. Or raise its limit, and connect without --nr-io-queues.",
                                                    problem, *cap, run_beside));
    }
    const std::string caveat =
        !cap ? fmt::format(
                   "The target may grant no more, and then {}. nvmebalance probe {} asks it, and a target that "
                   "does not answer gets the controller reset.",
                   run_beside, controller_.name)
             : fmt::format("The target grants up to {}{}.", *cap, *cap < cpus ? ", so also " + run_beside : "");
    // No command: a controller cannot gain queues without a disconnect, which takes its disks from under their users.
    give("too-few-queues",
         fmt::format("{0} With one I/O queue for each CPU, {1} instead of {2}, it runs on the submitter's own. Ask for "
                     "them where this host's connections are set up (--nr-io-queues={1}); they come with the next "
                     "connect, and take a socket each. {3}",
                     problem, cpus, queues_, caveat));
  }

  const PlanContext& context_;
  const DesiredState& desired_;
  const ControllerView& view_;
  const Controller& controller_;
  AdviceList& advice_list_;
  std::size_t queues_ = 0;
  CpuSet workers_;        // of the busy queues
  CpuSet beside_worker_;  // the CPUs whose own queue has its worker on their node
};

// Which CPU a reply arrives on is a matter of its flow's hash, so only a measured receive path is judged.
void advise_on_barred_receivers(const Positions& planned, const ControllerView& view, AdviceList& advice_list) {
  const PlanContext& context = planned.context;
  const CpuSet usable = context.processors.online - context.processors.isolated - context.policy.exclude_cpus;
  CpuSet barred;
  double intruding = 0;  // requests a second
  for (const QueueLoad& load : view.queues) {
    // What only barred CPUs submit is their own affair.
    if (!load.is_busy() || load.received.empty() || !main_cpus(load.submitted).intersects(usable)) continue;
    const CpuRates receiver = receive_position(planned, view, load);
    // A worker on a barred CPU has advice of its own.
    const CpuSet excused = usable | main_cpus(planned.handler(view, load));
    const double share = share_outside(receiver, excused);
    if (share <= notable_shortfall) continue;
    intruding += load.rate * share;
    barred |= cpus_of(receiver) - excused;
  }
  if (intruding < least_busy_rate) return;
  advice_list.remedies.push_back(
      {view.controller->name, "receive-on-barred-cpu",
       fmt::format("Its receive path runs on isolated or excluded CPU{} {}. Keep the NIC's interrupts and its RPS "
                   "masks on other CPUs.",
                   barred.size() > 1 ? "s" : "", barred.list())});
}

}  // namespace

void WorkerFinisher::advise(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                            const Locality& planned, AdviceList& advice_list) const {
  if (!view.is_placeable() || !view.controller->connection || !view.is_busy()) return;
  const Positions positions{context, desired, When::Planned};
  const auto local = planned.parts.at(Part::Worker);
  if (view.strategy == Strategy::Submitters ? local.value_or(1) < good_locality
                                            : local && has_remote_worker(positions, view)) {
    WorkerAdviser{context, desired, view, advice_list}.advise();
  }
  advise_on_barred_receivers(positions, view, advice_list);

  CpuSet disallowed;
  double intruding = 0;  // requests a second
  for (const QueueLoad& load : view.queues) {
    if (!load.is_busy()) continue;
    const CpuRates worker = positions.handler(view, load);
    disallowed |= cpus_of(worker) - view.allowed;
    // A queue that only such CPUs submit to is their own affair, as long as its worker stays on them.
    const bool is_theirs = !load.cpus.intersects(view.allowed);
    intruding += load.rate * share_outside(worker, is_theirs ? view.allowed | load.cpus : view.allowed);
  }
  if (disallowed.empty()) return;
  (intruding >= least_busy_rate ? advice_list.remedies : advice_list.remarks)
      .push_back({view.controller->name, "worker-on-barred-cpu",
                  fmt::format("Its worker runs on CPUs {}, which are not allowed for it: {}.", disallowed.list(),
                              context.snapshot.tcp_workers.unbound ? "all NVMe-TCP controllers share one mask"
                                                                   : "the kernel binds it there")});
}

}  // namespace nvmebalance
