#include "plan/module_gain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/locality.hpp"

namespace nvmebalance {
namespace {

// The same machine with the files that the module would add.
Snapshot with_module(Snapshot snapshot, const Plan& plan) {
  for (std::size_t index = 0; index < snapshot.controllers.size(); ++index) {
    Controller& controller = snapshot.controllers[index];
    for (std::size_t position = 0; position < controller.queues.size(); ++position) {
      Queue& queue = controller.queues[position];
      const auto add = [&](SettingKind kind, const CpuSet& cpu) {
        SettingId id{kind, controller.key, queue_item(queue.id)};
        snapshot.settings[id].value = cpu.list();
        return id;
      };
      const bool is_managed = plan.controllers[index].queues[position].managed == true;
      if (queue.vector && is_managed && controller.module_knows_chip && queue.vector->effective.size() == 1) {
        queue.vector->managed_cpu = add(SettingKind::ManagedIrqCpu, queue.vector->effective);
      } else if (queue.worker && !snapshot.tcp_workers.unbound) {
        // Without the module the worker's CPU is only predicted, so a measurement comes first.
        const CpuSet& seen = plan.controllers[index].queues[position].runs_on;
        if (seen.size() == 1) queue.worker = seen.front();
        queue.worker_cpu = add(SettingKind::WorkerCpu, {*queue.worker});
      }
    }
  }
  return snapshot;
}

// "the locality of nvme0 would be 100%, not 0%", if it rises clearly.
std::optional<std::string> rise_in_locality(const std::string& name, const Locality& without, const Locality& with) {
  const auto rises = [](std::optional<double> from, std::optional<double> to) {
    return from && to && *to - *from > notable_shortfall;
  };
  const bool is_by_node = rises(without.overall, with.overall);
  if (!is_by_node && !rises(without.cache, with.cache)) return std::nullopt;
  const auto percent = [&](const Locality& one) { return 100 * (is_by_node ? one.overall : one.cache).value_or(0); };
  return fmt::format("the {}locality of {} would be {:.0f}%, not {:.0f}%", is_by_node ? "" : "cache ", name,
                     percent(with), percent(without));
}

std::vector<std::string> rises_in_locality(const Snapshot& snapshot, const Plan& without, const Plan& with) {
  std::vector<std::string> rises;
  for (std::size_t index = 0; index < snapshot.controllers.size(); ++index) {
    auto rise = rise_in_locality(snapshot.controllers[index].name, without.controllers[index].planned,
                                 with.controllers[index].planned);
    if (rise) rises.push_back(std::move(*rise));
  }
  constexpr std::size_t most_named = 2;
  if (const std::size_t all = rises.size(); all > most_named) {
    rises.resize(most_named);
    rises.push_back(fmt::format("that of {} more would rise too", all - most_named));
  }
  return rises;
}

// Whether the second plan ends some advice of the first.
bool ends_advice(AdviceId id, const Plan& without, const Plan& with) {
  return std::ranges::count(with.advice, id, &Advice::id) < std::ranges::count(without.advice, id, &Advice::id);
}

}  // namespace

std::optional<Advice> module_gain(const Snapshot& snapshot, const Activity& activity, const Policy& policy,
                                  const History& history, const Plan& plan) {
  if (!snapshot.could_load_module || plan.verdict == Verdict::Optimal) return std::nullopt;
  const Plan better = make_plan(with_module(snapshot, plan), activity, policy, history);
  const auto is_by_module = [](const SettingId& id) { return kind_of(id.kind).lever == Lever::Module; };
  if (std::ranges::none_of(better.wanted(), is_by_module)) return std::nullopt;

  std::vector<std::string> gains = rises_in_locality(snapshot, plan, better);
  const auto ends = [&](AdviceId id) { return ends_advice(id, plan, better); };
  if (gains.empty() && ends("other-cache")) gains.emplace_back("work would join its submitters' cache");
  if (ends("cpu-overloaded")) gains.emplace_back("the saturated CPUs would be relieved");
  if (ends("managed-vector-on-barred-cpu") || ends("worker-on-barred-cpu")) {
    gains.emplace_back("work would leave the CPUs that are not allowed");
  }
  if (ends("outside-unit")) gains.emplace_back("work would keep to the CPUs of the unit that submits it");
  if (gains.empty()) return std::nullopt;
  return Advice{.id = "install-module",
                .text =
                    "Our optional kernel module moves managed vectors and bound workers. To get it, install the "
                    "package nvmebalance-dkms. The tarball and the RPM have its source in /usr/src, for DKMS.",
                .effect = fmt::format("With it, {}.", fmt::join(gains, "; ")),
                .price =
                    "It taints the kernel, needs an enrolled key under Secure Boot, and may cost you your vendor's "
                    "support."};
}

Plan with_module_advice(Plan plan, const Snapshot& snapshot, const Activity& activity, const Policy& policy,
                        const History& history) {
  auto gain = module_gain(snapshot, activity, policy, history, plan);
  if (!gain) return plan;
  const auto remarks = std::ranges::find(plan.advice, Rank::Remark, &Advice::rank);
  gain->rank = remarks == plan.advice.begin() ? Rank::Remark : Rank::Alternative;
  plan.advice.insert(remarks, std::move(*gain));
  return plan;
}

}  // namespace nvmebalance
