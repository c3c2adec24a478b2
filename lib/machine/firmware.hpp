#pragma once

#include <string>
#include <vector>

#include "base/cpu_set.hpp"
#include "machine/root.hpp"

namespace nvmebalance {

// "This device, with all below it, is beside these CPUs." Firmware has its own numbers for dies and proximity
// domains, so CPUs are the only sure way from there to a Linux node.
struct FirmwareClaim {
  std::string device;  // a root bus, "0000:3a", or a function, "0000:3a:00.0"
  CpuSet cpus;
  std::string table;  // for the operator: "the ACPI DMAR table"
};

// What cannot be read claims nothing. Only root may read the ACPI tables.
[[nodiscard]] std::vector<FirmwareClaim> read_firmware_claims(const Root& root);

enum class Platform { BareMetalX86, Guest, Other };

[[nodiscard]] Platform read_platform(const Root& root);

}  // namespace nvmebalance
