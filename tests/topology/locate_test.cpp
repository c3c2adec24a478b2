#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "hosts.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"
#include "topology/location.hpp"
#include "topology/this_thread.hpp"

namespace nvmebalance {
namespace {

// nvme0 on node 1 and nvme1 on node 0, each with a second partition, and sda, which holds the root.
class Locate : public testing::Test {
 protected:
  Locate() {
    host.add_drive();
    host.add_drive({.address = "0000:01:00.0", .node = 0});
    add_block("sda");
    for (const auto* disk : {"nvme0n1", "nvme1n1"})
      host.write(fmt::format("/sys/block/{0}/{0}p2/partition", disk), "2");
    host.write("/sys/block/sda/sda1/partition", "1");
    mount("1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw");
  }

  void add_block(const std::string& name, const std::vector<std::string>& slaves = {}) {
    const std::string directory = "/sys/devices/virtual/block/" + name;
    host.root().add_directory(directory + "/slaves");
    host.root().add_link("/sys/block/" + name, directory);
    for (const auto& slave : slaves) host.root().add_directory(fmt::format("{}/slaves/{}", directory, slave));
  }

  void mount(const std::string& line) { host.write("/proc/self/mountinfo", mountinfo += line + '\n'); }

  Location location_of(const std::string& path) {
    snapshot = read_snapshot(host.root());
    return locate(snapshot, read_block_stack(host.root(), path).value());
  }

  // The controllers, then the other disks, then a "!" for each dead end.
  std::string under(const std::string& path) {
    const Location location = location_of(path);
    std::vector<std::string> names;
    names.reserve(location.drives.size());
    for (const auto& drive : location.drives) names.push_back(drive.controller->name);
    names.insert(names.end(), location.other_disks.begin(), location.other_disks.end());
    names.insert(names.end(), location.dead_ends.size(), "!");
    return fmt::to_string(fmt::join(names, " "));
  }

  CommandPlacement near(const std::string& path, std::string_view usable = "0-7") {
    const Location location = location_of(path);
    return place_near(snapshot.processors, location, cpus(usable));
  }

  struct Ran {
    int status = 0;
    std::string out, err;
  };
  Ran command(const std::string& name, const std::string& arguments) const {
    const TemporaryDirectory directory;
    unpack(host.root(), directory.path());
    const auto line = fmt::format("cd {} && {} {} >out 2>err --root . {}", shell_word(directory.path()),
                                  shell_word(NVMEBALANCE_BUILD "/nvmebalance"), name, arguments);
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), directory.read("out"), directory.read("err")};
  }

  FakeHost host;
  Snapshot snapshot;
  std::string mountinfo;
};

TEST_F(Locate, FollowsStackedDevicesToTheirWholeDisks) {
  add_block("md0", {"nvme0n1p2", "sda1"});
  add_block("dm-0", {"md0"});
  host.write("/sys/block/dm-0/dm/name", "my--group-data");
  host.root().add_link("/sys/dev/block/254:0", "/sys/block/dm-0");
  mount("2 1 254:0 / /my\\040data rw - xfs /dev/root rw");
  for (const auto* path : {"/dev/dm-0", "/dev/mapper/my--group-data", "/dev/my-group/data", "/my data/a/../file"}) {
    EXPECT_EQ(under(path), "nvme0 sda") << path;
  }
  EXPECT_EQ(location_of("/dev/dm-0").cpus, cpus("4-7"));
  EXPECT_EQ(under("/my database"), "sda");
  EXPECT_EQ(under("/dev/nvme1"), "nvme1");
  EXPECT_FALSE(read_block_stack(host.root(), "/dev/dm-9"));
}

TEST_F(Locate, FindsEveryPathOfEitherKindOfMultipath) {
  add_block("dm-1", {"nvme0n1", "nvme1n1"});
  EXPECT_EQ(under("/dev/dm-1"), "nvme0 nvme1");
  host.add_drive({.multipath = 7});
  host.add_tcp_controller({.multipath = 7});
  host.write("/sys/block/nvme7n1/nvme7n1p1/partition", "1");
  EXPECT_EQ(under("/dev/nvme7n1p1"), "nvme2 nvme3");
  host.remove("/sys/block");
  host.remove("/sys/class/block");
  EXPECT_EQ(under("/dev/nvme7n1"), "nvme2 nvme3");
  EXPECT_EQ(under("/dev/nvme1n1"), "nvme1");
}

