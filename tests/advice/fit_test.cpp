// Advice must fit this kernel, this target and this volume.

#include "advice/hosts.hpp"
#include "capture/recorder.hpp"
#include "plan/advice/ranking.hpp"
#include "plan/module_gain.hpp"

namespace nvmebalance {
namespace {

std::vector<std::string> ranks_of(const Plan& plan) {
  std::vector<std::string> ranks;
  ranks.reserve(plan.advice.size());
  for (const Advice& advice : plan.advice) ranks.push_back(fmt::format("{} {}", name_of(advice.rank), advice.id));
  return ranks;
}

TEST(Ranking, RecommendsOneCureAndFoldsTheOthers) {
  const Scene scene = loaded_from_cpu_5(array_host(4));
  const Plan plan = with_module_advice(scene.plan(), scene.snapshot, scene.activity, scene.policy, scene.history);
  EXPECT_THAT(ranks_of(plan),
              ElementsAre("recommended unbound-workqueue", "alternative too-few-queues", "alternative install-module"));
  EXPECT_EQ(plan.advice[0].effect, "About 100% of the worker's runs are then on the submitter's node, not 0%.");
  EXPECT_THAT(plan.advice[0].price, HasSubstr("Passthrough"));
  for (const std::string& text : {plan_text(scene), status_text(scene)}) {
    EXPECT_THAT(text,
                ContainsRegex("Recommended for nvme0 .*effect .*price .*\n    nvmebalance remedy unbound-workqueue\n"
                              "\nAlternatives.*too-few-queues"));
    EXPECT_THAT(text, Not(HasSubstr("--nr-io-queues")));
  }
  EXPECT_THAT(plan_text(scene, Rows::All), HasSubstr("--nr-io-queues"));
  EXPECT_THAT(status_text(scene, {.detail = Rows::All}), HasSubstr("--nr-io-queues"));
}

TEST(Ranking, KeepsAdviceForAnotherFaultInView) {
  Scene scene = loaded_from_cpu_5(array_host(4));
  scene.load("nvme0", "5", 45'000);
  EXPECT_THAT(ranks_of(scene.plan()),
              ElementsAre("recommended unbound-workqueue", "further iopolicy-numa", "alternative too-few-queues"));
}

TEST(Ranking, GivesAnyRecommendationAnEffectAndAPrice) {
  // These come with their own, or never count for the verdict.
  const std::set<std::string_view> exempt{"unbound-workqueue", "iopolicy-numa", "reconnect",
                                          "install-module",    "slow-link",     "kernel-submitter",
                                          "remote-submitter",  "arfs",          "unit-left-alone"};
  for (const std::string_view id : all_advice_ids) {
    const Advice advice = ranked({{.id = AdviceId::named(id)}}, {}).at(0);
    EXPECT_EQ(advice.rank, Rank::Recommended);
    EXPECT_TRUE(exempt.contains(id) || (!advice.effect.empty() && !advice.price.empty())) << id;
  }
}

TEST(UnboundWorkqueue, IsPricedForThePathsThatTheVolumeHas) {
  const auto advice_for = [](const FakeHost& host) {
    return advice_on(loaded_from_cpu_5(host).plan(), "unbound-workqueue");
  };
  FakeHost lone = array_host(1);
  EXPECT_THAT(advice_for(lone).price, HasSubstr("last path of nvme0n1"));
  EXPECT_EQ(advice_for(lone).command, "nvmebalance remedy unbound-workqueue") << "the risk is the operator's to accept";
  lone.write("/sys/class/nvme/nvme0/ctrl_loss_tmo", "0");
  EXPECT_THAT(advice_for(lone).price, ContainsRegex("next boot.*ctrl_loss_tmo"));
  lone.write("/sys/class/nvme/nvme0/fast_io_fail_tmo", "7");
  EXPECT_THAT(advice_for(lone).price, ContainsRegex("next boot.*fast_io_fail_tmo"));
  EXPECT_EQ(advice_for(lone).command, "nvmebalance remedy --persist unbound-workqueue");
}

TEST(UnboundWorkqueue, IsNotOfferedForALoadThatNoOneNodeCouldServe) {
  Scene scene{array_host(1)};
  scene.load("nvme0", "0-7");
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("too-few-queues"));
}

TEST(UnboundWorkqueue, SaysSoIfItsNicIsLeftAlone) {
  EXPECT_THAT(advice_on(loaded_from_cpu_5(array_host(2), "network: off").plan(), "unbound-workqueue").effect,
              HasSubstr("network: always"));
}

TEST(PrintedCommands, NeverDisconnectOrResetByThemselves) {
  for (const FakeWorkqueue workqueue : {FakeWorkqueue::AlwaysBound, FakeWorkqueue::Bound}) {
    FakeHost host = array_host(4, workqueue);
    host.mount("nvme0n1", "/srv");
    for (int path = 0; path < 4; ++path) host.write(fmt::format("/sys/class/nvme/nvme{}/fast_io_fail_tmo", path), "7");
    const std::string text = plan_text(loaded_from_cpu_5(host), Rows::All);
    ASSERT_THAT(text, HasSubstr("too-few-queues"));
    EXPECT_THAT(text, Not(ContainsRegex("disconnect|delete_controller|nvme (connect|reset)|--yes")));
  }
}

TEST(MoreQueues, AreTheFewestThatHelpWithAWordOnTheTarget) {
  FakeHost host{{.nodes = {{"0-63"}, {"64-127"}, {"128-191"}, {"192-255"}}}};
  host.load_tcp_module({.workqueue = FakeWorkqueue::AlwaysBound});
  host.add_nic();
  for (int volume = 0; volume < 15; ++volume) host.add_tcp_controller({.queues = {"0-127", "128-255"}});
  Scene scene{host};
  scene.load("nvme0", "200");
  const Advice advice = advice_on(scene.plan(), "too-few-queues");
  EXPECT_THAT(advice.text, ContainsRegex("4 I/O queues, not 2.*next connect.*--nr-io-queues=4 "));
  EXPECT_THAT(advice.price, HasSubstr("memory on the target"));
  EXPECT_EQ(advice.command, std::nullopt);
}

TEST(MoreQueues, FollowTheRuleOfAKernelThatInterleavesThem) {
  const auto text_for = [](FakeMachine machine) {
    machine.kernel = "6.1.0";
    return advice_on(loaded_from_cpu_5(array_host(1, FakeWorkqueue::AlwaysBound, machine)).plan(), "too-few-queues")
        .text;
  };
  EXPECT_THAT(text_for({}), HasSubstr("--nr-io-queues=8 "));
  EXPECT_THAT(text_for({.nodes = {{"0,2,4,6"}, {"1,3,5,7"}}}), HasSubstr("--nr-io-queues=2 "));
  EXPECT_THAT(text_for({.nodes = {{"0-3,8-11"}, {"4-7,12-15"}}, .sibling_offset = 8}), HasSubstr("--nr-io-queues=8 "));
}

TEST(MoreQueues, AreNotPromisedWhereWorkersAreNumberedWithoutRegardToTheirQueues) {
  Scene scene{array_host(1, FakeWorkqueue::AlwaysBound,
                         {.nodes = {{"0-15,32-47"}, {"16-31,48-63"}}, .sibling_offset = 32, .kernel = "6.8.0"})};
  scene.load("nvme0", "20");
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("worker-remote"));
  EXPECT_THAT(scene.plan().advice.at(0).text, ContainsRegex("would not help.*on CPUs 0-15,32-47\\."));
}

TEST(MoreQueues, AreAskedForWhereThisHostConnects) {
  const auto text_with = [](const std::string& path, const std::string& content) {
    FakeHost host = array_host(1);
    host.write("/etc/nvme/discovery.conf", "# --traddr=192.0.2.10");
    host.write(path, content);

    const Recorder recorder{host.root()};
    const Connector connector = read_snapshot(recorder).tcp_workers.connector;
    EXPECT_EQ(read_snapshot(recorder.recording()).tcp_workers.connector, connector);
    EXPECT_FALSE(recorder.recording().exists("/etc/nvme")) << "it may hold keys";
    return advice_on(loaded_from_cpu_5(host).plan(), "too-few-queues").text;
  };
  EXPECT_THAT(text_with("/etc/nvme/discovery.conf", "-t tcp --traddr=192.0.2.10"),
              HasSubstr("/etc/nvme/discovery.conf"));
  EXPECT_THAT(text_with("/etc/nvme/config.json", R"([{"ports": [{"traddr": "192.0.2.10"}]}])"),
              HasSubstr(R"("nr_io_queues": 2 for its ports in /etc/nvme/config.json)"));
  EXPECT_THAT(text_with("/etc/stas/stacd.conf", "[Global]"), HasSubstr("nvme-stas"));
  EXPECT_THAT(text_with("/var/lib/kubelet/config.yaml", ""), HasSubstr("CSI driver"));
  EXPECT_THAT(text_with("/etc/nvme/hostnqn", "nqn"), HasSubstr("script or unit"));
}

TEST(MoreQueues, ThatTheTargetDoesNotGrantAreNotAdvised) {
  Scene scene = loaded_from_cpu_5(array_host(1, FakeWorkqueue::AlwaysBound, {.kernel = "6.1.0"}));
  scene.snapshot.controllers[0].connection->queues_granted = 4;
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("target-caps-queues"));
  EXPECT_THAT(scene.plan().advice.at(0).text, HasSubstr("than 4, and it would take 8"));
}

