#include "observe/busy_disks.hpp"

#include "observe/disk_id.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

void BusyDisks::restart(DiskOwners owners, Time now) {
  owners_ = std::move(owners);
  requests_.clear();
  Activity ignored;
  sample(now, ignored);
}

void BusyDisks::sample(Time now, Activity& activity) {
  enum Field { Name = 2, Reads = 3, Writes = 7 };
  const std::vector<std::uint64_t> before = std::exchange(requests_, {});
  const double seconds = seconds_between(std::exchange(since_, now), now);
  const std::string table = root_->read("/proc/diskstats").value_or("");
  for (const std::string_view line : split(table, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() <= Writes || !fields[Name].starts_with(disk_name_prefix)) continue;
    const auto count = [&](Field field) { return parse_number<std::uint64_t>(fields[field]).value_or(0); };
    const std::size_t position = requests_.size();
    const std::uint64_t requests = requests_.emplace_back(count(Reads) + count(Writes));
    // A new disk shifts the lines. At worst that shows as a load, and costs one full sample.
    if (position >= before.size() || requests <= before[position] || seconds <= 0) continue;
    const double rate = static_cast<double>(requests - before[position]) / seconds;
    if (const auto owner = owners_.find(std::string{fields[Name]}); owner != owners_.end()) {
      activity.controllers[owner->second].throughput.reads.requests += rate;
    }
  }
}

}  // namespace nvmebalance
