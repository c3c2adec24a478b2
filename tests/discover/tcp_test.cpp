#include <fmt/ranges.h>

#include "base/text.hpp"
#include "discover/helpers.hpp"

namespace nvmebalance {
namespace {

// The workers' CPUs, queue by queue, with a bar between controllers.
std::string workers_of(const FakeHost& host) {
  std::vector<std::string> words;
  for (const Controller& controller : read_clean(host).controllers) {
    if (!words.empty()) words.emplace_back("|");
    for (const Queue& queue : controller.queues) words.push_back(spell(queue.worker));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

FakeHost two_controllers(const FakeMachine& machine) {
  FakeHost host{machine};
  host.add_tcp_controller({.queues = {"4-7", "0-3"}});
  host.add_tcp_controller({.queues = {"0-7", "0-3", "4-7"}});
  return host;
}

TEST(Tcp, ACapturedQueueCapCountsUnlessMoreQueuesAreInUse) {
  FakeHost host = two_controllers({});
  host.write("/run/nvmebalance/captured/queues-nvme0", "2");
  host.write("/run/nvmebalance/captured/queues-nvme1", "2");
  const Snapshot snapshot = read_clean(host);
  EXPECT_EQ(snapshot.controllers[0].connection->queues_granted, 2);
  EXPECT_EQ(snapshot.controllers[1].connection->queues_granted, std::nullopt);
}

TEST(Tcp, AFabricsDiskIsOneDiskWithItsNicsInterrupts) {
  FakeHost host;
  host.add_nic();
  host.add_tcp_controller({.host_traddr = "192.0.2.1", .iopolicy = "round-robin"});
  const Snapshot snapshot = read_clean(host);
  ASSERT_EQ(snapshot.controllers.size(), 1);
  const Controller& controller = snapshot.controllers[0];
  ASSERT_EQ(controller.disks.size(), 1);
  EXPECT_EQ(controller.disks[0].name, "nvme0c0n1");
  EXPECT_EQ(controller.iopolicy, "round-robin");
  EXPECT_THAT(queues_of(snapshot, controller), ElementsAre("q1 from 0-7"));
  const Connection& connection = controller.connection.value();
  EXPECT_EQ(connection.traddr, "192.0.2.10");
  EXPECT_EQ(connection.trsvcid, "4420");
  EXPECT_EQ(connection.host_traddr, "192.0.2.1");
  EXPECT_THAT(connection.ports, ElementsAre("eth0"));
  EXPECT_EQ(snapshot.nics.at("eth0").vectors.size(), 3);
}

TEST(Tcp, TheKeyOutlivesAReconnectButNotAnotherTarget) {
  const auto key = [](const FakeTcpController& controller, const std::string& more = "") {
    FakeHost host;
    const std::string address = host.add_tcp_controller(controller) + "/address";
    host.write(address, std::string{trim(host.root().read(address).value())} + more);
    return read_clean(host).controllers.at(0).key;
  };
  EXPECT_EQ(key({}, ",src_addr=192.0.2.1"), key({.state = "connecting"}));
  EXPECT_NE(key({}), key({.traddr = "192.0.2.11"}));
  EXPECT_NE(key({}), key({.trsvcid = "4421"}));
  EXPECT_NE(key({}), key({.nqn = "nqn.2020-01.example:other"}));
}

TEST(Tcp, AConnectingControllerHasItsNicButNoQueuesYet) {
  FakeHost host{{.offline = "3,7"}};
  host.add_nic();
  const std::string directory = host.add_tcp_controller({.queues = {"0", "1-3", "4", "5-7"}, .state = "connecting"});
  const Snapshot connecting = read_clean(host);
  EXPECT_FALSE(connecting.controllers.at(0).is_live());
  EXPECT_THAT(connecting.controllers[0].queues, IsEmpty());
  EXPECT_TRUE(connecting.nics.contains("eth0"));
  host.write(directory + "/state", "live");
  EXPECT_EQ(workers_of(host), "0 1 4 5");
}

TEST(Tcp, OlderKernelsPutTheNthWorkerOfASetOnCpuN) {
  for (const char* kernel : {"6.1.0-42-amd64", "6.12.12", "6.13.1", "unknown"}) {
    EXPECT_EQ(workers_of(two_controllers({.kernel = kernel})), "0 1 | 0 0 1") << kernel;
  }
  EXPECT_EQ(workers_of(two_controllers({.offline = "1", .kernel = "6.1.0"})), "0 2 | 0 0 2");
}

TEST(Tcp, NewerKernelsPickTheLeastUsedOfTheQueuesOwnCpus) {
  for (const char* kernel : {"6.12.13", "6.12.122+deb12-amd64", "6.14.0-15-generic", "7.0"}) {
    EXPECT_EQ(workers_of(two_controllers({.kernel = kernel})), "4 0 | 1 2 5") << kernel;
  }
}

TEST(Tcp, FilesThatPlaceWorkersBeatThePrediction) {
  FakeHost listed = two_controllers({});
  listed.load_tcp_module({.workqueue = FakeWorkqueue::AlwaysBound, .cpu_affinity_list = "6-7"});
  EXPECT_EQ(workers_of(listed), "- - | - - -") << "they may have connected before the list was set";
  EXPECT_EQ(read_clean(listed).settings.at({SettingKind::CpuAffinityList, "nvme_tcp", ""}).value, "6-7");

  FakeHost host;
  host.add_tcp_controller({.queues = {"0-3", "4-7"}, .io_cpu = {"6", "unbound"}});
  EXPECT_EQ(workers_of(host), "6 -");
  const Snapshot snapshot = read_clean(host);
  EXPECT_EQ(value_of(snapshot, snapshot.controllers.at(0).queues.at(1).io_cpu), "unbound");
}

TEST(Tcp, TheWorkqueueIsReadEvenWithNoController) {
  FakeHost host{{.isolated = "7"}};
  host.load_tcp_module({.workqueue = FakeWorkqueue::Unbound, .cpus = "4-6", .strict = true});
  const Snapshot snapshot = read_clean(host);
  EXPECT_TRUE(snapshot.tcp_workers.unbound);
  EXPECT_EQ(value_of(snapshot, snapshot.tcp_workers.cpus), "4-6");
  EXPECT_EQ(value_of(snapshot, snapshot.tcp_workers.scope), "default");
  EXPECT_EQ(value_of(snapshot, snapshot.tcp_workers.strict), "1");
  EXPECT_EQ(snapshot.tcp_workers.host_limit, cpus("0-6"));
  EXPECT_EQ(value_of(snapshot, snapshot.rfs_table), "0");
  host.add_tcp_controller();
  EXPECT_EQ(workers_of(host), "-");
}

TEST(Tcp, TheParameterAloneDoesNotUnbindTheWorkqueue) {
  FakeHost host;
  host.add_tcp_controller();
  host.write("/sys/module/nvme_tcp/parameters/wq_unbound", "Y");
  EXPECT_FALSE(read_clean(host).tcp_workers.unbound);
  EXPECT_TRUE(read_clean(host).tcp_workers.can_be_unbound);
  EXPECT_EQ(read_clean(host).controllers[0].connection->binding, WorkerBinding::Unknown);
  host.load_tcp_module({.workqueue = FakeWorkqueue::AlwaysBound});
  EXPECT_FALSE(read_clean(host).tcp_workers.can_be_unbound);
}

TEST(Tcp, TheLastSetOfQueuesIsPolledIfTheDiskPolls) {
  FakeHost host;
  const std::string directory = host.add_tcp_controller({.queues = {"0-7", "0-3", "4-7"}});
  EXPECT_FALSE(read_clean(host).controllers.at(0).queues.at(1).polled);
  host.write(directory + "/nvme0c0n1/queue/io_poll", "1");
  const Controller controller = read_clean(host).controllers.at(0);
  EXPECT_FALSE(controller.queues.at(0).polled);
  EXPECT_TRUE(controller.queues.at(1).polled);
}

TEST(Tcp, OtherTransportsAreListed) {
  FakeHost host;
  host.write(host.add_tcp_controller() + "/transport", "rdma");
  const Controller controller = read_clean(host).controllers.at(0);
  EXPECT_EQ(controller.transport, "rdma");
  EXPECT_FALSE(controller.connection);
}

}  // namespace
}  // namespace nvmebalance
