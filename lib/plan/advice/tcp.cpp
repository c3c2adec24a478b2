#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/advice/queues.hpp"
#include "plan/advice/reset_risk.hpp"
#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/tcp/finisher.hpp"
#include "plan/tcp/nic_use.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {
namespace {

std::string price_of_reset(const ResetRisk& risk) {
  if (risk.sole_disk) {
    return fmt::format(
        "This is the last path of {}, so remedy resets it only with --allow-single-path: I/O stalls meanwhile, and if "
        "the target refuses the reconnect, the disk is lost. If it uses authentication, only --persist is left.",
        printable(*risk.sole_disk));
  }
  return "One path at a time is reset, while the others carry the I/O. Passthrough commands in flight can fail.";
}

// The cures for a controller whose workers stay on another node than its load.
class WorkerAdviser {
 public:
  WorkerAdviser(const Positions& planned, const ControllerView& view, double local, AdviceList& advice_list)
      : planned_{planned},
        context_{planned.context},
        view_{view},
        controller_{*view.controller},
        local_{local},
        advice_list_{advice_list} {}

  void advise() {
    const TcpWorkers& workers = context_.snapshot.tcp_workers;
    const auto can_move = [&](const Queue& queue) { return worker_lever(context_.policy, queue).has_value(); };
    if (view_.worker_follows_arrival || std::ranges::any_of(controller_.queues, can_move)) {
      if (leader(context_.shares(view_.submitted), good_locality)) return;
      return more_queues("Several nodes submit to one queue, and its worker can be on only one.", true);
    }
    if (workers.cpu_affinity_list && planned_.desired.is_claimed(*workers.cpu_affinity_list)) return reconnect();

    more_queues("The kernel binds its nvme_tcp worker to one CPU, on another node than the load.", false);
    if (std::ranges::any_of(controller_.queues, [](const Queue& queue) { return queue.io_cpu.has_value(); })) {
      give({.id = "allow-io-cpu",
            .text = "Its nvme_tcp worker is on another node than the load. This kernel can move it, but never takes "
                    "that choice back. To let us, set irreversible: true in the policy."});
    } else if (workers.can_be_unbound) {
      unbind();
    }
  }

 private:
  void give(Advice advice) {
    advice.controller = controller_.name;
    advice_list_.remedies.push_back(std::move(advice));
  }

  void reconnect() {
    const ResetRisk risk = reset_risk(context_.snapshot, controller_);
    Advice advice{.id = "reconnect", .text = "The worker takes its CPU from cpu_affinity_list only when it connects."};
    if (risk.obstacle.empty()) {
      advice.command = "nvmebalance remedy reconnect";
      advice.price = price_of_reset(risk);
    } else {
      advice.price = fmt::format("That must wait for its next connect. A reset is not safe: {}.", risk.obstacle);
    }
    give(std::move(advice));
  }

  // A queue's worker is on one node at a time, so the best that it can do is the node that submits most.
  [[nodiscard]] double best_local_share() const {
    WeightedMean mean;
    for (const QueueLoad& load : view_.queues) {
      const NodeShares shares = context_.shares(load.submitted);
      if (const auto node = leader(shares)) mean.add(shares.at(*node), load.rate);
    }
    return mean.value().value_or(0);
  }

  [[nodiscard]] bool is_nic_left_alone() const {
    const auto is_shared = [&](const auto& nic) {
      return uses(view_, nic.second) && traffic_of(context_, nic.second) == NicUse::MostlyOther;
    };
    return context_.policy.network == NetworkUse::Off ||
           (context_.policy.network == NetworkUse::Auto && std::ranges::any_of(context_.snapshot.nics, is_shared));
  }

