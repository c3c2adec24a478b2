#pragma once

#include <algorithm>
#include <utility>

#include "engine/machine.hpp"
#include "history/bans.hpp"
#include "model/irq_list.hpp"
#include "plan/scene.hpp"
#include "simulation/dice.hpp"

namespace nvmebalance {

// The CPUs that finish one request.
struct Path {
  CpuId arrival;  // the interrupt, or the NIC's receive path
  CpuId handler;  // the interrupt, or the TCP worker
};

// A host in memory: its settings, what its kernel makes of them, its irqbalance, and our journal.
class SimulatedMachine final : public Machine {
 public:
  explicit SimulatedMachine(const FakeHost& host) : state_{read_snapshot(host.root())} {}

  Snapshot read(const Snapshot& /*previous*/, Time now) override {
    read_at_ = now;
    is_changed_by_others_ = false;
    return state_;
  }
  // No event tells of another program's write, and a real host is checked for those only this often.
  bool has_changed(Time now, bool /*check_moves*/, bool /*is_under_load*/) override {
    return is_changed_by_others_ && now - read_at_ >= std::chrono::seconds{10};
  }
  const JournalState& journal() const override { return journal_; }
  Result<void> store(JournalState journal) override {
    journal_ = std::move(journal);
    return {};
  }
  std::vector<Outcome> write(const Snapshot& /*snapshot*/, std::span<const Change> changes) override {
    std::vector<Outcome> outcomes;
    for (const Change& change : changes) outcomes.push_back({change, write_one(change)});
    return outcomes;
  }

  const Snapshot& state() const { return state_; }

  // Where a request from `submitter` finishes, for a controller with one I/O queue. A TCP worker must be unbound.
  Path path_of(const Controller& controller, CpuId submitter) const {
    if (!controller.connection) {
      const CpuId cpu = controller.queues.back().vector->effective.front();
      return {cpu, cpu};
    }
    // The connection hashes to the NIC's first receive queue. RFS sends a reply to the CPU that sent the request.
    const Nic& nic = state_.nics.at(controller.connection->ports.front());
    const ReceiveQueue& queue = nic.receive_queues.front();
    CpuId arrival =
        std::ranges::find(nic.vectors, std::optional{0U}, &NicVector::receive_queue)->vector.effective.front();
    if (const CpuSet rps = setting(queue.rps).cpus(); !rps.empty()) arrival = rps.front();
    if (setting(state_.rfs_table).value != "0" && setting(queue.rfs_flows).value != "0")
      arrival = worker_woken_by(submitter);
    return {arrival, worker_woken_by(arrival)};
  }

  // Starts irqbalance, or restarts it. It has only the operator's bans then.
  void start_irqbalance(const std::string& bans) {
    const SettingId id{SettingKind::IrqbalanceBan, "irqbalance", ""};
    state_.irqbalance = {.running = true, .bans = id, .pid = state_.irqbalance.pid + 1};
    state_.settings[id] = {.value = bans, .incarnation = static_cast<std::uint64_t>(state_.irqbalance.pid)};
    is_changed_by_others_ = true;
  }

  // One of irqbalance's rounds, at its worst: each vector without a ban goes to any CPU.
  void run_irqbalance(Dice& dice) {
    if (!state_.irqbalance.running) return;
    const std::set<IrqId> bans = parse_irq_list(setting(state_.irqbalance.bans).value).value();
    for (const auto& [id, vector] : state_.settings) {
      if (kind_of(id.kind).lever != Lever::Irq || bans.contains(*vector.irq)) continue;
      set_value(state_, id, std::to_string(dice.below(state_.processors.online.size())));
      is_changed_by_others_ = true;
    }
  }

 private:
  const Setting& setting(const std::optional<SettingId>& id) const { return state_.settings.at(id.value()); }

  // An unbound worker runs on the node that woke it, if its mask has a CPU there.
  CpuId worker_woken_by(CpuId cpu) const {
    const CpuSet mask = setting(state_.tcp_workers.cpus).cpus();
    const CpuSet near = mask & state_.processors.online_cpus_of(*state_.processors.node_of(cpu));
    return (near.empty() ? mask : near).front();
  }

  // What the Writer does with a write that neither fails nor blocks.
  Outcome::Status write_one(const Change& change) {
    const SettingId& id = change.setting;
    if (setting(id).value != change.from) return Outcome::Status::Stale;
    set_value(state_, id, change.to);
    JournalEntry& entry =
        journal_.held.try_emplace(id, JournalEntry{.original = change.from, .incarnation = setting(id).incarnation})
            .first->second;
    entry.written = change.to;
    entry.reason = name_of(change.reason);
    entry.exposed = Exposure{state_, journal_}.is_exposed(id);
    if (change.reason == Reason::HandBack) journal_.held.erase(id);
    return Outcome::Status::Written;
  }

  Snapshot state_;
  JournalState journal_;
  Time read_at_;
  bool is_changed_by_others_ = false;
};

}  // namespace nvmebalance
