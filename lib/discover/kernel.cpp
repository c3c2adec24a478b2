#include "discover/kernel.hpp"

#include <algorithm>

namespace nvmebalance::reading {

std::vector<std::string_view> Kernel::values_of(std::string_view name) const {
  const std::string prefix = std::string{name} + '=';
  std::vector<std::string_view> values;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) values.push_back(argument.substr(prefix.size()));
  }
  return values;
}

Kernel read_kernel(DeviceFiles& files) {
  Kernel kernel;
  const std::string command_line = files.text("/proc/cmdline").value_or("");
  for (const std::string_view argument : split(command_line)) {
    if (argument == "--") break;  // the rest is for init
    std::erase(kernel.arguments.emplace_back(argument), '"');
  }

  // "Linux version 6.12.30+deb12-rt-amd64 (builder@host) ... #1 SMP PREEMPT_RT ..."
  std::optional<std::string> release = files.text("/proc/sys/kernel/osrelease");
  const std::string banner = files.text(release ? "/proc/sys/kernel/version" : "/proc/version").value_or("");
  if (const auto words = split(banner); !release && words.size() > 2) release = words[2];
  const auto numbers = release ? split(*release, ".-+_") : std::vector<std::string_view>{};
  for (std::size_t part = 0; part < std::min(numbers.size(), kernel.release.size()); ++part) {
    kernel.release[part] = parse_number<unsigned>(numbers[part]).value_or(0);
  }

  kernel.forces_irq_threads = std::ranges::count(kernel.arguments, "threadirqs") > 0 ||
                              mentions(banner, "PREEMPT_RT") || files.text("/sys/kernel/realtime") == "1";
  return kernel;
}

}  // namespace nvmebalance::reading
