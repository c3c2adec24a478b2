#pragma once

#include "capture/pseudonyms.hpp"
#include "fs/memory_root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// Without secrets, and with stand-ins for identifiers. docs/captures.md has the list.
[[nodiscard]] MemoryRoot anonymise(const MemoryRoot& recording, Pseudonyms& pseudonyms);
[[nodiscard]] Activity anonymise(Activity activity, Pseudonyms& pseudonyms);

}  // namespace nvmebalance
