#include "base/allowance.hpp"

#include <gtest/gtest.h>

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

TEST(Allowance, LastsForABurstAndThenRefillsSlowly) {
  const Time start{1h};
  Allowance allowance{3, 10s};
  for (int use = 0; use < 3; ++use) {
    EXPECT_FALSE(allowance.is_spent(start)) << use;
    allowance.use(start);
  }
  EXPECT_TRUE(allowance.is_spent(start));
  EXPECT_FALSE(allowance.is_whole(start + 29s));
  EXPECT_TRUE(allowance.is_whole(start + 30s));
}

TEST(Allowance, OveruseCostsOneRefillAtMost) {
  const Time start{1h};
  Allowance allowance{3, 10s};
  for (int use = 0; use < 100; ++use) allowance.use(start);
  EXPECT_TRUE(allowance.is_spent(start + 10s));
  EXPECT_FALSE(allowance.is_spent(start + 11s));
}

}  // namespace
}  // namespace nvmebalance
