#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "plan/advice/queues.hpp"
#include "remedy/boot_files.hpp"
#include "remedy/reset_step.hpp"
#include "remedy/steps.hpp"

namespace nvmebalance::remedy {
namespace {

using Stage = RemedyRecord::Stage;
using Controllers = std::vector<const Controller*>;

class Chooser {
 public:
  Chooser(const Root& root, const Snapshot& snapshot, const Plan& plan, const Request& request,
          const RemedyRecord& record)
      : root_{root},
        snapshot_{snapshot},
        plan_{plan},
        request_{request},
        chosen_{.found = record, .intent = without_ended_resets(record, snapshot)} {}

  Steps choose() && {
    if (is_asked("unbound-workqueue")) unbind_workers();
    if (is_asked("reconnect")) reconnect();
    if (is_asked("iopolicy-numa")) spread_over_paths();
    if (request_.persist) persist();
    return std::move(chosen_);
  }

 private:
  [[nodiscard]] bool is_asked(AdviceId id) const { return request_.ids.empty() || request_.ids.contains(id); }

  [[nodiscard]] const ControllerPlan& plan_of(const Controller* controller) const {
    return plan_.controllers.at(static_cast<std::size_t>(controller - snapshot_.controllers.data()));
  }

  [[nodiscard]] Controllers those_that(const auto& holds) const {
    Controllers found;
    for (const Controller& controller : snapshot_.controllers) {
      if (plan_of(&controller).strategy != Strategy::Ignore && holds(controller)) found.push_back(&controller);
    }
    return found;
  }

  [[nodiscard]] Controllers advised(AdviceId id) const {
    return those_that([&](const Controller& controller) {
      return std::ranges::any_of(
          plan_.advice, [&](const Advice& advice) { return advice.id == id && advice.controller == controller.name; });
    });
  }

  // Where the advice is named but not given, as in a quiet hour, it is meant for the controllers that could gain.
  [[nodiscard]] Controllers meant_by(AdviceId id) const {
    if (Controllers found = advised(id); !found.empty() || !request_.ids.contains(id)) return found;
    const auto is_busy = [&](const Controller& controller) {
      return controller.connection && !plan_of(&controller).submitters.empty();
    };
    const bool is_any_busy = std::ranges::any_of(snapshot_.controllers, is_busy);
    const auto is_shared = [&](const Queue& queue) { return (queue.cpus & snapshot_.processors.online).size() > 1; };
    return those_that([&](const Controller& controller) {
      return controller.connection && (is_busy(controller) || !is_any_busy) &&
             std::ranges::any_of(controller.queues, is_shared);
    });
  }

  // All paths of a subsystem go together, since any of them may carry the I/O next. The least busy come first, so that
  // a target which refuses reconnects shows that where it costs least.
  [[nodiscard]] Controllers workers_to_unbind(bool is_set) const {
    const Controllers named = meant_by("unbound-workqueue");
    const auto& resets = chosen_.found.resets;
    Controllers all = those_that([&](const Controller& controller) {
      if (controller.finished_by() != FinishedBy::TcpWorker || !controller.connection || controller.disks.empty() ||
          controller.connection->binding == WorkerBinding::Arrival) {
        return false;
      }
      const auto earlier = resets.find(controller.name);
      if (earlier != resets.end() && (is_set || earlier->second.stage == Stage::Chosen)) return true;
      return std::ranges::any_of(named, [&](const Controller* other) {
        return other == &controller || (!controller.subsystem.empty() && other->subsystem == controller.subsystem);
      });
    });
    std::ranges::stable_sort(all, {}, [&](const Controller* controller) { return plan_of(controller).rate; });
    return all;
  }

  void explain_missing_parameter() {
    const auto has_fixed_worker = [&](const Controller& controller) {
      const ControllerPlan& plan = plan_of(&controller);
      return std::ranges::count(plan.queues, Reason::WorkerFixed, &QueuePlan::reason) > 0 &&
             std::ranges::count(plan_.advice, controller.name, &Advice::controller) > 0;
    };
    if (request_.ids.empty() && (those_that(has_fixed_worker).empty() || !advised("reconnect").empty())) return;
    chosen_.refusals.emplace_back(
        root_.exists("/sys/module/nvme_tcp")
            ? "The workers stay bound: this kernel's nvme_tcp has no wq_unbound parameter, which came with Linux 6.9."
            : "There are no workers to unbind: nvme_tcp is not loaded.");
  }

