#pragma once

#include <fmt/format.h>

#include <random>

#include "model/irq_list.hpp"
#include "plan/scene.hpp"

namespace nvmebalance {

// Machines of 1-16 nodes and up to 1,024 CPUs, with drives in every state of disorder. Made without files, for speed.
class RandomScene {
 public:
  explicit RandomScene(unsigned seed)
      : random_{seed}, cpu_count_{seed % 50 == 0 ? 1024 : 1 + below(seed % 5 == 0 ? 200 : 24)} {}

  Scene make(unsigned most_drives = 5) {
    Scene scene{Snapshot{.processors = processors()}};
    scene.policy.exclude_cpus = some_of(all_cpus(), chance(0.3) ? 0.3 : 0);
    for (unsigned drive = below(most_drives) + 1; drive-- > 0;) add_drive(scene);
    return scene;
  }

  // NVMe-TCP controllers over one to three NICs, with bound workers (with or without io_cpu) or unbound ones.
  void add_fabric(Scene& scene) {
    Snapshot& snapshot = scene.snapshot;
    scene.policy.network = chance(0.6) ? NetworkUse::Auto : static_cast<NetworkUse>(below(3));
    scene.policy.irreversible = chance(0.6);
    add_tcp_module(snapshot);
    if (chance(0.7))
      snapshot.rfs_table = add_setting(snapshot, {SettingKind::RfsTable, "net.core", ""}, chance(0.2) ? "4096" : "0");
    for (unsigned nic = below(3) + 1; nic-- > 0;) add_nic(snapshot);
    const bool has_io_cpu = !snapshot.tcp_workers.unbound && chance(0.5);
    for (unsigned controller = below(3) + 1; controller-- > 0;) add_tcp_controller(snapshot, has_io_cpu);
  }

