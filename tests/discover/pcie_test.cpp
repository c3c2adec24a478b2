#include "discover/helpers.hpp"
#include "discover/irq/interrupt_names.hpp"

namespace nvmebalance {
namespace {

const auto standard_queues = ElementsAre("q0 irq 40 on 0-7", "q1 from 0-3 irq 41 on 0-3", "q2 from 4-7 irq 42 on 4-7");

std::vector<std::string> first_queues(const FakeHost& host) {
  const Snapshot snapshot = read_clean(host);
  return queues_of(snapshot, snapshot.controllers.at(0));
}

// One letter for each vector: managed, writable or unknown.
std::string managed_letters(const FakeHost& host) {
  std::string letters;
  for (const Controller& controller : read_clean(host).controllers) {
    for (const Queue& queue : controller.queues) {
      const auto managed = queue.vector.value().managed;
      letters += !managed.has_value() ? '?' : *managed ? 'm' : 'w';
    }
  }
  return letters;
}

FakeHost host_with(const FakeDrive& drive) {
  FakeHost host;
  host.add_drive(drive);
  return host;
}

TEST(Pcie, ReadsADrive) {
  const Snapshot snapshot = read_clean(FakeHost::standard());
  ASSERT_EQ(snapshot.controllers.size(), 1);
  const Controller& drive = snapshot.controllers[0];
  EXPECT_EQ(drive.name, "nvme0");
  EXPECT_EQ(drive.key, "0000:81:00.0");
  EXPECT_EQ(drive.serial, "S0");
  EXPECT_EQ(drive.model, "Example NVMe SSD");
  EXPECT_EQ(drive.reported_node, 1);
  EXPECT_THAT(queues_of(snapshot, drive), standard_queues);
  EXPECT_EQ(drive.queues[2].vector->effective, cpus("4"));
  EXPECT_EQ(drive.disks.at(0).device, 259U << 20);
  EXPECT_EQ(drive.disks[0].rq_affinity, (SettingId{SettingKind::RqAffinity, drive.key, "n1"}));

  const Setting& affinity = snapshot.settings.at({SettingKind::IrqAffinity, drive.key, "q2"});
  EXPECT_EQ(affinity.path, "/proc/irq/42/smp_affinity_list");
  EXPECT_EQ(affinity.irq, IrqId{42});
  EXPECT_EQ(affinity.owner, "nvme0q2");
}

TEST(Pcie, ListsControllersByNumberThenFunctionsWithoutTheDriver) {
  FakeHost host;
  host.add_pci_function("0000:00:04.0", 0x010802, -1);
  host.add_pci_function("0000:00:05.0", 0x010601, -1);
  for (int drive = 0; drive < 11; ++drive) host.add_drive();
  const auto controllers = read_clean(host).controllers;
  ASSERT_EQ(controllers.size(), 12);
  EXPECT_EQ(controllers[2].name, "nvme2");
  EXPECT_EQ(controllers[10].name, "nvme10");
  EXPECT_EQ(controllers[11].label(), "0000:00:04.0");
  EXPECT_EQ(controllers[11].reported_node, -1);
  EXPECT_FALSE(controllers[11].is_live());
}

TEST(Pcie, GivesTheSameQueuesFromEverSparserTrees) {
  FakeHost host = FakeHost::standard();
  const auto without = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) host.remove(path);
    EXPECT_THAT(first_queues(host), standard_queues) << paths.front();
    EXPECT_EQ(read_clean(host).controllers.at(0).key, "0000:81:00.0") << paths.front();
  };
  const std::string drive = "/sys/class/nvme/nvme0/";
  without({"/sys/kernel/irq"});
  without({drive + "device/msi_irqs"});
  without({"/proc/irq/40/nvme0q0", "/proc/irq/41/nvme0q1", "/proc/irq/42/nvme0q2"});
  without({"/proc/irq/41/smp_affinity_list"});
  for (int cpu = 0; cpu < 8; ++cpu) host.remove(fmt::format("{}nvme0n1/mq/{}/cpu{}", drive, cpu / 4, cpu));
  without({drive + "state", drive + "transport", drive + "address", drive + "device"});
  without({"/sys/class/nvme", "/sys/bus/pci"});
  EXPECT_EQ(read_clean(host).settings.at({SettingKind::IrqAffinity, "0000:81:00.0", "q1"}).path,
            "/proc/irq/41/smp_affinity");
}

