#include "discover/irq/vector_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "discover/irq/interrupt_names.hpp"

namespace nvmebalance::reading {
namespace {

bool is_read_only(const Result<FileStatus>& status) { return status && (status->permissions & 0222) == 0; }

// Whether the flags in /proc/PID/stat say that the kernel refuses sched_setaffinity for that thread.
bool refuses_affinity(std::string_view stat) {
  constexpr std::size_t flags_after_name = 6;
  constexpr unsigned pf_no_setaffinity = 0x04000000;
  const auto fields = split(stat.substr(stat.rfind(')') + 1));
  if (fields.size() <= flags_after_name) return false;
  return (parse_number<unsigned>(fields[flags_after_name]).value_or(0) & pf_no_setaffinity) != 0;
}

}  // namespace

// On x86, IRQs 0 and 2 are the timer and the cascade, which nobody may move.
VectorReader::VectorReader(const Root& root, const Kernel& kernel)
    : kernel_{kernel},
      has_debug_files_{root.exists("/sys/kernel/debug/irq/irqs")},
      shows_read_only_{is_read_only(root.status("/proc/irq/0/smp_affinity_list")) ||
                       is_read_only(root.status("/proc/irq/2/smp_affinity_list"))},
      threads_are_fixed_{kernel.is_from(6, 19)} {}

Vector VectorReader::read(DeviceFiles& files, IrqId irq, const SettingId& id, const std::string& owner,
                          bool never_managed) {
  const Root& root = files.root();
  const std::string directory = fmt::format("/proc/irq/{}/", number(irq));
  Vector vector{.irq = irq};
  auto effective = files.cpu_list(directory + "effective_affinity_list");
  if (!effective) effective = files.cpu_mask(directory + "effective_affinity");
  vector.effective = effective.value_or(CpuSet{});

  std::string path = directory + "smp_affinity_list";
  Result<FileStatus> status;
  auto content = root.read_with_status(path, status);
  if (!status) content = root.read_with_status(path = directory + "smp_affinity", status);
  if (auto value = files.value(id, path, std::move(content)); value && value->empty()) {
    files.warn(path, "names no CPU");
  } else if (value) {
    // Only what we may hold needs an incarnation.
    vector.affinity = files.add(id, {.path = path,
                                     .value = std::move(*value),
                                     .incarnation = is_read_only(status) ? 0 : irq_incarnation(root, irq),
                                     .irq = irq,
                                     .owner = owner});
  }

  if (is_read_only(status)) {
    vector.managed = shows_read_only_ = true;
  } else if (never_managed) {
    vector.managed = false;
  } else if (has_debug_files_) {
    const auto state = files.text_if_permitted(fmt::format("/sys/kernel/debug/irq/irqs/{}", number(irq)));
    if (state && mentions(*state, "IRQD_")) vector.managed = mentions(*state, "IRQD_AFFINITY_MANAGED");
  }
  return vector;
}

std::multimap<IrqId, VectorReader::Thread> VectorReader::find_threads(DeviceFiles& files) const {
  std::multimap<IrqId, Thread> threads;
  if (!kernel_.forces_irq_threads && files.text("/sys/module/nvme/parameters/use_threaded_interrupts") == "0") {
    return threads;
  }
  // Kernel threads are the children of process 2. The file that lists them is a build option.
  const std::string children = files.text_if_permitted("/proc/2/task/2/children").value_or("");
  const auto listed = split(children);
  for (const std::string& entry :
       listed.empty() ? files.names("/proc") : std::vector<std::string>{listed.begin(), listed.end()}) {
    const auto id = parse_number<int>(entry);
    const std::string name = id > 0 ? files.text_if_permitted(fmt::format("/proc/{}/comm", *id)).value_or("") : "";
    const std::size_t dash = name.find('-');
    const auto irq = number_after(std::string_view{name}.substr(0, dash), "irq/");
    if (irq && dash != std::string::npos) threads.emplace(IrqId{*irq}, Thread{*id, name.substr(dash + 1)});
  }
  return threads;
}

std::optional<SettingId> VectorReader::read_thread(DeviceFiles& files, IrqId irq, const SettingId& id,
                                                   const std::string& owner) {
  if (!threads_) threads_ = find_threads(files);
  std::vector<Thread> candidates;
  for (auto [entry, last] = threads_->equal_range(irq); entry != last; ++entry) {
    const std::string& handler = entry->second.handler;
    if (owner.starts_with(handler) || ("s-" + owner).starts_with(handler)) candidates.push_back(entry->second);
  }
  // The youngest comes first. Of a shared vector's threads it is the I/O queue's, and of a handler that is both
  // threaded and forced it is the second ("s-"), which does the work.
  std::ranges::sort(candidates, std::greater{}, &Thread::id);

  for (const Thread& thread : candidates) {
    const std::string path = fmt::format("/proc/{}/status", thread.id);
    const std::string status = files.text(path).value_or("");
    if (field_after(status, "PPid:").value_or("2") != "2") continue;  // any process can take such a name
    const CpuSet cpus = CpuSet::list_or_empty(field_after(status, "Cpus_allowed_list:").value_or(""));
    if (cpus.empty()) continue;
    threads_are_fixed_ = refuses_affinity(files.text(fmt::format("/proc/{}/stat", thread.id)).value_or(""));
    if (threads_are_fixed_) return std::nullopt;
    return files.add(id, {.value = cpus.list(),
                          .incarnation = static_cast<std::uint64_t>(thread.id),
                          .irq = irq,
                          .owner = owner,
                          .thread = thread.id});
  }
  return std::nullopt;
}

void VectorReader::infer_unmanaged(Snapshot& snapshot) const {
  snapshot.fixed_irq_threads = threads_are_fixed_;
  if (!shows_read_only_) return;
  for_each_vector(snapshot, [](Vector& vector) {
    if (vector.affinity && !vector.managed.has_value()) vector.managed = false;
  });
}

}  // namespace nvmebalance::reading
