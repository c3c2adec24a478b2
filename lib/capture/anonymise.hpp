#pragma once

#include "capture/pseudonyms.hpp"
#include "fs/memory_root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// Returns a copy without secrets, and with stand-ins for identifiers. docs/captures.md lists what is replaced.
[[nodiscard]] MemoryRoot anonymise(const MemoryRoot& recording, Pseudonyms& pseudonyms);
[[nodiscard]] Activity anonymise(Activity activity, Pseudonyms& pseudonyms);

}  // namespace nvmebalance
