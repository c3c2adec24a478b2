#pragma once

#include <map>
#include <string>
#include <vector>

#include "fs/root.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// The stat files of disks, for one sample. Each is read once, however many meters ask for it.
class DiskStats {
 public:
  explicit DiskStats(const Root& root) : root_{root} {}

  // Takes the disk's directory in sysfs. The result is empty if its file cannot be read.
  [[nodiscard]] const std::vector<double>& fields_of(const std::string& disk) {
    const auto [known, is_new] = fields_.try_emplace(disk);
    if (is_new) known->second = leading_numbers(root_.read(disk + "/stat").value_or(""));
    return known->second;
  }

 private:
  const Root& root_;
  std::map<std::string, std::vector<double>> fields_;
};

}  // namespace nvmebalance
