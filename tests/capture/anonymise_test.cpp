#include "capture/anonymise.hpp"

#include <gmock/gmock.h>

#include "capture/recorder.hpp"
#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "support/values.hpp"

namespace nvmebalance {
namespace {

TEST(Recorder, KeepsWhatWasAskedAndNoMore) {
  MemoryRoot machine;
  machine.add_file("/sys/devices/a/read", "1", 0444);
  machine.add_file("/sys/devices/a/listed", "2", 0640);
  machine.add_file("/sys/devices/a/unreadable", "3", 0200);
  machine.add_link("/sys/devices/a/dangling", "nowhere");
  machine.add_file("/sys/devices/b/untouched", "4");
  machine.add_link("/sys/class/a", "/sys/devices/a");
  const Recorder recorder{machine};
  EXPECT_EQ(recorder.read("/sys/class/a/read"), "1");
  EXPECT_FALSE(recorder.read("/sys/class/a/unreadable"));
  EXPECT_FALSE(recorder.read("/sys/class/a/missing"));
  EXPECT_TRUE(recorder.list("/sys/class/a"));
  recorder.note("/run/answer", "5");

  const MemoryRoot& copy = recorder.recording();
  EXPECT_EQ(copy.list("/sys/class/a"), machine.list("/sys/class/a"));
  EXPECT_EQ(copy.entries().at("/sys/class/a").content, "../devices/a");
  EXPECT_EQ(copy.read("/sys/class/a/read"), "1");
  EXPECT_EQ(copy.status("/sys/class/a/read").value().permissions, 0444U);
  EXPECT_EQ(copy.read("/sys/class/a/listed"), "");
  EXPECT_FALSE(copy.read("/sys/class/a/unreadable"));
  EXPECT_FALSE(copy.exists("/sys/class/a/dangling"));
  EXPECT_FALSE(copy.exists("/sys/devices/b"));
  EXPECT_EQ(copy.read("/run/answer"), "5");
}

TEST(Pseudonyms, KeepWhatPlansDependOn) {
  Pseudonyms names;
  EXPECT_EQ(names.host_address("10.1.2.3"), "198.18.0.1");
  EXPECT_EQ(names.host_address("FD00:0::7"), "2001:db8::2");
  EXPECT_EQ(names.host_address("fd00::7"), "2001:db8::2");
  EXPECT_EQ(names.host_address("fe80::21b:21ff:fea0:b1c2%eth0"), "fe80::3%eth0");
  EXPECT_EQ(names.host_address("nn-0x20000090fa942779:pn-0x10000090fa942779"), "host-4");
  EXPECT_EQ(names.host_address("10.1.2.3"), "198.18.0.1");
  EXPECT_EQ(names.host_address("127.0.0.1"), "127.0.0.1");
  EXPECT_EQ(names.host_address("::1"), "::1");
  EXPECT_EQ(names.within("enx001b21a0b1c2-rx-0 0x001b21a0b1c2 0000:3b:00.0"),
            "enx020000000001-rx-0 0x001b21a0b1c2 0000:3b:00.0");
  EXPECT_EQ(names.within("/F8B3781A-1e82-4818-a1c3-63d806ec15bb/"),
            "/" + names.uuid("f8b3781a-1e82-4818-a1c3-63d806ec15bb") + "/");
}

class Anonymise : public testing::Test {
 protected:
  Anonymise() {
    host.remove("/proc/sys/kernel/osrelease");
    host.write("/proc/version", "Linux version 6.12.30 (me@private.example) #1 SMP PREEMPT_RT");
    host.write("/proc/cpuinfo", "processor\t: 0\nSerial\t\t: private");
    host.write("/proc/77/comm", "private-database");
    host.add_drive({.node = -1, .threaded = true, .serial = "private"});
    host.remove("/proc/2/task");
    host.write("/var/lib/nvmebalance/probes/0000:81:00.0",
               "version 1\naddress 0000:81:00.0\nserial private\nmodel Example NVMe SSD\n"
               "layout node0 0-3\nlayout node1 4-7\nnode 1");
    host.add_nic({.name = "enx001b21a0b1c2"});
    for (const auto* target : {"10.99.0.1", "10.99.0.1", "fd99::1"}) {
      const auto path = host.add_tcp_controller(
          {.traddr = target, .host_traddr = "10.99.0.2", .interface = "enx001b21a0b1c2", .nqn = "private-array"});
      host.write(path + "/hostnqn", "nqn.2014-08.org.nvmexpress:private-host");
      host.write(path + "/hostid", "f8b3781a-1e82-4818-a1c3-63d806ec15bb");
      host.write(path + "/dhchap_secret", target[0] == 'f' ? "none" : "DHHC-1:00:private:");
      host.write(path + "/tls_key", "private");
    }
    host.write("/run/nvmebalance/captured/connections",
               "version 1\nroute nvme1 enx001b21a0b1c2\nsocket nvme1 10.99.0.2 40312");

    const Recorder recorder{host.root()};
    real = read_snapshot(recorder);
    capture = anonymise(recorder.recording(), pseudonyms);
    captured = read_snapshot(capture);
  }

