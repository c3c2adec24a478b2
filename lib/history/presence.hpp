#pragma once

#include "model/snapshot.hpp"

namespace nvmebalance {

// What a reading of the machine says of a setting. Only Absent lets us forget it.
enum class Presence { Present, Absent, Unknown };

// With an incarnation other than 0, only that very thing is present, and not a new one under its name.
[[nodiscard]] Presence presence_of(const SettingId& id, std::uint64_t incarnation, const Snapshot& snapshot);

}  // namespace nvmebalance
