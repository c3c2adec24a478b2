#include <array>

#include "observe/latencies.hpp"
#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

TEST(TailLatency, IsRightToAFewPerCentAtAnyScale) {
  for (const __u64 unit : {100ULL, 7'000ULL, 3'000'000ULL}) {
    std::array<__u32, NB_BUCKETS> counts{};
    for (__u64 step = 1; step <= 1000; ++step) ++counts.at(latency_bucket(step * unit));
    EXPECT_NEAR(percentile_99(counts).value() / (990e-9 * static_cast<double>(unit)), 1, 0.01) << unit;
  }
  EXPECT_EQ(latency_bucket(0), 0);
  EXPECT_EQ(latency_bucket(~0ULL), NB_BUCKETS - 1);
  EXPECT_FALSE(percentile_99(std::array<__u32, NB_BUCKETS>{99}));
}

TEST(DiskMeters, GiveReadsAndWritesApartAndSkipAWrap) {
  WatchedHost watched{FakeHost::standard()};
  const auto set = [&](const char* fields) { watched.host.write("/sys/block/nvme0n1/stat", fields); };
  set("10 0 80 5 10 0 80 4294967000 0 0 0");
  watched.watch();
  set("2010 0 16080 205 410 0 6480 4294967200 0 0 0");
  const Throughput seen = watched.pass_after(std::chrono::seconds{2}).controllers.at("nvme0").throughput;
  EXPECT_EQ(seen.reads.requests, 1000);
  EXPECT_EQ(seen.reads.bytes, 4'096'000);
  EXPECT_DOUBLE_EQ(seen.reads.latency(), 100e-6);
  EXPECT_DOUBLE_EQ(seen.writes.latency(), 500e-6);

  set("2010 0 16080 205 810 0 12880 104 0 0 0");
  EXPECT_EQ(watched.pass_after(std::chrono::seconds{2}).controllers.at("nvme0").throughput.writes.requests, 0);
}

}  // namespace
}  // namespace nvmebalance
