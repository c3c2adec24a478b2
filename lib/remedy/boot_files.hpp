#pragma once

#include <set>
#include <string>
#include <string_view>

#include "fs/directory_root.hpp"

// The files that keep a remedy after a reboot. They are ours alone, and no other file is edited.
namespace nvmebalance::remedy {

constexpr const char* modprobe_file = "/etc/modprobe.d/nvmebalance-remedy.conf";
constexpr const char* modprobe_line = "options nvme_tcp wq_unbound=Y";
// It sorts after the rules of nvme-cli and of storage vendors, and so has the last word.
constexpr const char* udev_file = "/etc/udev/rules.d/99-nvmebalance-remedy.rules";

[[nodiscard]] std::string udev_line(std::string_view nqn, std::string_view iopolicy);

// The lines that are not comments; none if the file is missing. Fails if somebody else wrote it.
[[nodiscard]] Result<std::set<std::string>> read_boot_file(const Root& root, const std::string& path);
[[nodiscard]] Result<void> write_boot_file(const DirectoryRoot& root, const std::string& path,
                                           const std::set<std::string>& lines);
// Also removes the directories that were made for it, if they are then empty.
[[nodiscard]] Result<void> remove_boot_file(const DirectoryRoot& root, const std::string& path);

}  // namespace nvmebalance::remedy
