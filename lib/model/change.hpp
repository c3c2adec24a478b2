#pragma once

#include <optional>

#include "model/reason.hpp"
#include "model/setting.hpp"

namespace nvmebalance {

struct Change {
  SettingId setting;
  std::string controller;  // empty if it serves several, or none any more
  std::optional<std::string> path;
  std::string from, to;  // as Setting::value
  Reason reason{};

  bool operator==(const Change&) const = default;
};

struct Outcome {
  enum class Status {
    Written,
    Refused,       // the kernel manages it: remembered, and no error
    Stale,         // the value or its owner is no longer as planned, so nothing was written: read the machine again
    NoFreeVector,  // that CPU is full: plan again without it
    Busy,          // the kernel asks us to try later
    Blocked,       // the write has not returned yet
    Failed,
  };

  Change change;
  Status status{};
  std::optional<Error> error;  // for all but Written
};

}  // namespace nvmebalance
