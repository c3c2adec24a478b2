#include <nlohmann/json.hpp>

#include "report/metrics.hpp"
#include "report/status.hpp"
#include "report/status_view.hpp"
#include "volumes/hosts.hpp"

namespace nvmebalance {
namespace {

// A drive on each of these nodes, with a managed vector for each of eight CPUs.
FakeHost drives_on(std::initializer_list<int> nodes, const FakeMachine& machine = {}) {
  FakeHost host{machine};
  for (const int node : nodes) {
    FakeDrive drive{.node = node, .queues = {}, .vectors = FakeVectors::Managed};
    for (const std::string& cpu : each_of("0-7")) drive.queues.push_back({cpu});
    host.add_drive(drive);
  }
  return host;
}

FakeMachine two_sockets_of_two_nodes() {
  return {.nodes = {{"0-1"}, {"2-3"}, {"4-5"}, {"6-7"}}, .nodes_per_package = 2};
}

Scene far_socket(double far_rate = 83'000, double near_rate = 17'000) {
  Scene scene{drives_on({0})};
  const CpuRates near = evenly(cpus("0-3"), near_rate), far = evenly(cpus("4-7"), far_rate);
  CpuRates all = near;
  add(all, far);
  scene.load("nvme0", all);
  scene.activity.controllers["nvme0"].units = {{"backup.service", {near}}, {"postgresql.service", {far}}};
  return scene;
}

TEST(FarSocket, IsTheHeadlineWithItsUnit) {
  const Scene scene = far_socket();
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.verdict, Verdict::Optimal);
  EXPECT_EQ(headline_of(scene),
            "Interrupts are well placed, but the data of postgresql.service crosses sockets: 83% of the I/O of nvme0 "
            "comes from node 1, and the drive is on node 0. No setting needs a change. See the advice below.");
  EXPECT_THAT(advice_on(plan, "remote-submitter").text, HasSubstr("measure it on CPUs 0-3."));