  // An irqbalance that answers (with or without bans of the operator's), is unresponsive, has no socket, or is absent.
  void add_irqbalance(Scene& scene) {
    Snapshot& snapshot = scene.snapshot;
    scene.policy.takeover = chance(0.15);
    if (chance(0.2)) return;
    snapshot.irqbalance = {.running = true, .pid = 77, .unresponsive = chance(0.15)};
    if (snapshot.irqbalance.unresponsive || chance(0.15)) return;
    std::set<IrqId> banned;
    for (unsigned count = below(4); count-- > 0;) banned.insert(IrqId{30 + below(next_irq_ - 30)});
    snapshot.irqbalance.bans = add_setting(snapshot, {SettingKind::IrqbalanceBan, "irqbalance", ""}, irq_list(banned));
    snapshot.settings.at(*snapshot.irqbalance.bans).incarnation = 77;
    snapshot.processors.reserved = some_of(snapshot.processors.online, chance(0.3) ? 0.3 : 0);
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
    for (auto& [name, bytes] : scene.activity.nic_bytes) bytes *= chance(0.15) ? 10 : 1;  // other traffic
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

  static SettingId add_setting(Snapshot& snapshot, SettingId id, std::string value) {
    snapshot.settings[id] = {.value = std::move(value)};
    return id;
  }

  void add_tcp_module(Snapshot& snapshot) {
    TcpWorkers& workers = snapshot.tcp_workers;
    workers.unbound = chance(0.5);
    workers.can_be_unbound = workers.unbound || chance(0.5);
    if (workers.unbound) {
      const CpuSet mask = chance(0.7) ? all_cpus() : some_of(all_cpus(), 0.5) | CpuSet{CpuId{0}};
      workers.cpus = add_setting(snapshot, {SettingKind::WorkqueueCpus, "nvme_tcp_wq", ""}, mask.list());
      workers.scope = add_setting(snapshot, {SettingKind::WorkqueueScope, "nvme_tcp_wq", ""}, "default");
      workers.strict = add_setting(snapshot, {SettingKind::WorkqueueStrict, "nvme_tcp_wq", ""}, "0");
      if (chance(0.2)) workers.host_limit = some_of(all_cpus(), 0.6) | CpuSet{CpuId{0}};
    } else if (chance(0.2)) {
      workers.cpu_affinity_list = add_setting(snapshot, {SettingKind::CpuAffinityList, "nvme_tcp", ""}, "");
    }
  }

  void add_nic(Snapshot& snapshot) {
    const auto index = snapshot.nics.size();
    Nic nic{.name = fmt::format("eth{}", index),
            .pci_address = fmt::format("0000:c{}:00.0", index),
            .reported_node = static_cast<int>(below(4)) - 1};
    snapshot.pci.functions[nic.pci_address] = {
        .address = nic.pci_address, .class_code = 0x020000, .reported_node = nic.reported_node};
    const std::optional<bool> managed = chance(0.5) ? std::nullopt : std::optional{chance(0.4)};
    const std::string rps = chance(0.1) ? "0" : "";
    const std::string flows = chance(0.1) ? "256" : "0";
    const std::string xps = chance(0.3) ? snapshot.processors.online.list() : "";
    const unsigned channels = 1 + below(6);
    for (unsigned channel = 0; channel < channels; ++channel) {
      const auto add = [&](SettingKind kind, std::string_view prefix, const std::string& value) {
        return add_setting(snapshot, {kind, nic.name, fmt::format("{}-{}", prefix, channel)}, value);
      };
      const CpuId cpu = one_of(snapshot.processors.online);
      const Vector vector{
          .irq = IrqId{next_irq_++},
          .affinity = add(SettingKind::NicIrqAffinity, "TxRx", (chance(0.3) ? all_cpus() : CpuSet{cpu}).list()),
          .effective = {cpu},
          .managed = managed};
      snapshot.settings.at(*vector.affinity).irq = vector.irq;
      nic.vectors.push_back({vector, channel, channel});
      nic.receive_queues.push_back({add(SettingKind::Rps, "rx", rps), add(SettingKind::RfsFlows, "rx", flows)});
      if (flows != "0" && snapshot.rfs_table)
        snapshot.settings.at(*snapshot.rfs_table).dependents.insert(*nic.receive_queues.back().rfs_flows);
      nic.xps[channel] = add(SettingKind::Xps, "tx", xps);
    }
    snapshot.nics[nic.name] = nic;
  }

  void add_tcp_controller(Snapshot& snapshot, bool has_io_cpu) {
    const std::string name = fmt::format("nvme{}", snapshot.controllers.size());
    Controller controller{.name = name, .transport = "tcp", .key = name, .connection = Connection{}};
    const auto any_nic = [&] { return fmt::format("eth{}", below(static_cast<unsigned>(snapshot.nics.size()))); };
    std::set ports{any_nic()};
    if (chance(0.3)) ports.insert(any_nic());  // a bond
    controller.connection->ports.assign(ports.begin(), ports.end());
    controller.disks.push_back(
        {.rq_affinity = add_setting(snapshot, {SettingKind::RqAffinity, name, "n1"}, std::to_string(below(2)))});

    const unsigned queues = 1 + below(std::min(cpu_count_, chance(0.3) ? 16U : 2U));
    for (unsigned qid = 1; qid <= queues; ++qid) {
      Queue& queue = controller.queues.emplace_back(Queue{.id = QueueId{qid}});
      if (!snapshot.tcp_workers.unbound) queue.worker = one_of(snapshot.processors.online);
      if (!has_io_cpu) continue;
      queue.io_cpu =
          add_setting(snapshot, {SettingKind::IoCpu, name, fmt::format("q{}", qid)}, CpuSet{*queue.worker}.list());
    }
    for (const CpuId cpu : all_cpus()) controller.queues[number(cpu) * queues / cpu_count_].cpus.insert(cpu);
    snapshot.controllers.push_back(std::move(controller));
  }

  std::mt19937 random_;
  unsigned cpu_count_;
  unsigned next_irq_ = 40;
};

}  // namespace nvmebalance