TEST_F(Locate, FollowsALoopDeviceToItsFile) {
  add_block("loop0");
  mount("2 1 259:9 / /images rw - ext4 /dev/nvme1n1p2 rw");
  for (const auto* file : {"/images/a", "/images/a (deleted)", "/dev/nvme1n1"}) {
    host.write("/sys/block/loop0/loop/backing_file", file);
    EXPECT_EQ(under("/dev/loop0"), "nvme1") << file;
  }
  mount("3 2 7:0 / /images rw - ext4 /dev/loop0 rw");
  host.write("/sys/block/loop0/loop/backing_file", "/images/a");
  EXPECT_THAT(under("/images"), testing::Not(testing::HasSubstr("sda"))) << "a cycle must end";
}

TEST_F(Locate, FindsAllDevicesOfABtrfs) {
  mount("2 1 0:40 /@home /home rw - btrfs /dev/nvme0n1p2 rw");
  for (const auto* member : {"a/devices/nvme0n1p2", "a/devices/nvme1n1p2", "b/devices/sda1"}) {
    host.root().add_directory(std::string{"/sys/fs/btrfs/"} + member);
  }
  EXPECT_EQ(under("/home/file"), "nvme0 nvme1");
}

TEST_F(Locate, FindsAFileInItsLayerOfAnOverlay) {
  mount("2 1 259:8 / /up rw - ext4 /dev/nvme0n1p2 rw");
  mount("3 1 259:9 / /low:er rw - ext4 /dev/nvme1n1p2 rw");
  mount("4 1 0:41 / /merged rw - overlay overlay rw,lowerdir=/low\\134:er:l/X,upperdir=/up/u,workdir=/up/w");
  for (const auto* file : {"/up/u/both", "/low:er/both", "/low:er/old"}) host.write(file, "");
  EXPECT_EQ(under("/merged/both"), "nvme0");
  EXPECT_EQ(under("/merged/old"), "nvme1");
  EXPECT_EQ(under("/merged"), "nvme0 nvme1 !");
  mount("5 3 0:42 / /low:er rw - overlay overlay rw,lowerdir+=/low:er,upperdir=/up/v");
  EXPECT_EQ(under("/low:er"), "nvme0 nvme1") << "mounted over its own layer";
}

TEST_F(Locate, ALaterMountHidesThoseBelowIt) {
  mount("2 1 259:8 / /a/b rw - ext4 /dev/nvme0n1p2 rw");
  EXPECT_EQ(under("/a/b/c"), "nvme0");
  mount("3 1 0:30 / /a rw - tmpfs tmpfs rw");
  EXPECT_EQ(under("/a/b/c"), "!");
}

TEST_F(Locate, FallsBackOnTheOlderTableOfMounts) {
  host.remove("/proc/self");
  EXPECT_FALSE(read_block_stack(host.root(), "/a/b"));
  host.write("/proc/mounts", "/dev/nvme1n1p2 /a xfs rw 0 0\n/dev/sda1 / ext4 rw 0 0");
  EXPECT_EQ(under("/a/b"), "nvme1");
}

TEST_F(Locate, RunsOnAllowedCpusOrSaysWhyNot) {
  host.write("/sys/devices/system/cpu/isolated", "7");
  const CommandPlacement placement = near("/dev/nvme0n1", "0-4,6-7");
  EXPECT_EQ(placement.cpus, cpus("4,6"));
  EXPECT_EQ(placement.memory, NodeId{1});
  EXPECT_EQ(placement.remark, "");

  add_block("md0", {"nvme0n1", "nvme1n1"});
  EXPECT_EQ(near("/dev/md0").cpus, cpus("0-6"));
  EXPECT_EQ(near("/dev/md0").memory, std::nullopt);
  EXPECT_THAT(near("/dev/md0").remark, testing::HasSubstr("spans 2 nodes"));

  host.add_drive({.address = "0001:00:04.0", .node = -1});
  for (const CommandPlacement& none : {near("/dev/nvme2n1"), near("/"), near("/dev/nvme0n1", "0-3,7")}) {
    EXPECT_TRUE(none.cpus.empty() && !none.memory);
    EXPECT_THAT(none.remark, testing::HasSubstr("unpinned"));
  }
}

