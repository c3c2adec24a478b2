#include "policy/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

using MatchKey = std::optional<std::string> Rule::Match::*;

constexpr auto named_match_keys = std::to_array<std::pair<std::string_view, MatchKey>>({
    {"name", &Rule::Match::name},
    {"transport", &Rule::Match::transport},
    {"address", &Rule::Match::address},
    {"serial", &Rule::Match::serial},
    {"model", &Rule::Match::model},
    {"nqn", &Rule::Match::nqn},
    {"path", &Rule::Match::path},
});

bool fits_any(const Rule::Match& match, const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.controllers,
                             [&](const Controller& controller) { return match.fits(controller, snapshot.volumes); });
}

std::string why_nothing_fits(const Rule::Match& match, const Snapshot& snapshot) {
  for (const auto& [name, key] : named_match_keys) {
    Rule::Match alone;
    alone.*key = match.*key;
    if (!(alone.*key) || fits_any(alone, snapshot)) continue;
    const std::string& value = *(alone.*key);
    if (key == &Rule::Match::path) return fmt::format("no NVMe controller is behind the path {} now", quote(value));
    const std::string device = value.starts_with("/dev/") ? value : "/dev/" + value;
    if (key == &Rule::Match::name && fits_any({.path = device}, snapshot)) {
      return fmt::format("{} is no controller's name; to match by a device, write path: {}", quote(value),
                         printable(device));
    }
    return fmt::format("no controller has the {} {}", name, quote(value));
  }
  return "no controller fits all of its match";
}

std::optional<std::string> missing_cpus(std::string_view key, const CpuSet& named, const Processors& processors) {
  const CpuSet missing = named - processors.online;
  if (missing.empty() || processors.online.empty()) return std::nullopt;
  return fmt::format("{} names {}, which this host does not have online; it has {}", key, missing.list(),
                     processors.online.list());
}

}  // namespace

std::vector<Error> policy_warnings(const Policy& policy, const Snapshot& snapshot) {
  std::vector<Error> warnings;
  if (auto missing = missing_cpus("exclude_cpus", policy.exclude_cpus, snapshot.processors)) {
    warnings.push_back({"the policy", std::move(*missing)});
  }
  std::vector<bool> is_used(policy.rules.size());
  for (const Controller& controller : snapshot.controllers) {
    const Rule* rule = policy.rule_for(controller, snapshot.volumes);
    if (rule != nullptr) is_used[static_cast<std::size_t>(rule - policy.rules.data())] = true;
  }
  for (std::size_t index = 0; index < policy.rules.size(); ++index) {
    const Rule& rule = policy.rules[index];
    const std::string where = fmt::format("rule {} of the policy", index + 1);
    if (!is_used[index]) {
      warnings.push_back({where, fits_any(rule.match, snapshot) ? "an earlier rule takes every controller that it fits"
                                                                : why_nothing_fits(rule.match, snapshot)});
    }
    if (auto missing = missing_cpus("cpus", rule.cpus.value_or(CpuSet{}), snapshot.processors)) {
      warnings.push_back({where, std::move(*missing)});
    }
  }
  return warnings;
}

}  // namespace nvmebalance
