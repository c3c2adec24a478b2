#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

Result<Activity> suppose(const std::vector<std::string>& wishes, Activity seen = {}) {
  Snapshot snapshot;
  snapshot.processors.online = cpus("0-5");
  snapshot.controllers = {{.name = "nvme0"}, {.name = "nvme1"}, {.name = "nvme2"}, {.address = "0000:05:00.0"}};
  return suppose_submitters(std::move(seen), snapshot, wishes);
}

TEST(Suppose, SharesEachCpuAmongTheControllersThatItIsNamedFor) {
  const auto activity = suppose({"1", "nvme2=4", "nvme2=5-7", "2"}).value();
  EXPECT_EQ(activity.source, ActivitySource::Supposed);
  EXPECT_EQ(activity.controllers.size(), 3);
  EXPECT_EQ(activity.controllers.at("nvme0").submitted, rates({{1, 200'000}, {2, 200'000}}));
  EXPECT_EQ(activity.controllers.at("nvme1").submitted, rates({{1, 200'000}, {2, 200'000}}));
  EXPECT_EQ(activity.controllers.at("nvme2").submitted, rates({{4, 400'000}, {5, 400'000}}));
}

TEST(Suppose, ReplacesSubmittersAndKeepsBytes) {
  const ControllerActivity busy{.source = ActivitySource::Bpf,
                                .submitted = rates({{0, 9}}),
                                .queues = {{QueueId{1}, {.handled = rates({{0, 9}})}}},
                                .kernel_submitters = {{"writeback", rates({{0, 9}})}},
                                .wire_bytes = 70};
  const auto activity =
      suppose({"nvme0=3"}, {.controllers = {{"nvme0", busy}, {"nvme1", busy}}, .nic_bytes = {{"eth0", 80}}}).value();

  const auto& named = activity.controllers.at("nvme0");
  EXPECT_EQ(named.source, ActivitySource::Supposed);
  EXPECT_EQ(named.submitted, rates({{3, 400'000}}));
  EXPECT_TRUE(named.queues.empty());
  EXPECT_TRUE(named.kernel_submitters.empty());
  EXPECT_EQ(named.wire_bytes, 70);
  EXPECT_EQ(activity.nic_bytes.at("eth0"), 80);
  EXPECT_EQ(activity.controllers.at("nvme1").submitted, busy.submitted);
}

TEST(Suppose, ForgetsHowBusyTheCpusWere) {
  const auto activity = suppose({"1"}, {.cpu_busy = {{CpuId{0}, 1}}, .cpu_interrupts = {{CpuId{0}, 1}}}).value();
  EXPECT_TRUE(activity.cpu_busy.empty() && activity.cpu_interrupts.empty());
}

TEST(Suppose, ChangesNothingWithoutAWish) {
  EXPECT_EQ(suppose({}, {.source = ActivitySource::Perf}).value().source, ActivitySource::Perf);
}

TEST(Suppose, NamesWhatIsWrongWithAWish) {
  const std::pair<std::string, std::string> cases[] = {
      {"nvme9=1", "--submitters 'nvme9=1': there is no controller named 'nvme9'"},
      {"=1", "there is no controller named ''"},
      {"", "the list of CPUs is empty"},
      {"nvme0=", "the list of CPUs is empty"},
      {"6-7", "none of these CPUs is online (online: 0-5)"},
      {"3-1", "--submitters '3-1': "},
      {"\x1b=1", "'\\x1b'"},
  };
  for (const auto& [wish, message] : cases) {
    const auto activity = suppose({wish});
    ASSERT_FALSE(activity) << wish;
    EXPECT_THAT(activity.error().message(), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace nvmebalance
