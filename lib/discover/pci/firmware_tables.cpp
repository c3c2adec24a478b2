#include "discover/pci/firmware_tables.hpp"

#include <fmt/format.h>

namespace nvmebalance {
namespace {

// Reads a little-endian field. Bytes past the end read as 0, so a truncated record counts as not enabled.
template <typename T = std::uint32_t>
T acpi_field(std::string_view bytes, std::size_t offset, std::size_t size) {
  T value = 0;
  for (std::size_t i = 0; i < size && offset + i < bytes.size(); ++i) {
    value |= T{static_cast<unsigned char>(bytes[offset + i])} << (8 * i);
  }
  return value;
}

struct AcpiRecord {
  unsigned type = 0;
  std::string_view bytes;
};

// Each record starts with its type and its length, `width` bytes each.
std::vector<AcpiRecord> acpi_records(std::string_view bytes, std::size_t width) {
  std::vector<AcpiRecord> records;
  while (!bytes.empty()) {
    const std::size_t length = acpi_field(bytes, width, width);
    if (length < 2 * width || length > bytes.size()) return {};
    records.push_back({acpi_field(bytes, 0, width), bytes.substr(0, length)});
    bytes.remove_prefix(length);
  }
  return records;
}

std::string_view acpi_body(std::string_view table, std::string_view signature) {
  constexpr std::size_t header_size = 48;  // of both SRAT and DMAR
  if (!table.starts_with(signature) || table.size() < header_size || acpi_field(table, 4, 4) != table.size()) return {};
  return table.substr(header_size);
}

std::string acpi_pci_address(unsigned segment, unsigned bus, unsigned device, unsigned function) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", segment, bus, device, function);
}

}  // namespace

Srat parse_srat(std::string_view table) {
  enum : unsigned { Apic = 0, X2Apic = 2, GenericInitiator = 5 };
  constexpr unsigned pci_handle = 1;
  const bool has_wide_domains = acpi_field(table, 8, 1) >= 2;  // the table's revision

  Srat srat;
  for (const AcpiRecord& record : acpi_records(acpi_body(table, "SRAT"), 1)) {
    const auto at = [&](std::size_t offset, std::size_t size) { return acpi_field(record.bytes, offset, size); };
    const auto is_enabled = [&](std::size_t flags) { return (at(flags, 4) & 1) != 0; };
    if (record.type == Apic && is_enabled(4)) {
      srat.domain_of_apic_id[at(3, 1)] = ProximityDomain{at(2, 1) | (has_wide_domains ? at(9, 3) << 8 : 0)};
    } else if (record.type == X2Apic && is_enabled(12)) {
      srat.domain_of_apic_id[at(8, 4)] = ProximityDomain{at(4, 4)};
    } else if (record.type == GenericInitiator && is_enabled(24) && at(3, 1) == pci_handle) {
      srat.initiators.emplace_back(acpi_pci_address(at(8, 2), at(10, 1), at(11, 1) >> 3, at(11, 1) & 7),
                                   ProximityDomain{at(4, 4)});
    }
  }
  return srat;
}

DeviceDomains parse_dmar(std::string_view table) {
  enum : unsigned { Iommu = 0, IommuAffinity = 3 };  // DRHD and RHSA
  enum : unsigned { Endpoint = 1, Bridge = 2 };
  constexpr std::size_t iommu_header_size = 16, affinity_size = 20;
  constexpr std::size_t one_hop_scope_size = 8;  // a longer path needs bus numbers that only the live bridges have
  const auto records = acpi_records(acpi_body(table, "DMAR"), 2);
  const auto registers_of = [](const AcpiRecord& record) { return acpi_field<std::uint64_t>(record.bytes, 8, 8); };

  std::map<std::uint64_t, ProximityDomain> domain_at;
  for (const AcpiRecord& record : records) {
    if (record.type == IommuAffinity && record.bytes.size() >= affinity_size) {
      domain_at[registers_of(record)] = ProximityDomain{acpi_field(record.bytes, 16, 4)};
    }
  }

  DeviceDomains devices;
  for (const AcpiRecord& iommu : records) {
    if (iommu.type != Iommu || iommu.bytes.size() < iommu_header_size) continue;
    const auto domain = domain_at.find(registers_of(iommu));
    if (domain == domain_at.end()) continue;
    for (const auto& [type, scope] : acpi_records(iommu.bytes.substr(iommu_header_size), 1)) {
      if ((type != Endpoint && type != Bridge) || scope.size() != one_hop_scope_size) continue;
      devices.emplace_back(acpi_pci_address(acpi_field(iommu.bytes, 6, 2), acpi_field(scope, 5, 1),
                                            acpi_field(scope, 6, 1), acpi_field(scope, 7, 1)),
                           domain->second);
    }
  }
  return devices;
}

}  // namespace nvmebalance
