#include "remedy/reset_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace nvmebalance::remedy {
namespace {

// A secret that cannot be read counts as one that is set.
bool has_secret(const Root& root, const std::string& path) {
  const auto secret = root.read(path);
  return secret ? trim(*secret) != "none" : !is_missing(secret);
}

}  // namespace

ResetRisk check_reset(const Root& root, const Snapshot& snapshot, const Controller& controller) {
  ResetRisk risk = reset_risk(snapshot, controller);
  if (root.is_live() && snapshot.in_other_network_namespace) {
    risk.obstacle =
        "remedy runs in another network namespace than the host's, so it cannot tell whose connection this is";
  }
  if (!risk.obstacle.empty() || !risk.sole_disk) return risk;
  if (has_secret(root, controller.path + "/dhchap_secret") ||
      has_secret(root, controller.path + "/dhchap_ctrl_secret")) {
    risk.obstacle = fmt::format("it is the last path of {} and uses authentication, whose secret may have changed",
                                *risk.sole_disk);
  }
  return risk;
}

unsigned live_paths(const Snapshot& snapshot, const std::string& subsystem) {
  return static_cast<unsigned>(std::ranges::count_if(snapshot.controllers, [&](const Controller& controller) {
    return controller.subsystem == subsystem && controller.state == "live";
  }));
}

void refresh_other_paths(const Root& root, const Controller& controller, Snapshot& snapshot) {
  for (Controller& other : snapshot.controllers) {
    if (other.subsystem != controller.subsystem || other.name == controller.name) continue;
    for (Disk& disk : other.disks) {
      // A target without ANA has no such file.
      const auto state = root.read(disk.path + "/ana_state");
      disk.is_usable = state ? trim(*state) == "optimized" || trim(*state) == "non-optimized"
                             : is_missing(state) && root.exists(disk.path);
    }
    other.state = root.trimmed_text(other.path + "/state", "gone");
  }
}

}  // namespace nvmebalance::remedy
