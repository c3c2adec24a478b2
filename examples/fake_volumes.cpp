#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "examples/fake_host.hpp"
#include "model/volume.hpp"

namespace nvmebalance {

void FakeHost::add_block_device(const std::string& directory, const std::string& name, unsigned major) {
  const std::string device = fmt::format("{}:{}", major, disks_++);
  write(directory + "/dev", device, 0444);
  link("/sys/class/block/" + name, directory);
  link("/sys/dev/block/" + device, directory);
}

void FakeHost::add_stacked_device(const std::string& name, const std::vector<std::string>& members,
                                  const std::string& mapped_name) {
  const std::string directory = "/sys/devices/virtual/block/" + name;
  add_block_device(directory, name, name.starts_with("md") ? 9 : 254);
  link("/sys/block/" + name, directory);
  if (!mapped_name.empty()) write(directory + "/dm/name", mapped_name, 0444);
  for (const std::string& member : members) {
    link(fmt::format("{}/slaves/{}", directory, member), root_.resolve("/sys/class/block/" + member).value());
  }
}

void FakeHost::add_partition(const std::string& name) {
  const std::string_view disk = without_partition(name);
  const std::string directory = root_.resolve(fmt::format("/sys/block/{}", disk)).value() + '/' + name;
  add_block_device(directory, name, 259);
  write(directory + "/partition", name.substr(disk.size() + 1), 0444);
}

void FakeHost::mount(const std::string& source, const std::string& point, const std::string& type) {
  const std::string table = "/proc/1/mountinfo";
  const auto device = root_.read("/sys/class/block/" + source + "/dev");
  const auto id = std::ranges::count(root_.read(table).value_or(""), '\n') + 1;
  append(table, fmt::format("{} 0 {} / {} rw - {} {}{} rw", id, device && type != "btrfs" ? trim(*device) : "0:30",
                            point, type, device ? "/dev/" : "", source));
}

}  // namespace nvmebalance
