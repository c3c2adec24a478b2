#include "history/evictions.hpp"

namespace nvmebalance {
namespace {

constexpr Duration eviction_lifetime = std::chrono::hours{1};

}  // namespace

void Evictions::note_move(const SettingId& setting, const CpuSet& from, Time now) {
  std::erase_if(evictions_, [&](const auto& entry) { return now - entry.second.latest >= eviction_lifetime; });
  Eviction& eviction = evictions_[setting];
  eviction = {.left = eviction.left | from, .latest = now};
}

const Eviction* Evictions::find(const SettingId& setting, Time now) const {
  const auto found = evictions_.find(setting);
  return found != evictions_.end() && now - found->second.latest < eviction_lifetime ? &found->second : nullptr;
}

}  // namespace nvmebalance
