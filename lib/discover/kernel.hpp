#pragma once

#include <array>
#include <string>
#include <vector>

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

struct Kernel {
  // {6, 12, 30}, or zeros if unknown. Only for predicting what no file shows: distributions backport freely.
  std::array<unsigned, 3> release{};
  std::vector<std::string> arguments;
  bool forces_irq_threads = false;

  // What follows "name=" in each such argument.
  [[nodiscard]] std::vector<std::string_view> values_of(std::string_view name) const;
  [[nodiscard]] bool is_from(unsigned major, unsigned minor, unsigned patch = 0) const {
    return release >= std::array{major, minor, patch};
  }
};

[[nodiscard]] Kernel read_kernel(DeviceFiles& files);

}  // namespace nvmebalance::reading
