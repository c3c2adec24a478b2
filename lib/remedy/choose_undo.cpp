#include <fmt/format.h>

#include <set>

#include "fs/write_file.hpp"
#include "remedy/boot_files.hpp"
#include "remedy/reset_step.hpp"
#include "remedy/steps.hpp"

namespace nvmebalance::remedy {
namespace {

void undo_iopolicies(const Root& root, const Snapshot& snapshot, Steps& chosen) {
  const auto rules = read_boot_file(root, udev_file).value_or(std::set<std::string>{});
  chosen.intent.iopolicies.clear();
  std::set<std::string> seen;
  for (const Controller& controller : snapshot.controllers) {
    const std::string& subsystem = controller.subsystem;
    if (subsystem.empty() || !seen.insert(subsystem).second) continue;
    const auto earlier = chosen.found.iopolicies.find(subsystem);
    const bool is_recorded = earlier != chosen.found.iopolicies.end();
    const std::uint64_t inode = root.inode_of("/sys/class/nvme-subsystem/" + subsystem);
    if (is_recorded && earlier->second.written == controller.iopolicy) {
      chosen.intent.iopolicies.insert(*earlier);
      chosen.steps.emplace_back(SetIopolicy{subsystem, inode, controller.iopolicy, earlier->second.original, true});
    } else if (rules.contains(udev_line(controller.nqn, controller.iopolicy))) {
      // Our rule has set it, and a rule is only ever written in place of numa.
      chosen.steps.emplace_back(SetIopolicy{subsystem, inode, controller.iopolicy, "numa", true});
    } else if (is_recorded && earlier->second.original != controller.iopolicy) {
      chosen.notes.push_back(fmt::format("Somebody has changed the iopolicy of {} since, so it stays.", subsystem));
    }
  }
}

void undo_parameter(const Root& root, const Snapshot& snapshot, bool allow_single_path, Steps& chosen) {
  RemedyRecord& record = chosen.intent;
  std::erase_if(record.resets, [](const auto& entry) { return entry.second.stage == RemedyRecord::Stage::Chosen; });
  const bool is_set = is_parameter_set(root);
  if (snapshot.tcp_workers.unbound || !is_set) record.has_set_parameter = false;
  if (snapshot.tcp_workers.unbound) {
    if (!root.exists(modprobe_file)) return;
    chosen.notes.emplace_back("nvme_tcp was loaded with wq_unbound, so its workers stay unbound until the next boot.");
    return;
  }
  if (is_set && !record.has_set_parameter) {
    if (!record.resets.empty()) chosen.notes.emplace_back("wq_unbound was set before remedy ran, so it stays set.");
    return;
  }
  if (is_set) chosen.steps.emplace_back(SetParameter{false});
  for (const Controller& controller : snapshot.controllers) {
    const auto earlier = record.resets.find(controller.name);
    if (earlier == record.resets.end() || !controller.connection) continue;
    earlier->second.stage = RemedyRecord::Stage::Begun;
    if (!controller.is_live()) {
      chosen.notes.push_back(waits_for_reconnect(controller));
    } else if (auto step = reset_step(root, snapshot, record, controller, allow_single_path, false)) {
      chosen.steps.emplace_back(std::move(*step));
    } else {
      chosen.notes.push_back(step.error() + " Its workers are bound again only at its next connect, or the next boot.");
    }
  }
}

}  // namespace

Result<Steps> choose_undo_steps(const Root& root, const Snapshot& snapshot, bool allow_single_path) {
  const auto record = read_remedy_record(root);
  if (!record) return failure(record);
  Steps chosen{.found = *record, .intent = without_ended_resets(*record, snapshot)};
  undo_iopolicies(root, snapshot, chosen);
  // The files go before the resets, which may fail.
  for (const std::string path : {udev_file, modprobe_file}) {
    if (const auto ours = read_boot_file(root, path); !ours) {
      chosen.refusals.push_back(ours.error().message() + '.');
    } else if (root.exists(path) || root.exists(draft_of(path))) {
      chosen.steps.emplace_back(RemoveBootFile{path});
    }
  }
  undo_parameter(root, snapshot, allow_single_path, chosen);
  return chosen;
}

}  // namespace nvmebalance::remedy