TEST(Pcie, ReadsATreeOfPlainDirectories) {
  MemoryRoot root;
  root.add_file("/sys/devices/system/node/node0/cpumap", "0f");
  root.add_file("/sys/devices/system/node/node1/cpumap", std::string{"f0\n\0\0", 5});
  root.add_file("/sys/class/nvme/nvme0/device/numa_node", "1");
  root.add_file("/sys/block/nvme0n1/mq/1/cpu_list", "4, 5, 6, 7");
  root.add_file("/proc/irq/42/smp_affinity_list", "1");
  root.add_directory("/proc/irq/42/nvme0q2");
  const Snapshot snapshot = read_snapshot(root);
  EXPECT_THAT(snapshot.warnings, IsEmpty());
  EXPECT_EQ(snapshot.processors.online, cpus("0-7"));
  EXPECT_EQ(snapshot.controllers.at(0).reported_node, 1);
  EXPECT_THAT(queues_of(snapshot, snapshot.controllers[0]), ElementsAre("q2 from 4-7 irq 42 on 1"));
}

TEST(Pcie, IsolatedCpusStillSubmit) {
  FakeHost host = FakeHost::standard();
  host.write("/sys/block/nvme0n1/mq/1/cpu_list", "4, 5");
  EXPECT_THAT(first_queues(host), standard_queues);
}

TEST(Pcie, FindsHandlersAfterChipNamesOfAnyLength) {
  const auto rows = reading::parse_interrupts(
      "           CPU0       CPU1\n"
      " 39:          1          2  xen-dyn    -event     eth0-q0-rx\n"
      " 41:          0 4294967295   ITS-MSI 524289 Edge      nvme0q1\n"
      " 42:          0          0  IR-PCI-MSIX-0000:81:00.0    2-edge      nvme0q2\n"
      " 43:          0          0  1f00.msi  16-fasteoi   i801_smbus, nvme1q0, nvme1q1\n"
      "NMI:          0          0   Non-maskable interrupts\n");
  EXPECT_EQ(rows.size(), 4);
  EXPECT_THAT(rows.at(IrqId{39}).handlers, ElementsAre("eth0-q0-rx"));
  EXPECT_THAT(rows.at(IrqId{41}).handlers, ElementsAre("nvme0q1"));
  EXPECT_THAT(rows.at(IrqId{42}).handlers, ElementsAre("nvme0q2"));
  EXPECT_THAT(rows.at(IrqId{43}).handlers, ElementsAre("i801_smbus", "nvme1q0", "nvme1q1"));
  EXPECT_EQ(rows.at(IrqId{43}).chip, "1f00.msi  16-fasteoi");
}

TEST(Pcie, TellsManagedVectorsAsFarAsThatShows) {
  EXPECT_EQ(managed_letters(FakeHost::standard()), "w??");
  EXPECT_EQ(managed_letters(host_with({.vectors = FakeVectors::Managed})), "wmm");
  EXPECT_EQ(managed_letters(host_with({.vectors = FakeVectors::Xen})), "www");
  EXPECT_EQ(managed_letters(host_with({.vectors = FakeVectors::Single})), "www");

  FakeHost modes = FakeHost::standard();
  modes.add_drive({.vectors = FakeVectors::Managed});
  EXPECT_EQ(managed_letters(modes), "wwwwmm");
  FakeHost timer = FakeHost::standard();
  timer.write("/proc/irq/0/smp_affinity_list", "0-7", 0444);
  EXPECT_EQ(managed_letters(timer), "www");

  FakeHost debug = FakeHost::standard();
  debug.write("/sys/kernel/debug/irq/irqs/41", "dstate: 0x1\n IRQD_ACTIVATED\n IRQD_AFFINITY_MANAGED");
  debug.write("/sys/kernel/debug/irq/irqs/42", "dstate: 0x1\n IRQD_ACTIVATED");
  EXPECT_EQ(managed_letters(debug), "wmw");
  debug.write("/sys/kernel/debug/irq/irqs/42", "", 0);
  EXPECT_EQ(managed_letters(debug), "wm?");
}

