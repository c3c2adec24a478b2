#pragma once

#include <libudev.h>

#include <vector>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "engine/machine_event.hpp"

namespace nvmebalance {

// Hotplug events, straight from the kernel. We use no device node and no udev rule, so waiting for udevd would only
// make them late, or lose them when it is stopped.
class Uevents {
 public:
  [[nodiscard]] static Result<Uevents> open();

  [[nodiscard]] int fd() const { return udev_monitor_get_fd(monitor_.get()); }
  // Those that are waiting, up to a limit. Lost events count as one that tells nothing.
  [[nodiscard]] std::vector<MachineEvent> receive();

 private:
  Handle<udev, udev_unref> udev_;
  Handle<udev_monitor, udev_monitor_unref> monitor_;
};

}  // namespace nvmebalance
