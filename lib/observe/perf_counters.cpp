#include "observe/perf_counters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <set>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view block_tracepoint = "block/block_getrq";
constexpr std::string_view driver_tracepoint = "nvme/nvme_setup_cmd";

// With many drives and CPUs the usual soft limit of 1,024 is too low. The rest of the program needs some too.
bool leaves_spare_descriptors(const FileDescriptor& newest) {
  constexpr rlim_t spare = 128;
  const rlim_t needed = static_cast<rlim_t>(newest.get()) + spare;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed > limit.rlim_max) return false;
  if (needed <= limit.rlim_cur) return true;
  limit.rlim_cur = limit.rlim_max;
  return ::setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

Result<FileDescriptor> open_event(perf_event_attr event, CpuId cpu, int leader) {
  event.size = sizeof event;
  event.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
  constexpr pid_t every_task = -1;
  FileDescriptor fd{
      static_cast<int>(::syscall(SYS_perf_event_open, &event, every_task, number(cpu), leader, PERF_FLAG_FD_CLOEXEC))};
  if (!fd) return system_failure("perf counters", errno);
  if (!leaves_spare_descriptors(fd)) return system_failure("perf counters", EMFILE);
  return fd;
}

Result<FileDescriptor> open_leader(CpuId cpu) {
  return open_event({.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}, cpu, -1);
}

// Returns the total of each counter in the group, by its id.
std::map<std::uint64_t, std::uint64_t> read_group(const FileDescriptor& leader, std::size_t most_members) {
  std::vector<std::uint64_t> words(1 + 2 * (1 + most_members));  // their number, then a total and an id for each
  const auto bytes = ::read(leader.get(), words.data(), words.size() * sizeof words[0]);
  words.resize(bytes > 0 ? static_cast<std::size_t>(bytes) / sizeof words[0] : 0);
  std::map<std::uint64_t, std::uint64_t> totals;
  for (std::size_t i = 1; i + 1 < words.size(); i += 2) totals[words[i + 1]] = words[i];
  return totals;
}

Result<std::uint64_t> find_tracepoint(const Root& root, std::string_view name) {
  auto text = root.read(fmt::format("/sys/kernel/tracing/events/{}/id", name));
  if (!text) {
    if (auto older = root.read(fmt::format("/sys/kernel/debug/tracing/events/{}/id", name))) text = std::move(older);
  }
  if (!text) return failure(text);
  const auto id = parse_number<std::uint64_t>(*text);
  if (!id) return failure("perf counters", fmt::format("{} has the id {}", name, quote(*text)));
  return *id;
}

}  // namespace

Result<PerfCounters> PerfCounters::open(const Root& root) {
  const CpuId this_cpu{static_cast<unsigned>(std::max(::sched_getcpu(), 0))};
  if (const auto allowed = open_leader(this_cpu); !allowed) return failure(allowed);
  if (const auto found = find_tracepoint(root, block_tracepoint); !found) return failure(found);
  return PerfCounters{root};
}

// The block layer's tracepoint fires on the submitter's own CPU, but it knows disks only by number, and old kernels
// show no number for a multipath disk's paths. The driver's serves there, though a busy queue may put a request off
// to another of its CPUs.
PerfCounters::Selection PerfCounters::select(const Controller& controller) {
  std::set<std::string> tests;
  for (const auto& disk : controller.disks) {
    if (!disk.device) {
      const unsigned instance = number_after(controller.name, "nvme").value_or(0);
      return {driver_tracepoint, fmt::format("ctrl_id=={}&&qid!=0", instance)};
    }
    tests.insert(fmt::format("dev=={}", *disk.device));
  }
  return {block_tracepoint, fmt::to_string(fmt::join(tests, "||"))};
}

Result<void> PerfCounters::open_counter(Watched& watched, CpuId cpu, Time now) {
  if (!watched.tracepoint_id) {
    const auto id = find_tracepoint(*root_, watched.selection.tracepoint);
    if (!id) return failure(id);
    watched.tracepoint_id = *id;
  }
  if (!leaders_.contains(cpu)) {
    auto leader = open_leader(cpu);
    if (!leader) return failure(leader);
    leaders_[cpu] = std::move(*leader);
  }
  const int leader = leaders_[cpu].get();
  auto fd = open_event({.type = PERF_TYPE_TRACEPOINT, .config = *watched.tracepoint_id, .disabled = 1}, cpu, leader);
  if (!fd) return failure(fd);
  Counter counter{.fd = std::move(*fd)};
  // A member that joins a running group starts to count only when the group is next scheduled.
  if (::ioctl(counter.fd.get(), PERF_EVENT_IOC_SET_FILTER, watched.selection.filter.c_str()) != 0 ||
      ::ioctl(counter.fd.get(), PERF_EVENT_IOC_ID, &counter.id) != 0 ||
      ::ioctl(leader, PERF_EVENT_IOC_DISABLE, 0) != 0 || ::ioctl(counter.fd.get(), PERF_EVENT_IOC_ENABLE, 0) != 0 ||
      ::ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) != 0) {
    return system_failure("perf counters", errno);
  }
  counter.meter.advance(0, now);
  watched.counters[cpu] = std::move(counter);
  return {};
}

void PerfCounters::forget(CpuId cpu) {
  for (auto& [name, watched] : controllers_) watched.counters.erase(cpu);
  leaders_.erase(cpu);
}

void PerfCounters::watch(const Snapshot& snapshot, Time now) {
  auto before = std::exchange(controllers_, {});
  for (const auto& controller : snapshot.controllers) {
    if (controller.disks.empty()) continue;
    const Selection selection = select(controller);
    auto& known = before[controller.name];
    controllers_[controller.name] = known.selection == selection ? std::move(known) : Watched{.selection = selection};
  }
  before.clear();
  if (controllers_.empty()) leaders_.clear();

  for (auto& [name, watched] : controllers_) {
    for (const CpuId cpu : snapshot.processors.online) {
      if (watched.refusal || watched.counters.contains(cpu)) continue;
      const auto opened = open_counter(watched, cpu, now);
      if (opened || opened.error().code == std::errc::no_such_device) continue;  // the CPU has just gone offline
      // Counts from only some CPUs would point at the wrong submitters.
      watched.refusal = opened.error();
      watched.counters.clear();
    }
  }
}

void PerfCounters::sample(Time now, Activity& activity) {
  CpuSet broken_up;
  for (const auto& [cpu, leader] : leaders_) {
    const auto totals = read_group(leader, controllers_.size());
    for (auto& [name, watched] : controllers_) {
      const auto counter = watched.counters.find(cpu);
      if (counter == watched.counters.end()) continue;
      const auto total = totals.find(counter->second.id);
      if (total == totals.end()) {
        broken_up.insert(cpu);
        continue;
      }
      const auto rate = counter->second.meter.advance(static_cast<double>(total->second), now);
      const auto seen = activity.controllers.find(name);
      if (!rate || seen == activity.controllers.end()) continue;
      seen->second.source = ActivitySource::Perf;
      if (*rate > 0) seen->second.submitted[cpu] = *rate;
    }
  }
  // A CPU that goes offline, however briefly, loses its group for good. The next watch() makes a new one.
  for (const CpuId cpu : broken_up) forget(cpu);

  for (const auto& [name, watched] : controllers_) {
    if (!watched.refusal) continue;
    activity.add_limitation(fmt::format("the submitters of {} are not seen: {}", name, watched.refusal->message()));
    break;
  }
}

}  // namespace nvmebalance
