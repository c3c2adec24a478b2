#pragma once

#include <string_view>
#include <vector>

#include "plan/plan.hpp"

namespace nvmebalance {

// Puts the advice in order, the recommendation first. Each piece gets its rank, and the usual effect and price of its
// id unless it has its own.
[[nodiscard]] std::vector<Advice> ranked(std::vector<Advice> remedies, std::vector<Advice> remarks);

// What to do, in a few words, for advice that is folded. Empty for an id that is never an alternative.
[[nodiscard]] std::string_view gist_of(AdviceId id);

}  // namespace nvmebalance
