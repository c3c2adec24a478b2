#pragma once

#include <string>
#include <vector>

#include "fs/root.hpp"
#include "model/pci.hpp"

namespace nvmebalance {

// What cannot be read claims nothing. Only root may read the ACPI tables.
[[nodiscard]] std::vector<FirmwareClaim> read_firmware_claims(const Root& root);

[[nodiscard]] Platform read_platform(const Root& root);

}  // namespace nvmebalance
