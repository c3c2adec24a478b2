#pragma once

#include <algorithm>

#include "base/time.hpp"

namespace nvmebalance {

// A rate limit, like a token bucket: it allows `burst` uses at once, and then one in each `refill`.
class Allowance {
 public:
  Allowance(int burst, Duration refill) : refill_{refill}, most_debt_{burst * refill} {}

  // Counts one use. Uses past the limit keep the allowance spent, but do not add up to a longer wait.
  void use(Time now) { paid_off_at_ = std::clamp(paid_off_at_, now, now + most_debt_) + refill_; }

  [[nodiscard]] bool is_spent(Time now) const { return paid_off_at_ - now >= most_debt_; }
  [[nodiscard]] bool is_whole(Time now) const { return paid_off_at_ <= now; }

 private:
  Duration refill_, most_debt_;
  Time paid_off_at_;
};

}  // namespace nvmebalance
