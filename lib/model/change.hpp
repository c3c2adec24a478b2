#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/reason.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// What a reader needs to understand a change. None of it bears on the write.
struct Explanation {
  std::string cause;                     // more exact than the reason's own words; may be empty
  std::vector<std::string> controllers;  // for a shared setting, those that it bears on
  // The locality of its controllers, before all of the plan's changes and as expected after them.
  std::optional<double> locality_before, locality_after;
  bool may_be_refused = false;  // only the write will show whether the kernel manages this vector
};

struct Change {
  SettingId setting;
  std::string controller;  // empty if it serves several, or none any more
  std::optional<std::string> path;
  std::string from, to;  // as Setting::value
  Reason reason{};
  Explanation explanation{};

  [[nodiscard]] bool is_hand_back() const { return reason == Reason::HandBack; }
  // For an Error: the setting's file, or else its device.
  [[nodiscard]] std::string where() const { return path.value_or(setting.device); }
  // Its own controller, or else those that share the setting.
  [[nodiscard]] std::vector<std::string> controllers() const {
    return controller.empty() ? explanation.controllers : std::vector{controller};
  }

  bool operator==(const Change& other) const {
    return setting == other.setting && controller == other.controller && path == other.path && from == other.from &&
           to == other.to && reason == other.reason;
  }
};

// Sorts changes into the order of writing: hand-backs by descending phase, then the rest by ascending phase.
[[nodiscard]] inline int write_order(const Change& change) {
  const auto phase = static_cast<int>(kind_of(change.setting.kind).phase);
  return change.is_hand_back() ? -1 - phase : phase;
}

// The value that brings the work back to where it was before the change. For a vector that is the CPU that it fired
// on: given its wide mask again, it would stay where we put it.
[[nodiscard]] std::string value_to_undo(const Snapshot& snapshot, const Change& change);

struct Outcome {
  enum class Status {
    Written,
    Refused,       // the kernel manages it: remembered, and no error
    Stale,         // the value or its owner is no longer as planned, so nothing was written: read the machine again
    NoFreeVector,  // that CPU is full: plan again without it
    Busy,          // it cannot be written just now: try later
    Blocked,       // the write has not returned yet
    Failed,
  };

  Change change;
  Status status{};
  std::optional<Error> error;  // for Written, only if a part of the effect is missing
};

}  // namespace nvmebalance
