#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace nvmebalance {

// Allows a burst of uses at once, and then one in each `refill`. Each use is a debt that time pays off.
class Allowance {
 public:
  Allowance(int burst, Duration refill) : refill_{refill}, most_debt_{burst * refill} {}

  // Also when it is spent, which then only keeps it so.
  void use(Time now) { paid_off_at_ = std::clamp(paid_off_at_, now, now + most_debt_) + refill_; }

  [[nodiscard]] bool is_spent(Time now) const { return paid_off_at_ - now >= most_debt_; }
  [[nodiscard]] bool is_whole(Time now) const { return paid_off_at_ <= now; }

 private:
  Duration refill_, most_debt_;
  Time paid_off_at_;
};

}  // namespace nvmebalance