  FakeHost host{{.cmdline = "rd.iscsi.password=private isolcpus=managed_irq,7 -- nohz_full=6"}};
  Pseudonyms pseudonyms;
  MemoryRoot capture;
  Snapshot real, captured;
};

TEST_F(Anonymise, LeavesNoIdentifierOrSecret) {
  for (const auto& [path, entry] : capture.entries()) {
    for (const auto* telltale : {"private", "10.99", "0100630A", "fd99", "001b21", "f8b3781a"}) {
      EXPECT_THAT(path + ' ' + entry.content, testing::Not(testing::HasSubstr(telltale)));
    }
  }
}

TEST_F(Anonymise, HidesKeysAndHostIdentifiersThatDiscoveryDoesNotRead) {
  const MemoryRoot whole = anonymise(host.root(), pseudonyms);
  for (const std::string name : {"hostnqn", "hostid", "dhchap_secret", "tls_key"}) {
    EXPECT_THAT(whole.read("/sys/class/nvme/nvme1/" + name).value(),
                testing::Not(testing::ContainsRegex("private|f8b3781a")));
  }
}

TEST_F(Anonymise, KeepsWhatIsEqualEqual) {
  ASSERT_EQ(captured.controllers.size(), 4U);
  const auto connection = [&](std::size_t index) { return captured.controllers[index].connection.value(); };
  EXPECT_EQ(connection(1).traddr, connection(2).traddr);
  EXPECT_NE(connection(1).traddr, connection(3).traddr);
  EXPECT_EQ(connection(1).sockets.at(0).local_address, connection(1).host_traddr);
  EXPECT_EQ(captured.controllers[1].nqn, captured.controllers[2].nqn);
  EXPECT_NE(captured.controllers[0].serial, captured.controllers[1].serial);
  EXPECT_EQ(captured.controllers[0].probed_node, NodeId{1});

  const Activity activity = anonymise({.nic_bytes = {{"enx001b21a0b1c2", 1}}}, pseudonyms);
  EXPECT_THAT(connection(1).ports, testing::ElementsAre(activity.nic_bytes.begin()->first));
}

TEST_F(Anonymise, KeepsWhatAPlanNeeds) {
  EXPECT_THAT(captured.warnings, testing::IsEmpty());
  EXPECT_EQ(captured.settings.size(), real.settings.size());
  EXPECT_EQ(captured.processors.isolated, cpus("7"));
  EXPECT_TRUE(captured.forced_irq_threads);
  EXPECT_TRUE(captured.controllers.at(0).queues.at(1).vector.value().thread);
}

TEST(Pseudonyms, ReplaceAMacThatWasCutShort) {
  EXPECT_EQ(Pseudonyms{}.within("napi/enx001b21a-8 enx001b21"), "napi/enx020000000001-8 enx020000000002");
}

TEST_F(Anonymise, KeepsABareAddressOnlyIfItIsOnThePciBus) {
  MemoryRoot tree;
  tree.add_file("/sys/a/address", "10.99.0.1\n");
  tree.add_file("/sys/b/address", "0000:81:00.0\n");
  const MemoryRoot result = anonymise(tree, pseudonyms);
  EXPECT_THAT(result.read("/sys/a/address").value(), testing::StartsWith("198.18."));
  EXPECT_EQ(result.read("/sys/b/address"), "0000:81:00.0\n");
}

}  // namespace
}  // namespace nvmebalance
