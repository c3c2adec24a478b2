#pragma once

#include <fmt/core.h>

#include <random>

#include "plan/scene.hpp"

namespace nvmebalance {

// Machines of 1-16 nodes and up to 1,024 CPUs, with drives in every state of disorder. Made without files, for speed.
class RandomScene {
 public:
  explicit RandomScene(unsigned seed)
      : random_{seed}, cpu_count_{seed % 50 == 0 ? 1024 : 1 + below(seed % 5 == 0 ? 200 : 24)} {}

  Scene make() {
    Scene scene{Snapshot{.processors = processors()}};
    scene.policy.exclude_cpus = some_of(all_cpus(), chance(0.3) ? 0.3 : 0);
    for (unsigned drive = below(5) + 1; drive-- > 0;) add_drive(scene);
    return scene;
  }

  // Gives some controllers a rule: any strategy, CPUs and node.
  void add_rules(Scene& scene) {
    for (const Controller& controller : scene.snapshot.controllers) {
      Rule rule{.match = {.name = controller.name}, .strategy = static_cast<Strategy>(below(4))};
      if (chance(0.3)) rule.cpus = some_of(all_cpus(), 0.5);
      if (chance(0.3)) rule.node = NodeId{below(4)};
      if (chance(0.6)) scene.policy.rules.push_back(rule);
    }
  }

  void shuffle_load(Scene& scene) {
    for (const Controller& controller : scene.snapshot.controllers) {
      CpuRates rates;
      for (const CpuId cpu : some_of(scene.snapshot.processors.online, chance(0.3) ? 0 : 3.0 / cpu_count_)) {
        rates[cpu] = 100 + below(chance(0.3) ? 400'000 : 5000);
      }
      scene.load(controller.name, rates);
    }
  }

 private:
  unsigned below(unsigned bound) { return static_cast<unsigned>(random_() % bound); }
  bool chance(double likelihood) { return below(10'000) < likelihood * 10'000; }
  CpuSet all_cpus() const { return CpuSet::range(CpuId{0}, CpuId{cpu_count_ - 1}); }
  CpuId one_of(const CpuSet& set) { return *std::next(set.begin(), below(static_cast<unsigned>(set.size()))); }
  CpuSet some_of(const CpuSet& set, double share) {
    CpuSet some;
    for (const CpuId cpu : set) {
      if (chance(share)) some.insert(cpu);
    }
    return some;
  }

  Processors processors() {
    Processors made{.online = (all_cpus() - some_of(all_cpus(), chance(0.3) ? 0.2 : 0)) | CpuSet{CpuId{0}}};
    made.isolated = some_of(all_cpus(), chance(0.5) ? below(9) / 10.0 : 0);
    const unsigned nodes = 1 + below(chance(0.5) ? 16 : 3);
    const unsigned nodes_with_cpus = nodes - below(nodes) / 2;
    for (unsigned node = 0; node < nodes; ++node) {
      Node& added = made.nodes.emplace_back(Node{.id = NodeId{node}, .has_memory = chance(0.7)});
      for (unsigned other = 0; other < nodes; ++other)
        added.distances[NodeId{other}] = node == other ? 10 : 11 + (node ^ other);
    }
    const bool interleaved = chance(0.5);
    const unsigned cache = 2U << below(4);
    for (const CpuId cpu : all_cpus()) {
      Node& node = made.nodes[interleaved ? number(cpu) % nodes_with_cpus : number(cpu) * nodes_with_cpus / cpu_count_];
      node.cpus.insert(cpu);
      if (!made.online.contains(cpu)) continue;
      made.cpus[cpu] = {.node = node.id, .core = CpuId{number(cpu) / 2 * 2}, .l3 = CpuId{number(cpu) / cache * cache}};
    }
    return made;
  }

  void add_drive(Scene& scene) {
    Snapshot& snapshot = scene.snapshot;
    const auto index = snapshot.controllers.size();
    const std::string address = fmt::format("0000:{:02x}:00.0", index + 1);
    const int node = static_cast<int>(below(4)) - 1;
    snapshot.pci.functions[address] = {.address = address, .class_code = 0x010802, .reported_node = node};
    Controller drive{.name = fmt::format("nvme{}", index),
                     .transport = "pcie",
                     .address = address,
                     .key = address,
                     .reported_node = node};

    const unsigned queues = 1 + below(std::min(cpu_count_, chance(0.5) ? 128U : 3U));
    const bool round_robin = chance(0.5);
    for (unsigned qid = 0; qid <= queues; ++qid) drive.queues.push_back({.id = QueueId{qid}});
    for (const CpuId cpu : all_cpus()) {
      drive.queues[1 + (round_robin ? number(cpu) % queues : number(cpu) * queues / cpu_count_)].cpus.insert(cpu);
    }
    const std::optional<bool> managed = chance(0.4) ? std::nullopt : std::optional{chance(0.2)};
    for (Queue& queue : drive.queues) {
      const bool is_admin = queue.cpus.empty();
      const CpuSet any = chance(0.5) ? all_cpus() : CpuSet{one_of(all_cpus())};
      const CpuSet own = managed == true || chance(0.5) || is_admin ? queue.cpus : CpuSet{one_of(queue.cpus)};
      const CpuSet mask = !is_admin && (managed == true || chance(0.6)) ? own : any;
      const SettingId id{SettingKind::IrqAffinity, address, fmt::format("q{}", number(queue.id))};
      queue.vector = Vector{.irq = IrqId{next_irq_++}, .affinity = id, .managed = is_admin ? false : managed};
      if (mask.intersects(snapshot.processors.online) && chance(0.8)) {
        queue.vector->effective = {one_of(mask & snapshot.processors.online)};
      }
      snapshot.settings[id] = {.value = mask.list(), .irq = queue.vector->irq};
    }
    snapshot.controllers.push_back(std::move(drive));
  }

  std::mt19937 random_;
  unsigned cpu_count_;
  unsigned next_irq_ = 40;
};

}  // namespace nvmebalance