  const Report report{scene.snapshot, scene.activity, scene.policy, plan};
  const auto locality = nlohmann::json::parse(to_json(report))["controllers"][0]["locality"];
  EXPECT_EQ(locality["now"], 1.0);
  EXPECT_EQ(locality["data"], 0.17);
  EXPECT_EQ(locality["data_socket"], 0.17);
  EXPECT_THAT(to_table(report, Rows::Folded), HasSubstr("  data        17% (submitted on the drive's node)\n"));
  EXPECT_THAT(to_metrics(report, {}),
              HasSubstr(R"(nvmebalance_data_locality_ratio{controller="nvme0",domain="socket"} 0.17)"));
}

TEST(FarSocket, NamesItsUnitOnlyToRoot) {
  const Scene scene = far_socket();
  const Plan plan = scene.plan();
  const Report report{scene.snapshot, scene.activity, scene.policy, plan};
  const auto answer = [&](bool is_root) { return to_status_json(report, {{}, {}}, {true, is_root}); };
  const auto screen = [&](bool is_root) { return to_screen(parse_status(answer(is_root)).value(), {}); };
  EXPECT_THAT(screen(true), testing::StartsWith("Interrupts are well placed, but the data of postgresql.service"));
  EXPECT_THAT(screen(true), HasSubstr("units: postgresql.service 83%, backup.service 17%"));
  EXPECT_THAT(screen(false), testing::StartsWith("Interrupts are well placed, but the data crosses sockets"));
  EXPECT_THAT(answer(false) + to_metrics(report, {}), Not(HasSubstr(".service")));
}

TEST(FarSocket, BlamesNoUnitThatSubmitsLittleOfIt) {
  Scene scene = far_socket();
  scene.activity.controllers["nvme0"].units["postgresql.service"] = {{{CpuId{4}, 5'000}}};
  EXPECT_THAT(headline_of(scene), HasSubstr("but the data crosses sockets"));
}

TEST(FarSocket, IsToldFromAnotherNodeOfTheSameSocket) {
  Scene scene{drives_on({0}, two_sockets_of_two_nodes())};
  scene.load("nvme0", "2-3");
  EXPECT_THAT(headline_of(scene), HasSubstr("crosses nodes: 100% of the I/O of nvme0 comes from node 1"));
  EXPECT_EQ(scene.plan().controllers[0].data.same_socket, 1);
  scene.load("nvme0", "4-7");
  EXPECT_THAT(headline_of(scene), HasSubstr("crosses sockets: 100% of the I/O of nvme0 comes from another socket"));
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("remote-submitter"));
}

TEST(Data, OfAHealthyHostDrawsNoWord) {
  expect_optimal_and_silent(far_socket(17'000, 83'000));
  expect_optimal_and_silent(far_socket(60'000, 40'000));
  expect_optimal_and_silent(far_socket(50, 1));
  FakeMachine four_sockets = two_sockets_of_two_nodes();
  four_sockets.nodes_per_package = 1;
  Scene everywhere{drives_on({0}, four_sockets)};
  everywhere.load("nvme0", "0-7");
  expect_optimal_and_silent(everywhere);
  EXPECT_EQ(everywhere.plan().controllers[0].data.same_node, 0.25);
}

TEST(Data, IsUnknownForAnIdleDriveAndForOneOnAnUnknownNode) {
  Scene scene{drives_on({0, 0})};
  scene.load("nvme0", CpuRates{});
  scene.load("nvme1", "0-3");
  EXPECT_EQ(scene.plan().controllers[1].data.same_node, 1);
  EXPECT_EQ(scene.plan().controllers[0].data.same_node, std::nullopt);
  Scene unknown{drives_on({-1})};
  unknown.load("nvme0", "0-3");
  EXPECT_EQ(unknown.plan().controllers[0].data.same_node, std::nullopt);
}

Scene loading_both(const FakeHost& host, std::string_view from) {
  Scene scene{host};
  for (const char* name : {"nvme0", "nvme1"}) scene.load(name, from);
  return scene;
}

TEST(Array, ThatSpansNodesHasNoBetterSide) {
  FakeHost host = drives_on({0, 1});
  EXPECT_THAT(advice_ids(loading_both(host, "4-7").plan()), ElementsAre("remote-submitter")) << "two volumes";
  host.add_stacked_device("md0", {"nvme0n1", "nvme1n1"});
  host.mount("md0", "/srv");
  for (const char* side : {"0-3", "4-7"}) {
    Scene scene = loading_both(host, side);
    expect_optimal_and_silent(scene);
    for (auto& [name, seen] : scene.activity.controllers) seen.kernel_submitters["jbd2/md0-8"] = seen.submitted;
    expect_optimal_and_silent(scene);
    const Plan plan = scene.plan();
    EXPECT_THAT(to_table({scene.snapshot, scene.activity, scene.policy, plan}, Rows::Folded),
                HasSubstr("\nVolumes\n  md0 on /srv: nvme0-1; spans nodes 0, 1, so no side is better\n"));
  }
}

TEST(Array, OnOneNodeHasOne) {
  FakeHost host = drives_on({0, 0});
  host.add_stacked_device("md0", {"nvme0n1", "nvme1n1"});
  EXPECT_THAT(headline_of(loading_both(host, "4-7")), testing::ContainsRegex("I/O of nvme0 .* far from nvme1 too"));
}

TEST(Array, ThatIsIdleDoesNotExcuseAMembersOtherVolume) {
  FakeHost host = drives_on({0, 1});
  for (const char* name : {"nvme0n1p1", "nvme0n1p2", "nvme1n1p1"}) host.add_partition(name);
  host.add_stacked_device("md0", {"nvme0n1p1", "nvme1n1p1"});
  host.mount("nvme0n1p2", "/data");
  Scene scene = loading_both(host, "4-7");
  expect_optimal_and_silent(scene);
  scene.load("nvme1", CpuRates{});
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("remote-submitter"));
}

}  // namespace
}  // namespace nvmebalance