TEST(Pcie, VectorsBehindVmdCannotMove) {
  FakeHost host = host_with({.address = "10000:01:00.0"});
  EXPECT_FALSE(read_clean(host).controllers.at(0).behind_vmd) << "bypass mode";
  EXPECT_FALSE(read_clean(host).controllers.at(0).module_knows_chip);
  for (const int irq : {40, 41, 42}) host.write(fmt::format("/sys/kernel/irq/{}/chip_name", irq), "VMD-MSI");
  EXPECT_TRUE(read_clean(host).controllers.at(0).behind_vmd);
  EXPECT_EQ(managed_letters(host), "mmm");
}

TEST(Pcie, ASharedPinIsOneVectorNamedAfterTheIoQueue) {
  FakeHost host = host_with({.queues = {{"0-7", "2"}}, .vectors = FakeVectors::Single});
  EXPECT_FALSE(read_clean(host).controllers.at(0).queues.at(1).vector->foreign_sharers);
  host.remove("/sys/class/nvme/nvme0/device/msi_irqs");
  host.write("/sys/class/nvme/nvme0/device/irq", "40");
  host.write("/sys/kernel/irq/40/actions", "nvme0q1,ehci_hcd:usb1,nvme0q0");
  EXPECT_THAT(first_queues(host), ElementsAre("q0 irq 40 on 2", "q1 from 0-7 irq 40 on 2"));
  const Vector admin = read_clean(host).controllers.at(0).queues.at(0).vector.value();
  EXPECT_EQ(admin.affinity->item, "q1");
  EXPECT_TRUE(admin.foreign_sharers);
}

TEST(Pcie, HasReadPollAndUnmappedQueues) {
  const FakeHost host = host_with({.queues = {{"0-7"}, {"", "3"}, {"0-7"}, {.cpus = "0-7", .polled = true}}});
  EXPECT_THAT(first_queues(host), ElementsAre("q0 irq 40 on 0-7", "q1 from 0-7 irq 41 on 0-7", "q2 irq 42 on 3",
                                              "q3 from 0-7 irq 43 on 0-7", "q4 from 0-7 polled"));
}

TEST(Pcie, AQueueWhoseVectorIsLostIsNotTakenForPolled) {
  FakeHost host = FakeHost::standard();
  host.remove("/sys/class/nvme/nvme0/device/msi_irqs/42");
  EXPECT_EQ(first_queues(host).back(), "q2 from 4-7");
}

TEST(Pcie, UnderMultipathTheHiddenDiskCounts) {
  const FakeHost host = host_with({.rq_affinity = 2, .multipath = 3});
  const Snapshot snapshot = read_clean(host);
  ASSERT_EQ(snapshot.controllers.size(), 1);
  const Controller& drive = snapshot.controllers[0];
  ASSERT_EQ(drive.disks.size(), 1);
  EXPECT_EQ(drive.disks[0].name, "nvme3c0n1");
  EXPECT_EQ(drive.disks[0].head, "nvme3n1");
  EXPECT_EQ(drive.disks[0].device, 259U << 20);
  EXPECT_EQ(value_of(snapshot, drive.disks[0].rq_affinity), "2");
  EXPECT_EQ(drive.subsystem, "nvme-subsys3");
  EXPECT_THAT(queues_of(snapshot, drive), standard_queues);
}

