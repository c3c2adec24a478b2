#include "observe/tallies.hpp"

#include "observe/disk_id.hpp"
#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

const disk_id first = disk_id_of("nvme0n1"), second = disk_id_of("nvme0n11"), hidden = disk_id_of("nvme1999c1999n1024");

// No disk has a device number.
Activity over_two_seconds(const Tallies& tallies) {
  Snapshot snapshot;
  snapshot.controllers = {{.name = "nvme0", .disks = {{.name = "nvme0n1"}, {.name = "nvme0n11"}}},
                          {.name = "nvme1", .disks = {{.name = "nvme1999c1999n1024"}}}};
  const SettingId thread{SettingKind::ThreadAffinity, "nvme1", "q2"};
  snapshot.settings[thread] = {.value = "6"};
  snapshot.controllers[1].queues = {{.id = QueueId{1}, .vector = Vector{.irq = IrqId{41}}},
                                    {.id = QueueId{2}, .vector = Vector{.irq = IrqId{42}, .thread = thread}}};
  Activity activity{.controllers = {{"nvme0", {}}, {"nvme1", {}}}};
  add_tallies(tallies, 2, disk_owners(snapshot), queue_vectors(snapshot), activity);
  return activity;
}

TEST(Tallies, AddUpAControllersDisksByQueueAndCpu) {
  const auto activity = over_two_seconds({.queues = {{{first, 0, 5}, {.submitted = 100}},
                                                     {{second, 0, 5}, {.submitted = 20}},
                                                     {{first, 0, 1}, {.received = 60, .handled = 491'520}},
                                                     {{first, 3, 5}, {.submitted = 8}},
                                                     {{disk_id_of("nvme9n1"), 0, 2}, {.submitted = 1000}}}});
  const auto& drive = activity.controllers.at("nvme0");
  EXPECT_EQ(drive.submitted, rates({{5, 64}}));
  EXPECT_EQ(drive.queues.at(QueueId{1}).submitted, rates({{5, 60}}));
  EXPECT_EQ(drive.queues.at(QueueId{1}).handled, rates({{1, 60}}));
  EXPECT_EQ(drive.queues.at(QueueId{1}).received, rates({{1, 30}}));
  EXPECT_EQ(drive.queues.at(QueueId{4}).submitted, rates({{5, 4}}));
  EXPECT_TRUE(activity.controllers.at("nvme1").queues.empty());
  EXPECT_EQ(activity.controllers.size(), 2);
}

TEST(Tallies, ShareOutAQueuesRequestsByWhereItsHandlerRan) {
  const auto drive =
      over_two_seconds({.queues = {{{hidden, 0, 5}, {.submitted = 800}}, {{hidden, 1, 5}, {.submitted = 100}}},
                        .interrupts = {{{41, 1}, {.handled = 30}},
                                       {{41, 5}, {.handled = 10}},
                                       {{42, 2}, {.handled = 7}},
                                       {{99, 3}, {.handled = 5000}}}})
          .controllers.at("nvme1");
  EXPECT_EQ(drive.queues.at(QueueId{1}).handled, rates({{1, 300}, {5, 100}}));
  EXPECT_EQ(drive.queues.at(QueueId{2}).handled, rates({{6, 50}})) << "its thread may not run on CPU 2";
}

TEST(Tallies, IgnoreStrayBytesAfterADisksName) {
  using namespace std::string_view_literals;
  const auto activity = over_two_seconds({.queues = {{{disk_id_of("nvme0n1\0stray"sv), 0, 5}, {.submitted = 100}}}});
  EXPECT_EQ(activity.controllers.at("nvme0").submitted, rates({{5, 50}}));
}

TEST(Tallies, GiveKernelThreadsTheNamesThatOperatorsKnow) {
  const auto activity = over_two_seconds({.threads = {{{hidden, 1, "writeback"}, {.submitted = 2}},
                                                      {{hidden, 2, "md0_raid5"}, {.submitted = 4}},
                                                      {{hidden, 3, "kcryptd/253:0"}, {.submitted = 6}},
                                                      {{hidden, 3, "dmcrypt_write/2"}, {.submitted = 8}},
                                                      {{hidden, 4, ""}, {.submitted = 10}}}});
  const std::map<std::string, CpuRates> want{{"writeback", rates({{1, 1}})},
                                             {"md0_raid5", rates({{2, 2}})},
                                             {"dm-crypt", rates({{3, 7}})},
                                             {"kworker", rates({{4, 5}})}};
  EXPECT_EQ(activity.controllers.at("nvme1").kernel_submitters, want);
}

TEST(Tallies, NameProcessesButDoNotTakeThemForKernelThreads) {
  const auto drive = over_two_seconds({.threads = {{{hidden, 1, "postgres", 1}, {.submitted = 20}},
                                                   {{hidden, 2, "postgres", 1}, {.submitted = 40}},
                                                   {{hidden, 2, "writeback"}, {.submitted = 4}}}})
                         .controllers.at("nvme1");
  EXPECT_EQ(drive.processes, (std::map<std::string, double>{{"postgres", 30}, {"writeback", 2}}));
  EXPECT_EQ(drive.kernel_submitters.size(), 1);
}

TEST(Tallies, AddUpTheProcessesOfEachBusyControlGroup) {
  const Tallies tallies{.threads = {{{first, 5, "postgres", 1, 0, 7}, {.submitted = 100, .thread = 40}},
                                    {{second, 5, "psql", 1, 0, 7}, {.submitted = 20, .thread = 41}},
                                    {{first, 2, "cron", 1, 0, 8}, {.submitted = 2, .thread = 50}},
                                    {{first, 1, "writeback"}, {.submitted = 500, .thread = 9}}}};
  const CgroupLoads loads = cgroup_loads(tallies, 2, {{"nvme0n1", "nvme0"}, {"nvme0n11", "nvme0"}});
  ASSERT_EQ(loads.size(), 1);
  EXPECT_THAT(loads.at(7).threads, testing::ElementsAre(40, 41));
  EXPECT_EQ(loads.at(7).submitted.at("nvme0"), rates({{5, 60}}));
}

}  // namespace
}  // namespace nvmebalance
