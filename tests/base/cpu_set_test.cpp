#include "base/cpu_set.hpp"

#include <gmock/gmock.h>

#include <random>

#include "support/values.hpp"

namespace nvmebalance {
namespace {

TEST(CpuSet, ReadsEverySpellingOfAList) {
  for (const char* text : {"0-2,64", "0, 1, 2, 64\n", " 64,0 - 2", "0-1,1-2,64"})
    EXPECT_EQ(cpus(text).list(), "0-2,64");
  for (const char* text : {"", "\n", "    (null)\n"}) EXPECT_TRUE(cpus(text).empty()) << text;
}

TEST(CpuSet, NamesWhatIsWrongWithAList) {
  const auto cause = [](const char* text) { return CpuSet::parse_list(text).error().cause; };
  for (const char* text : {"a", "1-", "-1", "1-2-3", "0x1", "1 2"})
    EXPECT_THAT(cause(text), testing::HasSubstr("not a"));
  EXPECT_THAT(cause("3-1"), testing::HasSubstr("backwards"));
  EXPECT_THAT(cause("0-4294967296"), testing::HasSubstr("above 16383"));
}

TEST(CpuSet, WritesWideMasksWithEveryGroup) { EXPECT_EQ(cpus("100").mask(), "10,00000000,00000000,00000000"); }

TEST(CpuSet, ComparesMasksAsSets) {
  EXPECT_EQ(CpuSet::parse_mask("00000000,000000f0"), cpus("4-7"));
  EXPECT_EQ(CpuSet::parse_mask("00,000000F0\n"), cpus("4-7"));
  EXPECT_EQ(CpuSet::parse_mask("1,1"), cpus("0,32"));
  EXPECT_FALSE(CpuSet::parse_mask("10,,,0"));
  EXPECT_FALSE(CpuSet::parse_mask("fg"));
}

TEST(CpuSet, AgreesWithAPlainSet) {
  std::mt19937 random{1};
  const auto draw = [&] {
    CpuSet set;
    for (auto left = random() % 40; left > 0; --left) set.insert(CpuId{static_cast<unsigned>(random() % 200)});
    return set;
  };
  for (int round = 0; round < 100; ++round) {
    const CpuSet left = draw();
    const CpuSet right = draw();
    EXPECT_EQ(CpuSet::parse_list(left.list()), left);
    EXPECT_EQ(CpuSet::parse_mask(left.mask()), left);
    EXPECT_EQ(left.size(), std::distance(left.begin(), left.end()));
    for (const CpuId cpu : cpus("0-200")) {
      EXPECT_EQ((left | right).contains(cpu), left.contains(cpu) || right.contains(cpu));
      EXPECT_EQ((left & right).contains(cpu), left.contains(cpu) && right.contains(cpu));
      EXPECT_EQ((left - right).contains(cpu), left.contains(cpu) && !right.contains(cpu));
    }
  }
}

}  // namespace
}  // namespace nvmebalance