TEST(Pcie, FindsTheThreadThatRunsAHandler) {
  FakeHost host = host_with({.threaded = true});
  const auto thread_of_q2 = [&]() -> std::optional<int> {
    const Snapshot snapshot = read_clean(host);
    const auto id = snapshot.controllers.at(0).queues.at(2).vector->thread;
    return id ? snapshot.settings.at(*id).thread : std::nullopt;
  };
  EXPECT_EQ(thread_of_q2(), 1042);
  EXPECT_EQ(read_clean(host).settings.at({SettingKind::ThreadAffinity, "0000:81:00.0", "q2"}).value, "4");

  host.remove("/proc/2");
  host.write("/proc/5000/comm", "irq/42-nvme0q2");
  host.write("/proc/5000/status", "PPid:\t900\nCpus_allowed_list:\t0-7");
  EXPECT_EQ(thread_of_q2(), 1042) << "a user's process of that name";
  host.write("/proc/1043/comm", "irq/42-s-nvme0q");
  host.write("/proc/1043/status", "PPid:\t2\nCpus_allowed_list:\t4");
  EXPECT_EQ(thread_of_q2(), 1043);
  host.write("/sys/module/nvme/parameters/use_threaded_interrupts", "0");
  EXPECT_EQ(thread_of_q2(), std::nullopt);
}

TEST(Pcie, AThreadThatTheKernelHoldsInPlaceIsNoLever) {
  for (const bool is_fixed : {false, true}) {
    // The version says the opposite each time, as a backport or a revert would have it.
    FakeHost host{{.kernel = is_fixed ? "6.12.30" : "7.3.0"}};
    EXPECT_EQ(read_clean(host).fixed_irq_threads, !is_fixed) << "without a thread to ask";
    host.add_drive({.queues = {{"0-7"}}, .threaded = true});
    host.write("/proc/1041/stat",
               std::string{"1041 (irq/41-nvme0q1) S 2 0 0 0 -1 "} + (is_fixed ? "69238848" : "2129984"));
    const Snapshot snapshot = read_clean(host);
    EXPECT_EQ(snapshot.controllers.at(0).queues.at(1).vector->thread.has_value(), !is_fixed);
    EXPECT_EQ(snapshot.fixed_irq_threads, is_fixed);
  }
}

TEST(Pcie, AnOldKernelShowsNoNumberForAHiddenDisk) {
  FakeHost host = host_with({.multipath = 3});
  host.write("/proc/diskstats", "   0       0 nvme3c0n1 0 0 0 0 0 0 0 0 0 0 0");
  EXPECT_EQ(read_clean(host).controllers.at(0).disks.at(0).device, std::nullopt);
}

TEST(Pcie, NothingIsReadThatCouldBlock) {
  FakeHost host = FakeHost::standard();
  host.add_drive({.state = "resetting"});
  const WatchedRoot root{host.root()};
  const Snapshot snapshot = read_snapshot(root, {.blocked = {{SettingKind::RqAffinity, "0000:81:00.0", "n1"}}});
  for (const auto& [path, count] : root.reads) {
    EXPECT_THAT(path, testing::Not(testing::ContainsRegex("/queue/|/mq/")));
  }
  EXPECT_EQ(snapshot.controllers.at(0).disks.at(0).rq_affinity, std::nullopt);
  EXPECT_THAT(queues_of(snapshot, snapshot.controllers[0]), standard_queues);
  EXPECT_EQ(snapshot.controllers.at(1).key, "0000:82:00.0");
  EXPECT_EQ(snapshot.controllers[1].serial, "S1");
  EXPECT_THAT(snapshot.controllers[1].queues, IsEmpty());
}

TEST(Pcie, ALiveHostIsNeverAskedForTheWholeInterruptTable) {
  FakeHost host = FakeHost::standard();
  host.write("/sys/kernel/irq/42/actions", "");
  host.remove("/sys/kernel/irq/40/chip_name");
  WatchedRoot root{host.root()};
  root.live = true;
  EXPECT_EQ(read_snapshot(root, {.topology_from_files = true}).controllers.at(0).queues.size(), 3);
  EXPECT_FALSE(root.reads.contains("/proc/interrupts"));
}

}  // namespace
}  // namespace nvmebalance
