#pragma once

#include <optional>
#include <string>

#include "model/snapshot.hpp"

namespace nvmebalance {

// What a reset of a TCP controller would put at stake. If the target refuses the reconnect, the kernel deletes the
// controller, and with it every disk that has no other path.
struct ResetRisk {
  std::optional<std::string> sole_disk;  // all that have no other live and usable native path, joined by "and"
  std::string obstacle;                  // why no flag can allow the reset, as a clause; empty if nothing forbids it
};

// The snapshot holds no secrets, so this does not know whether the connection is authenticated.
[[nodiscard]] ResetRisk reset_risk(const Snapshot& snapshot, const Controller& controller);

}  // namespace nvmebalance
