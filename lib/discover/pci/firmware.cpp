#include "discover/pci/firmware.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "discover/pci/firmware_tables.hpp"

namespace nvmebalance {
namespace {

// The CPUs of each die, in the order in which the uncore driver numbers dies; nothing if that order is in doubt.
// The kernel counts them by first CPU or by package, depending on its version, so the two must agree.
std::vector<CpuSet> read_uncore_dies(const Root& root, const std::string& unit) {
  std::vector<CpuSet> dies;
  unsigned last_package = 0;
  const auto one_cpu_a_die = CpuSet::list_or_empty(root.read(unit + "/cpumask").value_or(""));
  for (const CpuId cpu : one_cpu_a_die) {
    const auto topology = fmt::format("/sys/devices/system/cpu/cpu{}/topology/", number(cpu));
    const auto package = parse_number<unsigned>(root.read(topology + "physical_package_id").value_or(""));
    auto cpus = root.read(topology + "die_cpus_list").and_then(CpuSet::parse_list);
    if (!package || *package < last_package || !cpus) return {};
    last_package = *package;
    dies.push_back(std::move(*cpus));
  }
  // With a whole die offline, the rest would shift down by one.
  if (root.exists(fmt::format("{}/die{}", unit, dies.size()))) return {};
  return dies;
}

void add_uncore_claims(const Root& root, std::vector<FirmwareClaim>& claims) {
  std::vector<CpuSet> dies;
  for (const auto& name : root.names_in("/sys/devices")) {
    if (!number_after(name, "uncore_iio_")) continue;
    const std::string unit = "/sys/devices/" + name;
    if (dies.empty()) dies = read_uncore_dies(root, unit);
    for (std::size_t die = 0; die < dies.size(); ++die) {
      const std::string bus = root.trimmed_text(fmt::format("{}/die{}", unit, die));
      // An I/O stack (a PCIe root of the die) that is not in use reads as bus 0.
      if (!bus.empty() && bus != "0000:00") claims.push_back({bus, dies[die], "the uncore's I/O stack map"});
    }
  }
}

std::map<std::uint32_t, CpuId> read_cpus_by_apic_id(const Root& root) {
  std::map<std::uint32_t, CpuId> cpus;
  std::optional<unsigned> processor;
  const std::string cpuinfo = root.read("/proc/cpuinfo").value_or("");
  for (const auto line : split(cpuinfo, "\n")) {
    const auto fields = split(line, ":");
    if (fields.size() != 2) continue;
    const auto value = parse_number<unsigned>(fields[1]);
    if (fields[0] == "processor") processor = value;
    if (fields[0] == "apicid" && value && processor && CpuId{*processor} <= highest_cpu) {
      cpus.emplace(*value, CpuId{*processor});
    }
  }
  return cpus;
}

void add_acpi_claims(const Root& root, std::vector<FirmwareClaim>& claims) {
  const Srat srat = parse_srat(root.read("/sys/firmware/acpi/tables/SRAT").value_or(""));
  if (srat.domain_of_apic_id.empty()) return;
  const auto behind_iommus = parse_dmar(root.read("/sys/firmware/acpi/tables/DMAR").value_or(""));
  if (srat.initiators.empty() && behind_iommus.empty()) return;

  std::map<ProximityDomain, CpuSet> cpus_of;
  for (const auto& [apic_id, cpu] : read_cpus_by_apic_id(root)) {
    if (srat.domain_of_apic_id.contains(apic_id)) cpus_of[srat.domain_of_apic_id.at(apic_id)].insert(cpu);
  }
  const auto add = [&](const DeviceDomains& devices, const char* table) {
    for (const auto& [address, domain] : devices) {
      if (cpus_of.contains(domain)) claims.push_back({address, cpus_of.at(domain), table});
    }
  };
  add(srat.initiators, "the ACPI SRAT table");
  // Firmware that never filled in the domains leaves the same one in every IOMMU.
  if (std::ranges::any_of(behind_iommus, [&](const auto& one) { return one.second != behind_iommus[0].second; })) {
    add(behind_iommus, "the ACPI DMAR table");
  }
}

}  // namespace

std::vector<FirmwareClaim> read_firmware_claims(const Root& root) {
  std::vector<FirmwareClaim> claims;
  add_uncore_claims(root, claims);
  add_acpi_claims(root, claims);
  return claims;
}

Platform read_platform(const Root& root) {
  // The alias is one line where cpuinfo is a page for each CPU, but most captures have only the latter.
  if (const auto alias = root.read("/sys/devices/system/cpu/modalias"); alias && mentions(*alias, ":feature:")) {
    constexpr std::string_view hypervisor_feature = ",009F";
    if (!alias->starts_with("cpu:type:x86") && !alias->starts_with("x86cpu:")) return Platform::Other;
    return mentions(*alias, hypervisor_feature) ? Platform::Guest : Platform::BareMetalX86;
  }
  const std::string cpuinfo = root.read("/proc/cpuinfo").value_or("");
  if (mentions(cpuinfo, " hypervisor")) return Platform::Guest;
  return mentions(cpuinfo, "\napicid") ? Platform::BareMetalX86 : Platform::Other;
}

}  // namespace nvmebalance