FakeDrive one_managed_queue(int node, const std::string& fires_on) {
  return {.node = node, .queues = {{.cpus = "0-7", .effective = fires_on}}, .vectors = FakeVectors::Managed};
}

TEST(ManagedVector, OnABarredCpuNamesTheKernelThatItsBootOptionNeeds) {
  const Scene scene{with_drive(one_managed_queue(0, "2"), {.kernel = "5.4.0"}), "exclude_cpus: 2"};
  EXPECT_THAT(advice_on(scene.plan(), "managed-vector-on-barred-cpu").text,
              ContainsRegex("managed_irq,2.*Linux 5\\.6"));
}

TEST(ManagedVector, IsOfferedAThreadWithItsPriceAndOnlyWhereThreadsMove) {
  const auto advice_for = [](const std::string& kernel) {
    return advice_on(loaded_from_cpu_5(with_drive(one_managed_queue(0, "2"), {.kernel = kernel})).plan(),
                     "managed-vector-remote");
  };
  EXPECT_THAT(advice_for("6.18.0").text,
              ContainsRegex("use_threaded_interrupts.*3\\.7M to 1\\.3M IOPS.*nvmebalance trial"));
  EXPECT_EQ(advice_for("6.18.0").command, std::nullopt);
  EXPECT_THAT(advice_for("6.19.0").text, AllOf(HasSubstr("CPUs 0-3"), Not(HasSubstr("thread"))));
}

