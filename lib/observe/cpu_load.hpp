#pragma once

#include <map>

#include "fs/root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// Measures how busy each CPU is, from /proc/stat, which is slow to read on a large host.
class CpuLoad {
 public:
  explicit CpuLoad(const Root& root) : root_{&root} {}

  void restart() { ticks_ = read_ticks(); }
  // Fills `cpu_busy` and `cpu_interrupts`, for the time since the last sample or restart.
  void sample(Activity& activity);

 private:
  struct Ticks {
    double tasks = 0, interrupts = 0, idle = 0;
  };

  [[nodiscard]] std::map<CpuId, Ticks> read_ticks() const;

  const Root* root_;
  std::map<CpuId, Ticks> ticks_;
};

}  // namespace nvmebalance