TEST_F(Locate, ANodeBorrowsTheNearestMemoryOrCpus) {
  host = FakeHost{{.nodes = {{"0-1", true, "10 22 20 24"},
                             {"2-3", false, "22 10 12 30"},
                             {"4-7", true, "20 12 10 14"},
                             {"", true, "24 30 14 10"}}}};
  host.add_drive({.node = 1});
  host.add_drive({.node = 3});
  EXPECT_EQ(near("/dev/nvme0n1").cpus, cpus("2-3"));
  EXPECT_EQ(near("/dev/nvme0n1").memory, NodeId{2});
  EXPECT_EQ(near("/dev/nvme1n1").cpus, cpus("4-7"));
  EXPECT_EQ(near("/dev/nvme1n1").memory, NodeId{3});
}

TEST_F(Locate, TheCommandAnswersInWords) {
  add_block("md0", {"nvme0n1", "nvme1n1"});
  EXPECT_THAT(command("locate", "/dev/md0").out, testing::StartsWith("/dev/md0 spans nodes 0, 1, CPUs 0-7\n"));
  EXPECT_EQ(command("locate", "/etc").out, "/etc is not on an NVMe drive\n  sda: not NVMe\n");
  EXPECT_EQ(command("locate", "/dev/nothing").status, 1);
}

TEST_F(Locate, TheCommandAnswersInJsonAndHonoursThePolicy) {
  EXPECT_EQ(nlohmann::json::parse(command("locate", "--json /dev/nvme0n1").out), nlohmann::json::parse(R"(
      {"schema": 1, "controllers": ["nvme0"], "nodes": [1], "cpus": "4-7", "other_disks": [],
       "drives": [{"name": "nvme0", "node": 1, "source": "kernel", "confidence": "certain"}]})"));
  host.write("/etc/nvmebalance/policy.yaml", "rules: [{match: {name: nvme0}, node: 0}]");
  EXPECT_EQ(nlohmann::json::parse(command("locate", "--json /dev/nvme0n1").out).at("cpus"), "0-3");
}

TEST_F(Locate, RunBecomesTheCommand) {
  EXPECT_EQ(command("run", "--near /etc -- sh -c 'exit 42'").status, 42);
  EXPECT_EQ(command("run", "--near /etc -- ./absent").status, 127);
  EXPECT_EQ(command("run", "--near /etc -- ./sys").status, 126);

  const CpuSet beside = this_thread::allowed_cpus().value() & cpus("0-3");
  if (beside.size() < 2) GTEST_SKIP() << "needs two of the CPUs 0-3";
  host.write("/etc/nvmebalance/policy.yaml", fmt::format("exclude_cpus: {}", number(beside.front())));
  EXPECT_EQ(command("run", "--near /dev/nvme1n1 -- grep Cpus_allowed_list /proc/self/status").out,
            fmt::format("Cpus_allowed_list:\t{}\n", (beside - CpuSet{beside.front()}).list()));
}

TEST_F(Locate, KnowsPartitionsAndDevicesByNameAlone) {
  add_block("md0", {"nvme0n1p3", "sda1"});
  add_block("dm-0", {"md0"});
  EXPECT_EQ(under("/dev/dm-0"), "nvme0 sda");
  EXPECT_EQ(under("nvme1n1"), "nvme1");
  EXPECT_EQ(under("etc"), "sda");
}

TEST_F(Locate, AStackedDeviceWithNothingBelowIsADeadEnd) {
  for (const std::string name : {"dm-0", "md0"}) {
    add_block(name);
    EXPECT_EQ(under("/dev/" + name), "!");
  }
}

TEST_F(Locate, NamesNoCpusIfOneDrivesNodeIsUnknown) {
  host.add_drive({.address = "0001:00:04.0", .node = -1});
  add_block("md0", {"nvme0n1", "nvme2n1"});
  EXPECT_THAT(command("locate", "/dev/md0").out, testing::StartsWith("/dev/md0 is partly on node 1, and"));
  EXPECT_TRUE(nlohmann::json::parse(command("locate", "--json /dev/md0").out).at("cpus").is_null());
}

}  // namespace
}  // namespace nvmebalance
