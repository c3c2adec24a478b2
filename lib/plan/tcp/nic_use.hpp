#pragma once

#include "plan/context.hpp"

namespace nvmebalance {

enum class NicUse {
  MostlyNvme,
  MostlyOther,
  Unclear,  // too little traffic, too even a split, or not measured: no ground to steer the NIC or to give it back
};

[[nodiscard]] bool uses(const ControllerView& view, const Nic& nic);

// What a NIC carries. The ports of a bond are judged together, as nothing says which one a connection takes.
[[nodiscard]] NicUse traffic_of(const PlanContext& context, const Nic& nic);

}  // namespace nvmebalance
