#include "observe/tallies.hpp"

#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

// nvme0 has the disks 10 and 11, and nvme1 the disk 20.
Activity over_two_seconds(const Tallies& tallies) {
  Snapshot snapshot;
  snapshot.controllers = {{.name = "nvme0", .disks = {{.device = 10}, {.device = 11}, {}}},
                          {.name = "nvme1", .disks = {{.device = 20}}}};
  Activity activity{.controllers = {{"nvme0", {}}, {"nvme1", {}}}};
  add_tallies(tallies, 2, disk_owners(snapshot), activity);
  return activity;
}

TEST(Tallies, AddUpAControllersDisksByQueueAndCpu) {
  const auto activity = over_two_seconds({.queues = {{{10, 0, 5}, {.submitted = 100}},
                                                     {{11, 0, 5}, {.submitted = 20}},
                                                     {{10, 0, 1}, {.handled = 120, .received = 60}},
                                                     {{10, 3, 5}, {.submitted = 8}},
                                                     {{99, 0, 2}, {.submitted = 1000}}}});
  const auto& drive = activity.controllers.at("nvme0");
  EXPECT_EQ(drive.submitted, rates({{5, 64}}));
  EXPECT_EQ(drive.queues.at(QueueId{1}).submitted, rates({{5, 60}}));
  EXPECT_EQ(drive.queues.at(QueueId{1}).handled, rates({{1, 60}}));
  EXPECT_EQ(drive.queues.at(QueueId{1}).received, rates({{1, 30}}));
  EXPECT_EQ(drive.queues.at(QueueId{4}).submitted, rates({{5, 4}}));
  EXPECT_TRUE(activity.controllers.at("nvme1").queues.empty());
  EXPECT_EQ(activity.controllers.size(), 2);
}

TEST(Tallies, GiveKernelThreadsTheNamesThatOperatorsKnow) {
  const auto activity = over_two_seconds({.threads = {{{20, 1, "writeback"}, {.submitted = 2}},
                                                      {{20, 2, "md0_raid5"}, {.submitted = 4}},
                                                      {{20, 3, "kcryptd/253:0"}, {.submitted = 6}},
                                                      {{20, 3, "dmcrypt_write/2"}, {.submitted = 8}},
                                                      {{20, 4, ""}, {.submitted = 10}}}});
  const std::map<std::string, CpuRates> want{{"writeback", rates({{1, 1}})},
                                             {"md0_raid5", rates({{2, 2}})},
                                             {"dm-crypt", rates({{3, 7}})},
                                             {"kworker", rates({{4, 5}})}};
  EXPECT_EQ(activity.controllers.at("nvme1").kernel_submitters, want);
}

TEST(Tallies, NameProcessesButDoNotTakeThemForKernelThreads) {
  const auto drive = over_two_seconds({.threads = {{{20, 1, "postgres", 1}, {.submitted = 20}},
                                                   {{20, 2, "postgres", 1}, {.submitted = 40}},
                                                   {{20, 2, "writeback"}, {.submitted = 4}}}})
                         .controllers.at("nvme1");
  EXPECT_EQ(drive.processes, (std::map<std::string, double>{{"postgres", 30}, {"writeback", 2}}));
  EXPECT_EQ(drive.kernel_submitters.size(), 1);
}

}  // namespace
}  // namespace nvmebalance