TEST(WhereToRun, IsNowhereForAnArrayThatFinishesOnBothNodes) {
  FakeHost host = with_drive(one_managed_queue(0, "2"));
  host.add_drive(one_managed_queue(1, "6"));
  host.add_stacked_device("md0", {"nvme0n1", "nvme1n1"});
  for (const char* side : {"0-3", "4-7"}) {
    Scene scene{host};
    for (const char* name : {"nvme0", "nvme1"}) scene.load(name, side);
    ASSERT_THAT(advice_ids(scene.plan()), ElementsAre("managed-vector-remote")) << side;
    EXPECT_THAT(scene.plan().advice[0].text, AllOf(HasSubstr("no side is better"), Not(HasSubstr("on CPUs"))));
  }
}

TEST(WhereToRun, IsNotBackToTheDeviceOnceTheLoadHasJoinedItsWorker) {
  for (const FakeHost& host : {array_host(1), with_drive(one_managed_queue(1, "2"))}) {
    Scene scene = loaded_from_cpu_5(host);
    ASSERT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
    scene.load("nvme0", "2");
    EXPECT_THAT(advice_ids(scene.plan()), IsEmpty());
  }
}

TEST(WhereToRun, IsBesideBothTheDriveAndTheVectors) {
  FakeMachine machine{.nodes = {}};
  FakeDrive drive{
      .node = 7, .queues = {{.cpus = "0-3,62-63", .effective = "0"}, {"4-7"}}, .vectors = FakeVectors::Managed};
  for (int node = 0; node < 8; ++node) {
    machine.nodes.push_back({fmt::format("{}-{}", 8 * node, 8 * node + 7)});
    if (node > 0) drive.queues.push_back({node == 7 ? "56-61" : machine.nodes.back().cpus});
  }
  Scene scene{with_drive(drive, machine)};
  scene.load("nvme0", "62-63");
  EXPECT_THAT(advice_on(scene.plan(), "managed-vector-remote").text, HasSubstr("Run the load on CPUs 56-61."));
  ControllerActivity& seen = scene.activity.controllers["nvme0"];
  seen.kernel_submitters["writeback"] = seen.submitted;
  EXPECT_THAT(advice_on(scene.plan(), "kernel-submitter").text, HasSubstr("CPUs 56-61 are nearer"));
}

TEST(KernelThread, OnTheApplicationsOwnNodeIsNotBlamed) {
  FakeHost host = with_drive({.node = 0, .vectors = FakeVectors::Managed});
  host.add_drive({.node = 1, .vectors = FakeVectors::Managed});
  const auto journalling = [](const FakeHost& machine, std::string_view application) {
    Scene scene{machine};
    for (const char* name : {"nvme0", "nvme1"}) {
      CpuRates all = evenly(cpus(application), 5000);
      all[CpuId{6}] += 5000;
      scene.load(name, all);
      scene.activity.controllers[name].kernel_submitters["jbd2/md0-8"] = {{CpuId{6}, 5000}};
    }
    return scene;
  };
  EXPECT_THAT(advice_ids(journalling(host, "1").plan()), Contains("kernel-submitter"));
  EXPECT_THAT(advice_ids(journalling(host, "5").plan()), ElementsAre("remote-submitter"));
  host.add_stacked_device("md0", {"nvme0n1", "nvme1n1"});
  expect_optimal_and_silent(journalling(host, "5"));
}

}  // namespace
}  // namespace nvmebalance
