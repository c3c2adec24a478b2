#include <fmt/ranges.h>

#include <random>

#include "base/text.hpp"
#include "discover/helpers.hpp"

namespace nvmebalance {
namespace {

FakeHost busy_host() {
  FakeHost host;
  host.write("/proc/1/task/1/children", "");
  host.add_drive({.threaded = true, .multipath = 0});
  host.add_drive({.vectors = FakeVectors::Managed});
  host.add_nic({.name = "eth0", .node = -1, .virtio = true});
  host.add_nic({.name = "eth1"});
  host.add_upper_interface("bond0", {"eth0", "eth1"});
  host.load_tcp_module({.workqueue = FakeWorkqueue::Unbound});
  host.add_tcp_controller({.interface = "bond0", .queues = {"0-3", "4-7"}, .io_cpu = {"1", "5"}});
  return host;
}

// One line for each device, with all of its settings. Throws if a device names a setting that is not there.
std::set<std::string> describe_devices(const Snapshot& snapshot) {
  std::set<std::string> devices;
  const auto value = [&](const std::optional<SettingId>& id) { return ' ' + value_of(snapshot, id); };
  for (const Controller& controller : snapshot.controllers) {
    std::string line =
        fmt::format("{} {} {}", controller.name, controller.key, fmt::join(queues_of(snapshot, controller), ","));
    for (const Disk& disk : controller.disks) line += value(disk.rq_affinity);
    for (const Queue& queue : controller.queues) line += value(queue.vector ? queue.vector->thread : queue.io_cpu);
    devices.insert(line);
  }
  for (const auto& [name, nic] : snapshot.nics) {
    std::string line = name;
    for (const NicVector& served : nic.vectors) line += value(served.vector.affinity);
    for (const ReceiveQueue& queue : nic.receive_queues) line += value(queue.rps) + value(queue.rfs_flows);
    devices.insert(line);
  }
  return devices;
}

std::size_t count_lost(const std::set<std::string>& whole, const Snapshot& damaged) {
  const auto left = describe_devices(damaged);
  return std::ranges::count_if(whole, [&](const std::string& device) { return !left.contains(device); });
}

TEST(Damage, ToOneFileCostsAtMostOneDeviceAndOneWarning) {
  FakeHost host = busy_host();
  const WatchedRoot watched{host.root()};
  const auto whole = describe_devices(read_snapshot(watched));
  ASSERT_EQ(whole.size(), 5);

  std::mt19937 random{1};
  unsigned warned = 0;
  for (const auto& [name, count] : watched.reads) {
    const auto path = host.root().resolve(name);
    // These tell which NICs matter, so that the loss of one takes both ports of the bond.
    if (!path || name == "/proc/net/route" || name.ends_with("ctl/nvme2/address") ||
        name.ends_with("ctl/nvme2/transport"))
      continue;
    const MemoryRoot::Entry original = host.root().entries().at(*path);
    std::string noise(1 + random() % 40, '\0');
    for (char& byte : noise) byte = static_cast<char>(random());
    const std::array<std::optional<std::string>, 5> damages{
        std::nullopt, "", original.content.substr(0, random() % (original.content.size() + 1)), noise, "4294967295"};
    for (const auto& damage : {damages[random() % 3], damages[3 + random() % 2]}) {
      SCOPED_TRACE(*path + " holds " + quote(damage.value_or("(missing)")));
      host.root().remove(*path);
      if (damage) host.root().add_file(*path, *damage, original.permissions);
      const Snapshot snapshot = read_snapshot(host.root());
      EXPECT_LE(snapshot.warnings.size(), 1);
      EXPECT_LE(count_lost(whole, snapshot), 1);
      EXPECT_EQ(snapshot.controllers.size(), 3);
      warned += snapshot.warnings.empty() ? 0 : 1;
    }
    host.root().add_file(*path, original.content, original.permissions);
  }
  EXPECT_GT(warned, 100);
}

TEST(Damage, ToManyFilesOfADeviceIsOneWarningThatNamesAFile) {
  FakeHost host = busy_host();
  for (const int irq : {41, 42}) host.write(fmt::format("/proc/irq/{}/smp_affinity_list", irq), "zero");
  const Snapshot snapshot = read_snapshot(host.root());
  ASSERT_EQ(snapshot.warnings.size(), 1);
  EXPECT_EQ(snapshot.warnings[0].message(), "/proc/irq/41/smp_affinity_list: 'zero' is not a CPU list such as 0-3,8");
}

TEST(Damage, ADeviceThatVanishesAtAnyMomentCostsOnlyItself) {
  const FakeHost whole_host = busy_host();
  const auto whole = describe_devices(read_clean(whole_host));
  for (const char* device : {"/sys/class/nvme/nvme1/device", "/sys/class/net/eth1/device", "/sys/class/nvme/nvme2"}) {
    const std::string directory = whole_host.root().resolve(device).value();
    bool vanished = true;
    for (unsigned moment = 0; vanished; moment += 17) {
      SCOPED_TRACE(fmt::format("{} at access {}", device, moment));
      MemoryRoot tree = whole_host.root();
      WatchedRoot root{tree};
      unsigned accesses = 0;
      root.before_access = [&] {
        if (accesses++ == moment) tree.remove(directory);
      };
      const Snapshot snapshot = read_snapshot(root, {.held = {{SettingKind::Rps, "eth0"}, {SettingKind::Rps, "eth1"}}});
      vanished = accesses > moment;
      EXPECT_LE(snapshot.warnings.size(), 1);
      EXPECT_LE(count_lost(whole, snapshot), 1);
      for (const Controller& controller : snapshot.controllers) {
        EXPECT_FALSE(controller.is_live() && controller.queues.empty()) << "half of " << controller.name;
      }
    }
  }
}

TEST(Cost, NoFileIsReadTwice) {
  const FakeHost host = busy_host();
  const WatchedRoot root{host.root()};
  EXPECT_EQ(read_snapshot(root).controllers.size(), 3);
  for (const auto& [path, count] : root.reads) EXPECT_EQ(count, 1) << path;
}

TEST(Cost, EachVectorTakesAFewAccesses) {
  const auto accesses_for = [](unsigned drives) {
    FakeHost host{{.nodes = {{"0-15"}, {"16-31"}}}};
    FakeDrive drive{.queues = {}};
    for (unsigned cpu = 0; cpu < 32; ++cpu) drive.queues.push_back({std::to_string(cpu)});
    for (unsigned added = 0; added < drives; ++added) host.add_drive(drive);
    WatchedRoot root{host.root()};
    unsigned accesses = 0;
    root.before_access = [&] { ++accesses; };
    EXPECT_EQ(read_snapshot(root).controllers.size(), drives);
    return accesses;
  };
  EXPECT_LE(accesses_for(9) - accesses_for(1), 8 * 33 * 8);
}

TEST(Damage, AStateThatNoKernelPrintsIsAWarning) {
  FakeHost host = FakeHost::standard();
  host.write("/sys/class/nvme/nvme0/state", "deleting (no IO)");
  EXPECT_FALSE(read_clean(host).controllers.at(0).is_live());
  host.write("/sys/class/nvme/nvme0/state", "liv");
  EXPECT_EQ(read_snapshot(host.root()).warnings.at(0).cause, "'liv' is not a controller's state");
}

TEST(Cost, OnlyTablesMayBeLarge) {
  FakeHost host;
  for (const char* file : {"/proc/cmdline", "/proc/interrupts"}) host.write(file, std::string(65536, 'a'));
  EXPECT_EQ(read_snapshot(host.root()).warnings.at(0).message(), "/proc/cmdline: larger than 64 KiB");
  EXPECT_TRUE(host.root().read("/proc/interrupts"));
}

}  // namespace
}  // namespace nvmebalance
