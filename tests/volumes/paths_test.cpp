#include "volumes/hosts.hpp"

namespace nvmebalance {
namespace {

// Four paths with a queue for each CPU, over a NIC on the first node and one on the last.
FakeHost four_paths(const FakeMachine& machine = {.nodes = {{"0-7"}}}, const std::string& iopolicy = "numa") {
  FakeHost host{machine};
  host.add_nic({.name = "eth0", .node = 0});
  host.add_nic({.name = "eth1", .node = static_cast<int>(machine.nodes.size()) - 1});
  for (unsigned path = 0; path < 4; ++path) {
    host.add_tcp_controller({.traddr = fmt::format("192.0.2.{}", 10 + path),
                             .interface = fmt::format("eth{}", path % 2),
                             .queues = each_of("0-7"),
                             .multipath = 0,
                             .iopolicy = iopolicy});
  }
  return host;
}

void set_ana_state(FakeHost& host, unsigned path, const char* state) {
  host.write(fmt::format("/sys/block/nvme0c{}n1/ana_state", path), state);
}

Scene with_path_rates(const FakeHost& host, std::array<double, 4> rates, std::string_view from = "0-3",
                      double size = 65536) {
  Scene scene{host};
  for (std::size_t path = 0; path < rates.size(); ++path) {
    const std::string name = fmt::format("nvme{}", path);
    scene.load(name, rates[path] > 0 ? evenly(cpus(from), rates[path]) : CpuRates{});
    scene.activity.controllers[name].wire_bytes = rates[path] * size;
  }
  return scene;
}

std::string iopolicy_command(const Scene& scene) {
  return advice_on(scene.plan(), "iopolicy-numa").command.value_or("none");
}

TEST(OnePath, OfFourThatCarriesAHeavyLoadNeedsAnOperator) {
  Scene scene = with_path_rates(four_paths(), {0, 0, 45'000, 0});
  scene.apply();
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  ASSERT_THAT(advice_ids(plan), ElementsAre("iopolicy-numa"));
  EXPECT_EQ(plan.advice[0].controller, "nvme2");
  EXPECT_EQ(plan.advice[0].command, "echo queue-depth > /sys/class/nvme-subsystem/nvme-subsys0/iopolicy");
  EXPECT_THAT(plan.advice[0].text, HasSubstr("one of 4 optimized paths"));
  EXPECT_THAT(headline_of(scene), HasSubstr("Multipath sends all I/O through nvme2"));
}

TEST(OnePath, GetsThePolicyThatTheKernelHas) {
  const auto command_on = [](const FakeHost& host) { return iopolicy_command(with_path_rates(host, {45'000})); };
  EXPECT_THAT(command_on(four_paths({.nodes = {{"0-7"}}, .kernel = "6.11.0"})), HasSubstr("queue-depth"));
  FakeHost older = four_paths({.nodes = {{"0-7"}}, .kernel = "6.10.14"});
  EXPECT_THAT(command_on(older), HasSubstr("round-robin"));
  older.add_tcp_controller({.iopolicy = "queue-depth"});
  EXPECT_THAT(command_on(older), HasSubstr("queue-depth")) << "a backport";
}

TEST(OnePath, IsHeavyByItsRequestsOrByItsBytesWhateverStraysTakeAnother) {
  EXPECT_NE(iopolicy_command(with_path_rates(four_paths(), {80'000, 50}, "0-3", 512)), "none");
  EXPECT_NE(iopolicy_command(with_path_rates(four_paths(), {1'000}, "0-3", 1 << 20)), "none");
}

TEST(OnePath, CountsOnlyOptimizedPaths) {
  FakeHost host = four_paths();
  set_ana_state(host, 1, "non-optimized");
  set_ana_state(host, 2, "inaccessible");
  EXPECT_THAT(advice_on(with_path_rates(host, {45'000}).plan(), "iopolicy-numa").text, HasSubstr("one of 2"));
  set_ana_state(host, 3, "non-optimized");
  Scene standby = with_path_rates(host, {45'000});
  standby.apply();
  expect_optimal_and_silent(standby);
}

TEST(OnePath, IsNoFaultUnderALightLoadOrWhenAllAreUsed) {
  for (Scene scene : {with_path_rates(four_paths(), {2'000}, "0-3", 4096), with_path_rates(four_paths(), {}),
                      with_path_rates(four_paths({.nodes = {{"0-7"}}}, "round-robin"), {2e4, 2e4, 2e4, 2e4})}) {
    scene.apply();
    expect_optimal_and_silent(scene);
  }
}

TEST(OnePath, IsRightIfItIsTheOnlyOneOnTheLoadsNode) {
  FakeHost host = four_paths({});
  EXPECT_NE(iopolicy_command(with_path_rates(host, {45'000})), "none");
  set_ana_state(host, 2, "non-optimized");
  EXPECT_EQ(iopolicy_command(with_path_rates(host, {45'000})), "none");
  EXPECT_NE(iopolicy_command(with_path_rates(host, {45'000}, "4-7")), "none");
}

TEST(Paths, OverANicOnEachNodeHaveNoBetterSide) {
  FakeHost host = four_paths({}, "round-robin");
  for (const char* side : {"0-3", "4-7"}) {
    const Plan plan = with_path_rates(host, {1e4, 1e4, 1e4, 1e4}, side).plan();
    EXPECT_THAT(advice_ids(plan), Not(Contains("remote-submitter"))) << side;
  }
  for (const unsigned path : {1, 3}) set_ana_state(host, path, "non-optimized");
  const Plan plan = with_path_rates(host, {1e4, 0, 1e4, 0}, "4-7").plan();
  EXPECT_THAT(advice_on(plan, "remote-submitter").text, HasSubstr("the NIC is on node 0")) << "standby paths";
}

}  // namespace
}  // namespace nvmebalance
