#include "observe/interrupt_counts.hpp"

#include <fmt/format.h>

#include <span>

#include "base/text.hpp"
#include "observe/handlers.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// Lives for one pass over the vectors, so that the files that all IRQs share are read at most once.
class InterruptCounts::Reader {
 public:
  explicit Reader(const Root& root) : root_{&root} {}

  std::optional<Counts> counts_of(IrqId irq) {
    if (const auto text = root_->read(fmt::format("/sys/kernel/irq/{}/per_cpu_count", number(irq)))) {
      return parse_per_cpu_count(*text);
    }
    // A large host takes megabytes and milliseconds to print the whole table.
    if (root_->is_live()) return std::nullopt;
    if (!table_) table_ = parse_table(root_->read("/proc/interrupts").value_or(""));
    const auto row = table_->find(irq);
    return row == table_->end() ? std::nullopt : std::optional{row->second};
  }

 private:
  static std::optional<Counts> pair_up(const std::vector<CpuId>& cpus, std::span<const std::string_view> fields) {
    Counts counts;
    for (std::size_t i = 0; i < std::min(cpus.size(), fields.size()); ++i) {
      const auto count = parse_number<std::uint32_t>(fields[i]);
      if (!count) return std::nullopt;
      if (*count > 0) counts[cpus[i]] = *count;
    }
    return counts;
  }

  // The file has one field for each possible CPU.
  std::optional<Counts> parse_per_cpu_count(std::string_view text) {
    if (possible_.empty()) {
      auto cpus = root_->read("/sys/devices/system/cpu/possible").and_then(CpuSet::parse_list).value_or(CpuSet{});
      if (cpus.empty()) cpus = CpuSet::range(CpuId{0}, highest_cpu);
      possible_.assign(cpus.begin(), cpus.end());
    }
    // The kernel stops at the end of a page, even in the middle of a number.
    constexpr std::size_t full_page = 4095;
    if (text.size() >= full_page && !text.ends_with('\n')) text = text.substr(0, text.rfind(','));
    const auto fields = split(text, ",");
    return fields.empty() ? std::nullopt : pair_up(possible_, fields);
  }

  // /proc/interrupts has one column for each online CPU.
  static std::map<IrqId, Counts> parse_table(std::string_view text) {
    std::vector<CpuId> columns;
    for (const auto heading : split(text.substr(0, text.find('\n')))) {
      const auto cpu = number_after(heading, "CPU");
      if (!cpu || CpuId{*cpu} > highest_cpu) return {};
      columns.push_back(CpuId{*cpu});
    }
    std::map<IrqId, Counts> rows;
    for (const auto line : split(text, "\n")) {
      const auto fields = split(line, " \t:");
      const auto irq = fields.empty() ? std::nullopt : parse_number<unsigned>(fields.front());
      if (!irq) continue;
      if (auto counts = pair_up(columns, std::span{fields}.subspan(1))) rows[IrqId{*irq}] = std::move(*counts);
    }
    return rows;
  }

  const Root* root_;
  std::vector<CpuId> possible_;
  std::optional<std::map<IrqId, Counts>> table_;
};

namespace {

// Returns nothing if the IRQ was freed and its counts started over.
std::optional<CpuRates> interrupt_rates(const std::map<CpuId, std::uint32_t>& before,
                                        const std::map<CpuId, std::uint32_t>& after, double seconds) {
  constexpr double more_than_a_cpu_can_take = 5e6;
  CpuRates rates;
  for (const auto& [cpu, count] : after) {
    const auto found = before.find(cpu);
    const std::uint32_t earlier = found == before.end() ? 0 : found->second;
    const double rate = static_cast<std::uint32_t>(count - earlier) / seconds;  // the counter wraps
    if (count < earlier && rate > more_than_a_cpu_can_take) return std::nullopt;
    if (rate > 0) rates[cpu] = rate;
  }
  return rates;
}

const Setting* setting_at(const Snapshot& snapshot, const std::optional<SettingId>& id) {
  const auto found = id ? snapshot.settings.find(*id) : snapshot.settings.end();
  return found == snapshot.settings.end() ? nullptr : &found->second;
}

}  // namespace

void InterruptCounts::watch(const Snapshot& snapshot, Time now) {
  auto before = std::exchange(vectors_, {});
  for (const auto& controller : snapshot.controllers) {
    for (const auto& queue : controller.queues) {
      if (!queue.vector || queue.id == admin_queue) continue;
      const Setting* affinity = setting_at(snapshot, queue.vector->affinity);
      vectors_[{controller.key, queue.vector->irq}] = {.controller = controller.name,
                                                       .queue = queue.id,
                                                       .incarnation = affinity != nullptr ? affinity->incarnation : 0,
                                                       .thread_cpus = thread_cpus_of(*queue.vector, snapshot)};
    }
  }

  Reader reader{*root_};
  for (auto& [key, vector] : vectors_) {
    const auto known = before.find(key);
    // A root that stands in for a host gets a new inode whenever a file is replaced.
    const bool same = known != before.end() && (!root_->is_live() || known->second.incarnation == vector.incarnation);
    vector.counts = same ? std::move(known->second.counts) : reader.counts_of(key.second);
    vector.since = same ? known->second.since : now;
  }
}

void InterruptCounts::sample(Time now, Activity& activity) {
  Reader reader{*root_};
  for (auto& [key, vector] : vectors_) {
    if (now <= vector.since) continue;
    const auto before = std::exchange(vector.counts, reader.counts_of(key.second));
    const double seconds = seconds_between(std::exchange(vector.since, now), now);
    const auto controller = activity.controllers.find(vector.controller);
    if (!before || !vector.counts || controller == activity.controllers.end()) continue;
    const auto rates = interrupt_rates(*before, *vector.counts, seconds);
    if (!rates) continue;

    auto& seen = controller->second;
    if (seen.source == ActivitySource::None) seen.source = ActivitySource::Interrupts;
    if (!rates->empty()) seen.queues[vector.queue].handled = handler_rates(*rates, vector.thread_cpus);
  }
}

}  // namespace nvmebalance