  void unbind_workers() {
    if (snapshot_.tcp_workers.unbound) {
      if (!request_.ids.empty()) chosen_.notes.emplace_back("The nvme_tcp workqueue is unbound already.");
      return;
    }
    if (!snapshot_.tcp_workers.can_be_unbound) return explain_missing_parameter();

    const bool is_set = is_parameter_set(root_);
    const Controllers wanted = workers_to_unbind(is_set);
    keeps_parameter_ = !wanted.empty() || (is_set && !chosen_.found.resets.empty());
    auto& resets = chosen_.intent.resets;
    for (auto& [name, reset] : resets) {
      // Somebody has cleared the parameter since.
      if (!is_set && reset.stage == Stage::Done) reset.stage = Stage::Begun;
    }
    std::vector<Step> steps;
    Controllers down;
    for (const Controller* controller : wanted) {
      if (!controller->is_live()) {
        down.push_back(controller);
      } else if (auto step =
                     reset_step(root_, snapshot_, chosen_.intent, *controller, request_.allow_single_path, true)) {
        resets.try_emplace(controller->name, RemedyRecord::Reset{step->inode, Stage::Chosen});
        steps.emplace_back(std::move(*step));
      } else if (request_.persist && can_persist_parameter()) {
        chosen_.notes.push_back(step.error() + " It takes the change at the next boot.");
      } else {
        chosen_.refusals.push_back(step.error() + " With --persist, the change comes with the next boot instead.");
      }
    }
    if (steps.empty() && !is_set) return;
    for (const Controller* controller : down) {
      resets[controller->name] = {root_.inode_of(controller->path), Stage::Begun};
      chosen_.notes.push_back(waits_for_reconnect(*controller));
    }
    const auto advice = std::ranges::find(plan_.advice, AdviceId{"unbound-workqueue"}, &Advice::id);
    if (!steps.empty() && advice != plan_.advice.end()) chosen_.notes.push_back(advice->effect);
    if (!is_set) chosen_.steps.emplace_back(SetParameter{true});
    chosen_.steps.insert(chosen_.steps.end(), steps.begin(), steps.end());
  }

  void reconnect() {
    const auto& list = snapshot_.tcp_workers.cpu_affinity_list;
    if (list && plan_.wanted().contains(*list)) {
      chosen_.refusals.emplace_back(
          "A reset would gain nothing until cpu_affinity_list is written. Start the service or run nvmebalance apply "
          "first.");
      return;
    }
    for (const Controller* controller : list ? meant_by("reconnect") : Controllers{}) {
      if (auto step =
              reset_step(root_, snapshot_, chosen_.intent, *controller, request_.allow_single_path, std::nullopt)) {
        chosen_.steps.emplace_back(std::move(*step));
      } else {
        chosen_.refusals.push_back(std::move(step.error()));
      }
    }
  }

  void spread_over_paths() {
    const std::string better{better_iopolicy(snapshot_)};
    for (const Controller* controller : advised("iopolicy-numa")) {
      const std::string& subsystem = controller->subsystem;
      const std::uint64_t inode = root_.inode_of("/sys/class/nvme-subsystem/" + subsystem);
      chosen_.steps.emplace_back(SetIopolicy{subsystem, inode, controller->iopolicy, better});
      udev_lines_.insert(udev_line(controller->nqn, better));
    }
    for (const Controller& controller : snapshot_.controllers) {
      const auto earlier = chosen_.found.iopolicies.find(controller.subsystem);
      if (earlier == chosen_.found.iopolicies.end() || earlier->second.written != controller.iopolicy) continue;
      udev_lines_.insert(udev_line(controller.nqn, controller.iopolicy));
    }
    if (request_.persist && request_.ids.contains("iopolicy-numa") && udev_lines_.empty()) {
      chosen_.refusals.emplace_back(
          "No iopolicy is kept for the next boot: remedy keeps only one that it has set itself, under a load that "
          "calls for it.");
    }
  }

  // A driver that is built into the kernel reads no modprobe file, and has no `initstate`.
  [[nodiscard]] bool can_persist_parameter() const {
    return !root_.is_live() || root_.exists("/sys/module/nvme_tcp/initstate");
  }

  void persist() {
    if (keeps_parameter_ && can_persist_parameter()) {
      add_to_boot_file(modprobe_file, {modprobe_line});
    } else if (keeps_parameter_) {
      chosen_.refusals.emplace_back(
          "nvme_tcp is built into this kernel, so no file can keep the parameter. Boot with nvme_tcp.wq_unbound=Y.");
    }
    add_to_boot_file(udev_file, udev_lines_);
  }

  void add_to_boot_file(const std::string& path, std::set<std::string> lines) {
    if (lines.empty()) return;
    const auto present = read_boot_file(root_, path);
    if (!present) return chosen_.refusals.push_back(present.error().message() + '.');
    lines.insert(present->begin(), present->end());
    if (lines != *present) chosen_.steps.emplace_back(WriteBootFile{path, std::move(lines)});
  }

  const Root& root_;
  const Snapshot& snapshot_;
  const Plan& plan_;
  const Request& request_;
  Steps chosen_;
  bool keeps_parameter_ = false;  // it is wanted now, or an earlier run wanted it
  std::set<std::string> udev_lines_;
};

}  // namespace

Result<Steps> choose_steps(const Root& root, const Snapshot& snapshot, const Plan& plan, const Request& request) {
  return read_remedy_record(root).map(
      [&](const RemedyRecord& record) { return Chooser{root, snapshot, plan, request, record}.choose(); });
}

}  // namespace nvmebalance::remedy
