#pragma once

#include <systemd/sd-bus.h>

#include <string>
#include <vector>

#include "base/cpu_set.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "fs/root.hpp"

namespace nvmebalance {

// The calls that we make to systemd, over the system bus below a root. Each waits for its reply.
class Systemd {
 public:
  [[nodiscard]] static Result<Systemd> connect(const Root& root);

  // Until the next boot. An empty set clears the property.
  [[nodiscard]] Result<void> set_allowed_cpus(const std::string& unit, const CpuSet& cpus) const;

  // A transient service that does nothing until it is stopped.
  struct StopHook {
    std::string name, description;
    std::string before_stop_of;           // it is stopped first whenever that unit stops or restarts
    std::vector<std::string> needs_file;  // it does not start, or start again, unless one of these exists
    std::vector<std::string> command;  // what it runs as it stops; a reload of systemd garbles any shell syntax in it
    std::string input;                 // that command's standard input
  };
  [[nodiscard]] Result<void> start(const StopHook& hook) const;
  // Only queues the job. A unit that is not loaded is no error.
  [[nodiscard]] Result<void> stop(const std::string& unit) const;
  [[nodiscard]] bool is_loaded(const std::string& unit) const;
  // It has finished starting, and nobody has asked it to stop or restart.
  [[nodiscard]] bool is_steady(const std::string& unit) const;
  // Whether the property is set at all, if only to every CPU.
  [[nodiscard]] Result<bool> has_allowed_cpus(const std::string& unit) const;

 private:
  using Bus = Handle<sd_bus, sd_bus_flush_close_unref>;

  explicit Systemd(Bus bus) : bus_{std::move(bus)} {}

  Bus bus_;
};

}  // namespace nvmebalance
