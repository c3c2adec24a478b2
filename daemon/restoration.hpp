#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apply/writer.hpp"

namespace nvmebalance {

struct Restoration {
  std::vector<Outcome> outcomes;   // the last for each setting
  std::vector<SettingId> yielded;  // somebody changed these after us, so they stay
  std::optional<Error> error;      // set if anything is left in the journal
};

// Hands back all that is ours. On a live host it waits a little for what cannot be written just now.
[[nodiscard]] Restoration restore_all(const DirectoryRoot& root, Writer& writer, const Disturbances& disturbances = {});

[[nodiscard]] std::string describe_yield(const SettingId& setting);

// A daemon that will restore on exit says so in a file, for whoever cleans up if it crashes. The policy cannot tell:
// it may have been edited or broken since.
[[nodiscard]] Result<void> promise_restore(const DirectoryRoot& root, bool promised);
[[nodiscard]] bool is_restore_promised(const Root& root);

}  // namespace nvmebalance
