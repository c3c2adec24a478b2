#include "observe/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// Some NICs refresh their counters only once a second, so a shorter sample would show nothing or twice the truth.
constexpr Duration shortest_traffic_sample{900};
constexpr Duration traffic_sample_while_idle = std::chrono::seconds{5};
// The statistics of this many disks are cheap enough to read every second.
constexpr std::size_t few_disks = 128;

// Estimates the bytes that a NIC counts for the I/O in a disk's stat file. Headers matter: at 512 bytes a request
// they are a third of the traffic.
std::optional<double> bytes_on_the_wire(std::vector<double> fields) {
  enum Field { Reads = 0, SectorsRead = 2, Writes = 4, SectorsWritten = 6, Discards = 11, Flushes = 15, Count = 17 };
  constexpr double sector = 512;
  constexpr double pdu_headers = 72 + 24 + 24;    // command, data and response
  constexpr double frame_headers = 14 + 20 + 32;  // Ethernet, IP, and TCP with timestamps
  constexpr double frame_payload = 1448;

  if (fields.size() <= SectorsWritten) return std::nullopt;
  fields.resize(Count);
  const double requests = fields[Reads] + fields[Writes] + fields[Discards] + fields[Flushes];
  const double data = (fields[SectorsRead] + fields[SectorsWritten]) * sector;
  const double frames = 2 * requests + data / frame_payload;
  return data + requests * pdu_headers + frames * frame_headers;
}

std::optional<double> wire_rate(const std::vector<double>& stat, Meter& meter, Time now) {
  const auto bytes = bytes_on_the_wire(stat);
  return bytes ? meter.advance(*bytes, now) : std::nullopt;
}

}  // namespace

std::optional<double> Traffic::nic_rate(const std::string& name, Meter& meter, Time now) const {
  const auto bytes = [&](std::string_view direction) {
    const auto path = fmt::format("/sys/class/net/{}/statistics/{}_bytes", name, direction);
    return parse_number<std::uint64_t>(root_->read(path).value_or(""));
  };
  const auto received = bytes("rx");
  // Loopback counts each byte on its way out and again on its way in.
  const auto sent = name == "lo" ? std::optional<std::uint64_t>{0} : bytes("tx");
  if (!received || !sent) return std::nullopt;
  return meter.advance(static_cast<double>(*received) + static_cast<double>(*sent), now);
}

void Traffic::watch(const Snapshot& snapshot, Time now) {
  auto known_disks = std::exchange(disks_, {});
  auto known_nics = std::exchange(nics_, {});
  if (std::ranges::count(snapshot.controllers, FinishedBy::TcpWorker, &Controller::finished_by) == 0) {
    wire_bytes_.clear();
    nic_bytes_.clear();
    measured_at_.reset();
    return;
  }

  DiskStats stats{*root_};
  for (const auto& controller : snapshot.controllers) {
    if (controller.finished_by() != FinishedBy::TcpWorker) continue;
    for (const auto& disk : controller.disks) {
      auto& meter = disks_[{controller.name, disk.path}] = known_disks[{controller.name, disk.path}];
      if (!meter.started()) static_cast<void>(wire_rate(stats.fields_of(disk.path), meter, now));
    }
  }
  for (const auto& [name, nic] : snapshot.nics) {
    auto& meter = nics_[name] = known_nics[name];
    if (!meter.started()) static_cast<void>(nic_rate(name, meter, now));
  }
  std::erase_if(wire_bytes_, [&](const auto& controller) {
    const auto first_disk = disks_.lower_bound({controller.first, ""});
    return first_disk == disks_.end() || first_disk->first.first != controller.first;
  });
}

void Traffic::sample_disks(Time now, DiskStats& stats, const Activity& activity) {
  const auto before = std::exchange(wire_bytes_, {});
  const auto is_active = [&](const std::string& name) {
    const auto seen = activity.controllers.find(name);
    return before.contains(name) || (seen != activity.controllers.end() &&
                                     (!seen->second.submitted.empty() || seen->second.throughput.both().requests > 0));
  };
  for (auto& [disk, meter] : disks_) {
    if (disks_.size() > few_disks && !is_active(disk.first)) {
      meter = {};
      continue;
    }
    const bool starts_now = !meter.started();
    const double rate = wire_rate(stats.fields_of(disk.second), meter, now).value_or(0);
    // An entry, even of 0, has the disk read the next time too.
    if (rate > 0 || (starts_now && meter.started())) wire_bytes_[disk.first] += rate;
  }
}

void Traffic::sample_bytes(Time now, DiskStats& stats, Activity& activity) {
  const bool is_idle = activity.controllers.empty() && wire_bytes_.empty();
  if (!measured_at_ || now - *measured_at_ >= (is_idle ? traffic_sample_while_idle : shortest_traffic_sample)) {
    measured_at_ = now;
    sample_disks(now, stats, activity);
    nic_bytes_.clear();
    for (auto& [name, meter] : nics_) {
      if (const auto rate = nic_rate(name, meter, now)) nic_bytes_[name] = *rate;
    }
  }
  activity.nic_bytes = nic_bytes_;
  for (const auto& [name, bytes] : wire_bytes_) activity.controllers[name].wire_bytes = bytes;
}

}  // namespace nvmebalance
