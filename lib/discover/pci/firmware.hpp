#pragma once

#include <string>
#include <vector>

#include "fs/root.hpp"
#include "model/pci.hpp"

namespace nvmebalance {

// Reads what firmware says about the CPUs near each device. Unreadable sources are skipped; ACPI tables need root.
[[nodiscard]] std::vector<FirmwareClaim> read_firmware_claims(const Root& root);

[[nodiscard]] Platform read_platform(const Root& root);

}  // namespace nvmebalance
