#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

enum class ProximityDomain : std::uint32_t {};  // ACPI's number, which is not Linux's node number

using DeviceDomains = std::vector<std::pair<std::string, ProximityDomain>>;  // with PCI addresses

struct Srat {
  std::map<std::uint32_t, ProximityDomain> domain_of_apic_id;
  DeviceDomains initiators;
};

// Both take a whole ACPI table. One that is cut short or malformed says nothing.
[[nodiscard]] Srat parse_srat(std::string_view table);
// The devices and root ports that an Intel IOMMU lists by name, with that IOMMU's domain.
[[nodiscard]] DeviceDomains parse_dmar(std::string_view table);

}  // namespace nvmebalance
