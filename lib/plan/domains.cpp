#include "plan/domains.hpp"

#include <algorithm>

#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

// A split of two to one reaches this, with room for noise. One of three to two does not.
constexpr double clear_ratio = 1.75;

// The scheduler moves threads inside an L3 all the time, so a narrower domain must hold more of the load to count.
double least_leading_share(Level level) {
  switch (level) {
    case Level::Core: return 0.9;
    case Level::Cluster: return 0.75;
    case Level::Cache:
    case Level::Node: break;
  }
  return 0.4;
}

}  // namespace

DomainShares::DomainShares(const Distances& distances, Level level, const CpuRates& rates)
    : distances_{&distances}, level_{level} {
  double sum = 0;
  for (const auto& [cpu, rate] : rates) {
    if (rate <= 0) continue;
    shares_[distances.domain_of(level, cpu)] += rate;
    sum += rate;
  }
  for (auto& [domain, share] : shares_) largest_ = std::max(largest_, share /= sum);
}

double DomainShares::around(CpuId cpu) const {
  const auto found = shares_.find(distances_->domain_of(level_, cpu));
  return found == shares_.end() ? 0 : found->second;
}

double DomainShares::around(const CpuRates& work) const {
  WeightedMean mean;
  for (const auto& [cpu, rate] : work) mean.add(around(cpu), rate);
  return std::min(mean.value().value_or(0), 1.0);
}

bool DomainShares::is_clear_lead(double there, double here) const {
  return there >= least_leading_share(level_) && there >= clear_ratio * here;
}

}  // namespace nvmebalance
