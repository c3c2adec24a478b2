#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/advice.hpp"

namespace nvmebalance {
namespace {

// A kernel thread that submits this much of a controller's I/O is worth naming.
constexpr double notable_submitter = 0.25;

void advise_on_policy(const Situation& situation, const Subject& subject, Counsel& counsel) {
  const std::string& name = subject.controller->label();
  if (subject.rule && subject.rule->node && subject.node.source != NodeSource::Policy) {
    counsel.remedies.push_back(
        {name, "no-such-node",
         fmt::format("Its rule names node {}, which this machine does not have.", number(*subject.rule->node))});
  }
  const CpuSet& allowed = subject.is_pcie() ? subject.allowed_for_irqs : subject.allowed;
  if (allowed.empty() && !situation.processors.online.empty()) {
    counsel.remedies.push_back(
        {name, "no-allowed-cpu",
         "Every CPU that it could use is offline, isolated, excluded or reserved, so it is left as it is. Check "
         "exclude_cpus and its rule's cpus."});
  }
}

bool has_yielded(const Situation& situation, const Wishes& wishes, const Subject& subject) {
  std::vector<std::optional<SettingId>> settings;
  for (const Queue& queue : subject.controller->queues) {
    settings.push_back(queue.io_cpu);
    if (!queue.vector || queue.cpus.empty()) continue;
    settings.push_back(wishes.is_managed(*queue.vector) == true ? queue.vector->thread : queue.vector->affinity);
  }
  for (const Disk& disk : subject.controller->disks) settings.push_back(disk.rq_affinity);
  if (subject.is_tcp()) {
    const TcpWorkers& workers = situation.snapshot.tcp_workers;
    settings.insert(settings.end(), {workers.cpus, workers.scope, workers.strict, workers.cpu_affinity_list});
  }
  return std::ranges::any_of(settings, [&](const auto& id) { return id && wishes.is_yielded(*id); });
}

void advise_on_vetoes(const Wishes& wishes, const Subject& subject, Counsel& counsel) {
  const std::string& name = subject.controller->name;
  const auto veto = std::ranges::find_if(wishes.vetoes(), [&](const auto& entry) {
    return entry.second.controller == name || (entry.second.controller.empty() && subject.is_tcp());
  });
  if (veto == wishes.vetoes().end()) return;
  const Slowdown& slowdown = veto->second.slowdown;
  const std::string harm =
      slowdown.of == Slowdown::Of::Latency
          ? fmt::format("Under the same load, its latency was {:.0f}% higher", 100 * (slowdown.ratio - 1))
          : fmt::format("It served {:.0f}% fewer requests a second", 100 * (1 - 1 / slowdown.ratio));
  counsel.remedies.push_back(
      {name, "move-undone",
       fmt::format("{} after a move, so the guard undid that. It tries again after {}, or when the load changes node. "
                   "`nvmebalance trial` measures both placements, and guard: false keeps ours.",
                   harm, to_string(veto->second.length))});
}

// A locality that stays low must never go without a word.
void advise_on_shortfall(const Situation& situation, const Subject& subject, Counsel& counsel) {
  const std::string& name = subject.controller->name;
  if (std::ranges::count(counsel.remedies, name, &Advice::controller) > 0) return;
  const CpuSet& allowed = subject.is_pcie() ? subject.allowed_for_irqs : subject.allowed;
  const auto is_shut = [&](const Node& node) {
    return node.cpus.intersects(situation.processors.online) && !node.cpus.intersects(allowed);
  };
  counsel.remedies.push_back(
      {name, "out-of-reach",
       std::ranges::any_of(situation.processors.nodes, is_shut)
           ? fmt::format(
                 "Only CPUs {} may finish its I/O, and the load is not on their node. Run it there, or allow more: see "
                 "exclude_cpus, its rule, isolcpus, and the masks {} and {}.",
                 allowed.list(), "/proc/irq/default_smp_affinity", "/sys/devices/virtual/workqueue/cpumask")
           : "Its I/O finishes on another node than it is submitted on, and nothing that may be set here would clearly "
             "help. plan --all shows where each queue's work runs, and why it stays."});
}

// Returns whether it named one.
bool advise_on_kernel_threads(const Situation& situation, const Subject& subject, NodeId home, Counsel& counsel) {
  const CpuSet near = situation.nearest(situation.processors.online - situation.processors.isolated, home);
  bool named = false;
  for (const auto& [thread, rates] : subject.activity->kernel_submitters) {
    const auto node = leader(situation.shares(rates));
    if (total(rates) < notable_submitter * subject.rate || !node || node == home || near.empty()) continue;
    Advice advice{
        subject.controller->name, "kernel-submitter",
        fmt::format("Much of its I/O is submitted on node {} by the kernel's {}, not by the application, so pinning "
                    "the application does not move it. CPUs {} are nearer.",
                    number(*node), printable(thread), near.list())};
    if (thread == "writeback") {
      advice.text += " This moves writeback there, for all disks.";
      advice.command = fmt::format("echo {} > /sys/devices/virtual/workqueue/writeback/cpumask", near.mask());
    }
    counsel.remarks.push_back(std::move(advice));
    named = true;
  }
  return named;
}

// The node to submit from: that of a handler that cannot come to the submitters, or else the device's own.
std::optional<NodeId> best_node_to_submit(const Situation& situation, const Wishes& wishes, const Subject& subject,
                                          const Locality& planned) {
  if (planned.overall.value_or(1) >= good_locality)
    return subject.node.is_trusted() ? subject.node.physical : std::nullopt;
  return leader(situation.shares(Positions{situation, wishes, When::Planned}.handlers(subject)));
}

void advise_on_submitters(const Situation& situation, const Wishes& wishes, const Subject& subject,
                          const Locality& planned, Counsel& counsel) {
  const auto home = best_node_to_submit(situation, wishes, subject, planned);
  if (!home || situation.processors.online_cpus_of(*home).empty()) return;
  if (advise_on_kernel_threads(situation, subject, *home, counsel)) return;

  const auto node = leader(situation.shares(subject.submitted), good_locality);
  if (!node || node == home || !subject.node.is_trusted() || subject.node.physical != home) return;
  counsel.remarks.push_back(
      {subject.controller->name, "remote-submitter",
       fmt::format("The load runs on node {} and the device is on node {}, so its data crosses between "
                   "them wherever the I/O finishes. That may or may not matter: measure it on CPUs {}.",
                   number(*node), number(*home), situation.processors.online_cpus_of(*home).list())});
}

}  // namespace

void advise_on_use(const Situation& situation, const Wishes& wishes, const Subject& subject, const Locality& planned,
                   Counsel& counsel) {
  if (!subject.is_ours() || !subject.controller->is_live()) return;
  advise_on_policy(situation, subject, counsel);
  advise_on_vetoes(wishes, subject, counsel);
  if (has_yielded(situation, wishes, subject)) {
    (planned.overall.value_or(1) < good_locality ? counsel.remedies : counsel.remarks)
        .push_back(
            {subject.controller->name, "yielded",
             "Somebody changed a setting of it after us, or banned a vector from irqbalance, so that is left to them. "
             "A reload takes back the first, and takeover: true both."});
  }
  const bool awaits_load = subject.is_tcp() && !subject.is_busy();  // before which no lever is tried
  if (subject.strategy == Strategy::Submitters && !awaits_load && planned.overall.value_or(1) < good_locality) {
    advise_on_shortfall(situation, subject, counsel);
  }
  if (!subject.submitted.empty()) advise_on_submitters(situation, wishes, subject, planned, counsel);
}

}  // namespace nvmebalance
