#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fs/root.hpp"

namespace nvmebalance {

constexpr const char* root_group = "/sys/fs/cgroup";

[[nodiscard]] inline bool is_unit_with_tasks(std::string_view name) {
  return name.ends_with(".service") || name.ends_with(".scope");
}

// The unit that a control group's directory is named after.
[[nodiscard]] std::string unit_named_by(std::string_view directory);

// The directory of each service and scope of the system's manager, by the unit's name.
[[nodiscard]] std::map<std::string, std::string> unit_groups(const Root& root);

[[nodiscard]] bool has_tasks(const Root& root, const std::string& group);
// Empty unless the unit has tasks.
[[nodiscard]] std::string running_group(const Root& root, const std::string& unit);

// The files in which systemd may keep an AllowedCPUs= that was set at run time.
[[nodiscard]] std::vector<std::string> runtime_drop_ins(const std::string& unit);

// A unit's AllowedCPUs= as Setting::value, from its group or else, for a unit that has stopped, from what systemd has
// kept for its next start. None if there is neither.
[[nodiscard]] Result<std::optional<std::string>> allowed_cpus(const Root& root, const std::string& unit,
                                                              const std::string& group);

}  // namespace nvmebalance
