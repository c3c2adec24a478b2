#include <arpa/inet.h>

#include "capture/anonymise.hpp"
#include "capture/manifest.hpp"
#include "capture/recorder.hpp"
#include "observe/arrivals.hpp"
#include "observe/disk_id.hpp"
#include "steering/hosts.hpp"

namespace nvmebalance {
namespace {

const flow_key seen_flow{1, 2, htons(4420), htons(40312)};

QueueActivity arrivals_of(std::vector<std::pair<arrival_key, tally>> arrivals) {
  Activity activity{.controllers = {{"nvme0", {}}}};
  add_arrivals({.flows = {{seen_flow, {disk_id_of("nvme0n1"), 2}}}, .arrivals = std::move(arrivals)}, 2,
               {{"nvme0n1", "nvme0"}}, {{3, "eth0"}, {4, "eth1"}}, activity);
  return activity.controllers["nvme0"].queues[QueueId{3}];
}

TEST(Arrivals, NameTheWayOfMostPacketsAndLeaveOutUpperInterfaces) {
  const QueueActivity queue = arrivals_of({{{seen_flow, 3, 77, 1, 0}, {.received = 20}},
                                           {{seen_flow, 3, 77, 6, 5}, {.received = 60}},
                                           {{seen_flow, 9, 12, 0, 2}, {.received = 80}},
                                           {{{1, 2, htons(4420), htons(1)}, 3, 5, 5, 7}, {.received = 900}}});
  EXPECT_EQ(queue.arrived, (CpuRates{{CpuId{0}, 10}, {CpuId{5}, 30}}));
  EXPECT_EQ(queue.flow, (TcpFlow{"eth0", 40312, 6, 77}));
}

TEST(Arrivals, OnTwoPortsAtOnceAreMeasuredButAreNoFlowToSteer) {
  const QueueActivity queue =
      arrivals_of({{{seen_flow, 3, 77, 1, 0}, {.received = 50}}, {{seen_flow, 4, 78, 6, 5}, {.received = 60}}});
  EXPECT_EQ(queue.arrived.size(), 2);
  EXPECT_FALSE(queue.flow);
}

TEST(SteeringCapture, GivesTheSamePlanWithoutTheAddresses) {
  const FakeHost host = steerable(with_rules(8, 2, {{0, 1, flow_at(40006)}}), {.channels = 8});
  SteeringScene real{host};
  real.hashes = {{2, 8}, {5, 16}};
  real.submit("2,5-6");

  const Recorder recorder{host.root()};
  static_cast<void>(read_snapshot(recorder));
  Pseudonyms pseudonyms;
  MemoryRoot capture = anonymise(recorder.recording(), pseudonyms);
  add_manifest(capture, anonymise(real.activity, pseudonyms));
  for (const auto& [path, entry] : capture.entries()) EXPECT_THAT(entry.content, Not(HasSubstr("192.0.2."))) << path;

  Scene replayed{read_snapshot(capture)};
  replayed.activity = read_manifest(capture).value().value();
  for (const SettingKind kind : {SettingKind::NtupleRule, SettingKind::RssSlot}) {
    EXPECT_THAT(targets(real.plan(), kind), testing::SizeIs(1));
    EXPECT_EQ(targets(replayed.plan(), kind), targets(real.plan(), kind));
  }
}

}  // namespace
}  // namespace nvmebalance