  void unbind() {
    const double best = best_local_share();
    if (view_.strategy == Strategy::Submitters && best - local_ <= notable_shortfall) return;
    const ResetRisk risk = reset_risk(context_.snapshot, controller_);
    Advice advice{
        .id = "unbound-workqueue",
        .text =
            "The kernel binds its nvme_tcp worker to one CPU, on another node than the load. With the "
            "parameter wq_unbound, the service can keep it beside the load, however few the queues.",
        .effect = fmt::format("About {:.0f}% of the worker's runs are then on the submitter's node, not {:.0f}%.",
                              100 * best, 100 * local_)};
    if (view_.strategy != Strategy::Submitters)
      advice.effect = "The worker then runs where the policy's strategy says.";
    if (risk.obstacle.empty()) {
      advice.command = "nvmebalance remedy unbound-workqueue";
      advice.price = price_of_reset(risk);
      if (is_nic_left_alone())
        advice.effect += " That takes network: always in the policy, as its NIC must be steered.";
    } else {
      advice.command = "nvmebalance remedy --persist unbound-workqueue";
      advice.price = fmt::format("It waits for the next boot. A reset is not safe: {}.", risk.obstacle);
    }
    if (context_.policy.mode == Mode::Observe) advice.effect += " That takes mode: enforce in the policy.";
    advice.price += " Each command is then sent by the worker, which adds a little latency at low queue depth.";
    give(std::move(advice));
  }

  // There is no command: a controller gains queues only with a new connection, which its users would not survive.
  void more_queues(std::string_view problem, bool worker_can_move) {
    const std::size_t queues = queues_in_a_set(controller_);
    const auto needed = fewest_local_queues(context_.snapshot, worker_can_move);
    const auto cap = controller_.connection->queues_granted;
    const auto run_beside = [&] { return where_to_run(planned_, view_); };
    if (cap && *cap < needed.value_or(queues + 1)) {
      return give({.id = "target-caps-queues",
                   .text = fmt::format("{} The target grants no more I/O queues than {}{}. {}", problem, *cap,
                                       needed ? fmt::format(", and it would take {}", *needed) : "", run_beside())});
    }
    if (!needed || *needed <= queues) {
      return give({.id = "worker-remote",
                   .text = fmt::format(
                       "{} More queues would not help{}. {}", problem,
                       needed ? "" : ", as this kernel picks a worker's CPU without regard to who uses its queue",
                       run_beside())});
    }
    const std::string grant =
        cap ? fmt::format("The target grants up to {}.", *cap)
            : fmt::format(
                  "The target may grant no more: nvmebalance probe {} asks it, and a target that does not "
                  "answer gets the controller reset.",
                  printable(controller_.name));
    give({.id = "too-few-queues",
          .text = fmt::format(
              "{} It takes {} I/O queues, not {}, for each to keep to one node. For the next connect, {}. {}", problem,
              *needed, queues, how_to_ask_for_queues(context_.snapshot.tcp_workers.connector, *needed), grant),
          .effect = "From the next connect, the worker is on the submitter's node.",
          .price =
              "Each queue takes a socket here, and memory on the target, which many volumes and hosts can exhaust."});
  }

  const Positions& planned_;
  const PlanContext& context_;
  const ControllerView& view_;
  const Controller& controller_;
  double local_;  // the share of its workers' runs that the plan leaves on the submitter's node
  AdviceList& advice_list_;
};

std::string_view why_worker_is_barred(const PlanContext& context, const ControllerView& view) {
  if (context.snapshot.tcp_workers.unbound) return "all NVMe-TCP controllers share one mask. Give them the same CPUs";
  if (view.worker_follows_arrival) return "it runs where replies arrive. Keep the NIC's interrupts off those CPUs";
  return context.snapshot.tcp_workers.can_be_unbound
             ? "the kernel binds it there. nvmebalance remedy unbound-workqueue lets it follow the load"
             : "the kernel binds it there. Only our optional kernel module can move it";
}

// Which CPU a reply arrives on is a matter of its flow's hash, so only a measured receive path is judged.
void advise_on_barred_receivers(const Positions& planned, const ControllerView& view, AdviceList& advice_list) {
  const CpuSet usable = planned.context.usable_cpus();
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
    WorkerAdviser{positions, view, *local, advice_list}.advise();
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
                              why_worker_is_barred(context, view))});
}

}  // namespace nvmebalance
