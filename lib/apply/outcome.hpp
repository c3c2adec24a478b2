#pragma once

#include <optional>

#include "plan/plan.hpp"

namespace nvmebalance {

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
