#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace nvmebalance {

// Whether a block device of this name can be built on others. A host may have thousands of disks that cannot.
[[nodiscard]] bool may_be_stacked(std::string_view name);

// The device mapper's name for /dev/mapper/NAME or LVM's /dev/GROUP/VOLUME. None for a path of any other form.
[[nodiscard]] std::optional<std::string> mapped_name_of(std::string_view path);

}  // namespace nvmebalance
