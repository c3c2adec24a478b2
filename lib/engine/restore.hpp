#pragma once

#include <optional>
#include <vector>

#include "engine/engine.hpp"

namespace nvmebalance {

struct Restoration {
  std::vector<Outcome> outcomes;   // the last for each setting
  std::vector<SettingId> yielded;  // somebody changed these after us, so they stay
  std::optional<Error> error;      // set if anything is left in the journal
};

// Hands back all that is ours, and waits a little for what cannot be written just now. `is_live` says whether devices
// can come back by themselves, which those in a directory do not.
[[nodiscard]] Restoration restore(Engine& engine, bool is_live);

}  // namespace nvmebalance
