#include "history/widenings.hpp"

#include <algorithm>

namespace nvmebalance {
namespace {

// Narrowing and widening are two changes, so even the first wait keeps a unit to one change a minute.
constexpr Duration first_wait = std::chrono::minutes{2};
constexpr Duration longest_wait = std::chrono::minutes{32};

}  // namespace

void Widenings::note(const std::string& unit, Time now) {
  std::erase_if(waits_, [&](const auto& entry) { return now - entry.second.until > longest_wait; });
  Wait& wait = waits_[unit];
  wait.length = std::clamp(2 * wait.length, first_wait, longest_wait);
  wait.until = now + wait.length;
}

bool Widenings::is_waiting(const std::string& unit, Time now) const {
  const auto wait = waits_.find(unit);
  return wait != waits_.end() && now < wait->second.until;
}

}  // namespace nvmebalance
