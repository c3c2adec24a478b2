#include "remedy/reset_step.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "remedy/reset_check.hpp"

namespace nvmebalance::remedy {

bool is_parameter_set(const Root& root) { return root.trimmed_text(parameter_path) == "Y"; }

tl::expected<ResetController, std::string> reset_step(const Root& root, const Snapshot& snapshot,
                                                      const RemedyRecord& record, const Controller& controller,
                                                      bool allow_single_path, std::optional<bool> parameter) {
  const ResetRisk risk = check_reset(root, snapshot, controller);
  if (!risk.obstacle.empty())
    return tl::unexpected(fmt::format("{} is not reset: {}.", controller.name, risk.obstacle));
  if (risk.sole_disk && !allow_single_path) {
    return tl::unexpected(fmt::format(
        "{} is not reset: {} has no other live path, and a reconnect that the target refuses would lose the "
        "disk. Bring up another path, or accept that risk with --allow-single-path.",
        controller.name, *risk.sole_disk));
  }
  // The same target would most likely refuse this path too.
  if (const auto open = record.open_resets.find(controller.subsystem); open != record.open_resets.end()) {
    return tl::unexpected(
        fmt::format("{} is not reset: {} has not come back from its reset. Connect that path again first.",
                    controller.name, printable(open->second.controller)));
  }
  return ResetController{controller.name, root.inode_of(controller.path), risk.sole_disk, parameter};
}

RemedyRecord without_ended_resets(RemedyRecord record, const Snapshot& snapshot) {
  std::erase_if(record.open_resets, [&](const auto& open) {
    const auto is_back = [&](const Controller& path) {
      return path.name == open.second.controller && path.subsystem == open.first && path.state == "live";
    };
    return std::ranges::any_of(snapshot.controllers, is_back) ||
           live_paths(snapshot, open.first) >= open.second.live_paths;
  });
  return record;
}

std::string waits_for_reconnect(const Controller& controller) {
  return fmt::format("{} is {}, so it is not reset. It takes the change when it connects.", controller.name,
                     controller.state);
}

}  // namespace nvmebalance::remedy
