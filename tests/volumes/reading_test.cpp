#include "discover/helpers.hpp"
#include "volumes/hosts.hpp"

namespace nvmebalance {
namespace {

TEST(Volumes, AreTheTopOfEachStackWithItsMounts) {
  EXPECT_THAT(volume_lines(stacked_host().root()),
              ElementsAre("nvme2n1 [/ /boot] nvme2", "my--group-data [/srv/db] nvme0 nvme1"));
}

TEST(Volumes, IncludeAMemberThatIsMountedToo) {
  FakeHost host = stacked_host();
  host.add_partition("nvme0n1p2");
  host.mount("nvme0n1p2", "/efi");
  host.add_stacked_device("md1", {"nvme2n1p1"});
  host.add_partition("md1p1");
  host.mount("md1p1", "/my\\040logs");
  EXPECT_THAT(volume_lines(host.root()), testing::IsSupersetOf({"nvme0n1 [/efi] nvme0", "md1 [/my logs] nvme2"}));
}

TEST(Volumes, GatherThePathsOfEitherKindOfMultipath) {
  FakeHost host;
  host.add_drive();
  host.add_drive();
  host.add_stacked_device("dm-0", {"nvme0n1", "nvme1n1"}, "mpatha");
  host.add_nic();
  host.add_tcp_controller({.multipath = 7});
  host.add_tcp_controller({.multipath = 7, .state = "connecting"});
  host.mount("nvme7n1", "/san");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme7n1 [/san] nvme2 nvme3", "mpatha [] nvme0 nvme1"));
}

TEST(Volumes, GatherTheDevicesOfABtrfs) {
  FakeHost host;
  for (int drive = 0; drive < 3; ++drive) host.add_drive();
  for (const char* member : {"a/devices/nvme0n1", "a/devices/nvme1n1", "b/devices/nvme2n1"}) {
    host.root().add_directory(std::string{"/sys/fs/btrfs/"} + member);
  }
  host.mount("nvme1n1", "/pool", "btrfs");
  host.mount("nvme2n1", "/single", "btrfs");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme2n1 [/single] nvme2", "nvme0n1 [/pool] nvme0 nvme1"));
}

TEST(Volumes, LeaveOutWhatHasNoNvmeAndSurviveACircle) {
  FakeHost host = FakeHost::standard();
  host.add_stacked_device("md0", {});
  host.root().add_directory("/sys/devices/virtual/block/md0/slaves/sda1");
  host.mount("md0", "/sata");
  host.add_stacked_device("md1", {"nvme0n1"});
  host.add_stacked_device("md2", {"md1"});
  host.root().add_directory("/sys/devices/virtual/block/md1/slaves/md2");
  host.mount("md2", "/circle");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("md2 [/circle] nvme0"));
}

TEST(Volumes, HaveTheMountsOfTheHostAndNotOfASandbox) {
  FakeHost host = FakeHost::standard();
  host.write("/proc/self/mountinfo", "1 0 259:0 /tmp/private /tmp rw - ext4 /dev/root rw");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme0n1 [/tmp] nvme0"));
  host.mount("nvme0n1", "/home");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme0n1 [/home] nvme0"));
}

TEST(Volumes, AreFoundByTheSourceWhereThereIsNoDeviceNumber) {
  FakeHost host = stacked_host();
  host.remove("/proc/1");
  host.write("/proc/mounts",
             "/dev/nvme2n1p2 / ext4 rw 0 0\n/dev/mapper/my--group-data /a xfs rw 0 0\n"
             "/dev/my-group/data /b xfs rw 0 0\n/dev/nvme2n1p1 /c ext4 rw 0 0\ntmpfs /c tmpfs rw 0 0");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme2n1 [/] nvme2", "my--group-data [/a /b] nvme0 nvme1"));
}

TEST(Volumes, LackTheMountsThatOthersHide) {
  FakeHost host = FakeHost::standard();
  host.write("/proc/1/mountinfo",
             "9 1 259:0 / /early rw - ext4 x rw\n"
             "1 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
             "2 1 259:0 / /a/b rw - ext4 x rw\n"
             "3 2 259:0 / /a/b/c rw - ext4 x rw\n"
             "4 1 0:5 / /a rw - tmpfs x rw\n"
             "5 4 259:0 / /a/seen rw - ext4 x rw\n"
             "6 1 259:0 / /under rw - ext4 x rw\n"
             "7 6 0:6 / /under rw - tmpfs x rw\n"
             "10 11 259:0 / /over rw - ext4 x rw\n"
             "11 1 0:7 / /over rw - autofs x rw\n"
             "garbled");
  EXPECT_THAT(volume_lines(host.root()), ElementsAre("nvme0n1 [/over /early /a/seen] nvme0"));
}

TEST(Volumes, TakeNoMoreAccessesForThousandsOfContainerMounts) {
  const auto accesses_with = [](unsigned containers) {
    FakeHost host = FakeHost::standard();
    std::string table = "1 0 259:0 / / rw - ext4 /dev/root rw\n";
    for (unsigned index = 1; index <= containers; ++index) {
      table += fmt::format("{0} 1 259:0 /v{0} /pods/{0}/v rw - ext4 /dev/root rw\n", 2 * index);
      table += fmt::format("{0} 1 0:{0} / /pods/{0}/root rw - overlay overlay rw,lowerdir=/l\n", 2 * index + 1);
    }
    host.write("/proc/1/mountinfo", table);
    WatchedRoot root{host.root()};
    unsigned accesses = 0;
    root.before_access = [&] { ++accesses; };
    EXPECT_EQ(read_snapshot(root).volumes.all.at(0).mounts.size(), containers + 1);
    return accesses;
  };
  EXPECT_EQ(accesses_with(3000), accesses_with(0));
}

}  // namespace
}  // namespace nvmebalance
