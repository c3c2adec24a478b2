#pragma once

#include <vector>

#include "plan/positions.hpp"

namespace nvmebalance {

// What only an operator can do.
struct Counsel {
  std::vector<Advice> remedies;  // placement is short of right without them
  std::vector<Advice> remarks;   // other causes that somebody with slow I/O would chase
};

// Below this, the locality that a plan leaves calls for a remedy.
constexpr double good_locality = 0.85;

void advise_on_pcie(const Situation& situation, const Wishes& wishes, const Subject& subject, const Locality& planned,
                    Counsel& counsel);
void advise_on_tcp(const Situation& situation, const Wishes& wishes, const Subject& subject, const Locality& planned,
                   Counsel& counsel);
// For any transport: the policy, other people's tuning, and who submits from where.
void advise_on_use(const Situation& situation, const Wishes& wishes, const Subject& subject, const Locality& planned,
                   Counsel& counsel);
// What shows only across several TCP controllers.
void advise_on_fabric(const Situation& situation, const Wishes& wishes, Counsel& counsel);

}  // namespace nvmebalance
