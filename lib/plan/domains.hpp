#pragma once

#include <map>

#include "model/activity.hpp"
#include "topology/distance.hpp"

namespace nvmebalance {

// How some rates divide among the cores, clusters, L3 caches or nodes of a host.
class DomainShares {
 public:
  DomainShares(const Distances& distances, Level level, const CpuRates& rates);

  // The share of the domain that the CPU is in, from 0 to 1.
  [[nodiscard]] double around(CpuId cpu) const;
  // The mean of that over some work: the chance that a request and its part of the work fall in the same domain.
  [[nodiscard]] double around(const CpuRates& work) const;
  [[nodiscard]] double largest() const { return largest_; }

  // Whether work for these submitters belongs in a domain with the share `there` rather than in one with `here`.
  [[nodiscard]] bool is_clear_lead(double there, double here) const;

 private:
  const Distances* distances_;
  Level level_;
  std::map<DomainId, double> shares_;
  double largest_ = 0;
};

}  // namespace nvmebalance
