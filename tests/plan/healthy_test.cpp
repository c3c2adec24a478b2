#include <fmt/format.h>

#include "plan/scene.hpp"
#include "simulation/dice.hpp"

// Hosts on which placement is not the cause of anything.
namespace nvmebalance {
namespace {

// A queue for each run of `width` CPUs, inside one L3. The drives' vectors take turns on those, as the kernel's do.
Scene evenly_placed_host(Dice& dice, unsigned count, unsigned width, unsigned drives) {
  const FakeMachine one_node{.nodes = {{fmt::format("0-{}", count - 1)}}};
  const FakeMachine two_nodes{
      .nodes = {{fmt::format("0-{}", count / 2 - 1)}, {fmt::format("{}-{}", count / 2, count - 1)}}};
  FakeHost host{dice.chance(0.5) ? one_node : two_nodes};
  const auto vectors = std::array{FakeVectors::Managed, FakeVectors::Writable, FakeVectors::Xen}.at(dice.below(3));
  for (unsigned drive = 0; drive < drives; ++drive) {
    FakeDrive made{.node = -1, .queues = {}, .vectors = vectors};
    for (unsigned first = 0; first < count; first += width) {
      const std::string cpu = std::to_string(first + drive % width);
      made.queues.push_back(
          {fmt::format("{}-{}", first, first + width - 1), vectors == FakeVectors::Xen ? cpu : "", cpu});
    }
    host.add_drive(made);
  }
  Scene scene{host};
  scene.group(&Cpu::l3, dice.chance(0.5) ? 4 : count / 2);
  return scene;
}

TEST(HealthyHosts, StayOptimalWithNoWrite) {
  for (unsigned seed = 0; seed < 40 && !HasFailure(); ++seed) {
    Dice dice{seed};
    const unsigned count = 8U << dice.below(2);
    const unsigned width = 1U << dice.below(3);
    const Scene host = evenly_placed_host(dice, count, width, 1 + dice.below(5));
    const std::string all = host.snapshot.processors.online.list();
    const auto check = [&](const char* name, const auto& set_up) {
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, name));
      Scene scene = host;
      set_up(scene);
      scene.see_handlers();
      const Plan plan = scene.plan();
      EXPECT_EQ(plan.verdict, Verdict::Optimal);
      EXPECT_THAT(plan.changes, IsEmpty());
      EXPECT_EQ(overloaded_cpus(plan), CpuSet{});
    };
    const auto load_all = [&](Scene& scene, double rate) {
      for (const Controller& drive : scene.snapshot.controllers) {
        CpuRates rates = evenly(cpus(all), rate * count);
        for (auto& [cpu, its] : rates) its *= dice.noise(0.02);
        scene.load(drive.name, rates);
      }
    };
    const auto busy_all = [&](Scene& scene, double least, double most) {
      for (const CpuId cpu : cpus(all)) scene.activity.cpu_busy[cpu] = dice.between(least, most);
    };

    check("idle, beside other programs", [&](Scene& scene) { load_all(scene, 0), busy_all(scene, 0, 1); });
    check("a few requests", [&](Scene& scene) { load_all(scene, 0.9), busy_all(scene, 0, 1); });
    check("half busy", [&](Scene& scene) { load_all(scene, dice.between(100, 30'000)), busy_all(scene, 0.2, 0.85); });
    check("busy all over",
          [&](Scene& scene) { load_all(scene, dice.between(100, 100'000)), busy_all(scene, 0.85, 1); });
    check("heavy, and not measured", [&](Scene& scene) { load_all(scene, 200'000); });
    check("one submitter at 100% beside its vector", [&](Scene& scene) {
      const std::string cpu = std::to_string(width * dice.below(count / width));
      scene.load("nvme0", cpu, dice.between(100, 600'000));
      busy_all(scene, 0, 0.1);
      scene.busy(cpu, 1);
    });
  }
}

TEST(HealthyHosts, WithATcpQueueForEachCpuStayOptimalUnderAnyLoad) {
  const Scene host{with_tcp(FakeWorkqueue::Bound, {.queues = {"0", "1", "2", "3", "4", "5", "6", "7"}})};
  for (const char* submitters : {"5", "4-6"}) {
    for (const double rate : {300, 500'000}) {
      Scene scene = host;
      scene.group(&Cpu::l3, 2);
      scene.load("nvme0", submitters, rate);
      scene.see_handlers();
      scene.busy(submitters, 1);
      EXPECT_EQ(scene.plan().verdict, Verdict::Optimal) << submitters << ' ' << rate;
    }
  }
}

}  // namespace
}  // namespace nvmebalance
