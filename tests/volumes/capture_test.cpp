#include "capture/anonymise.hpp"
#include "capture/recorder.hpp"
#include "volumes/hosts.hpp"

namespace nvmebalance {
namespace {

MemoryRoot capture_of(const FakeHost& host) {
  const Recorder recorder{host.root()};
  static_cast<void>(read_snapshot(recorder));
  Pseudonyms pseudonyms;
  MemoryRoot capture = anonymise(recorder.recording(), pseudonyms);
  for (const auto& [path, entry] : capture.entries()) EXPECT_THAT(path + entry.content, Not(HasSubstr("private")));
  return capture;
}

FakeHost privately_named_host() {
  FakeHost host;
  for (int drive = 0; drive < 3; ++drive) host.add_drive();
  host.add_stacked_device("md_private", {"nvme0n1", "nvme1n1"});
  host.add_partition("md_privatep1");
  host.add_stacked_device("dm-0", {"md_privatep1"}, "private-lv");
  host.write("/proc/diskstats", "9 3 md_private 0 0");
  return host;
}

TEST(VolumeCapture, KeepsTheVolumesAndHidesTheirNames) {
  FakeHost host = privately_named_host();
  host.write("/proc/1/mountinfo",
             "1 0 259:2 /private / rw - btrfs /dev/disk/by-label/private rw,subvol=/private\n"
             "2 1 254:5 / /srv/private rw - xfs /dev/private/lv rw,logdev=/private\n"
             "3 1 0:9 / /nfs rw - nfs private:/export rw,addr=private\n"
             "4 1 0:10 / /f rw - fuse.private /dev/fuse rw\n"
             "5 1 254:5 / /hidden rw - xfs /dev/dm-0 rw\n"
             "6 5 0:11 / /hidden rw - tmpfs none rw");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme2n1 [/] nvme2", "private-lv [/srv/private] nvme0 nvme1"));
  EXPECT_THAT(volume_lines(capture_of(host)),
              ElementsAre("nvme2n1 [/] nvme2", testing::MatchesRegex("volume. \\[/mount00001\\] nvme0 nvme1")));
}

TEST(VolumeCapture, DoesSoWithTheMountsOfItsOwnProcessToo) {
  FakeHost host = privately_named_host();
  host.write("/proc/77/mounts", "/dev/private/lv /private xfs rw 0 0");
  host.root().add_link("/proc/self", "77");
  host.root().add_link("/proc/mounts", "self/mounts");
  EXPECT_THAT(volume_lines(capture_of(host)), Contains(testing::EndsWith(" [/mount00001] nvme0 nvme1")));
}

TEST(VolumeCapture, KeepsTheStateOfEachPath) {
  FakeHost host;
  for (int path = 0; path < 2; ++path) host.add_drive({.multipath = 0});
  host.write("/sys/block/nvme0c1n1/ana_state", "non-optimized");
  const Snapshot captured = read_snapshot(capture_of(host));
  EXPECT_TRUE(captured.controllers.at(0).can_carry_io());
  EXPECT_FALSE(captured.controllers.at(1).can_carry_io());
}

TEST(VolumeCapture, GivesAUnitOneStandInOnAllControllers) {
  Activity activity;
  activity.controllers["nvme0"].units = {{"a-private.scope", {}}, {"private.service", {{{CpuId{1}, 5}}, cpus("0-3")}}};
  activity.controllers["nvme1"].units = {{"private.service", {}}};
  Pseudonyms pseudonyms;
  const Activity hidden = anonymise(activity, pseudonyms);
  using testing::Key;
  EXPECT_THAT(hidden.controllers.at("nvme0").units, ElementsAre(Key("unit1.scope"), Key("unit2.service")));
  EXPECT_THAT(hidden.controllers.at("nvme1").units, ElementsAre(Key("unit2.service")));
  EXPECT_EQ(hidden.controllers.at("nvme0").units.at("unit2.service").cpus, cpus("0-3"));
}

}  // namespace
}  // namespace nvmebalance
