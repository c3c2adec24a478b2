#include <gtest/gtest.h>

#include "discover/pci/firmware_tables.hpp"
#include "hosts.hpp"

namespace nvmebalance {
namespace {

// Pairs of a size in bytes and a value.
std::string pack(std::initializer_list<std::pair<unsigned, std::uint64_t>> fields) {
  std::string bytes;
  for (auto [size, value] : fields) {
    for (; size > 0; --size, value >>= 8) bytes += static_cast<char>(value);
  }
  return bytes;
}

std::string table(const std::string& signature, const std::string& body) {
  return signature + pack({{4, 48 + body.size()}, {1, 3}, {39, 0}}) + body;
}
std::string apic(unsigned id, unsigned domain, bool enabled = true) {
  return pack({{1, 0}, {1, 16}, {1, domain & 0xff}, {1, id}, {4, enabled}, {1, 0}, {3, domain >> 8}, {4, 0}});
}
std::string x2apic(unsigned id, unsigned domain) {
  return pack({{1, 2}, {1, 24}, {2, 0}, {4, domain}, {4, id}, {4, 1}, {8, 0}});
}
std::string initiator(unsigned bus, unsigned domain) {
  return pack({{1, 5}, {1, 32}, {1, 0}, {1, 1}, {4, domain}, {2, 0}, {1, bus}, {13, 0}, {4, 1}, {4, 0}});
}
// An IOMMU for the root port <bus>:01.0, and its affinity.
std::string iommu(unsigned bus, unsigned domain) {
  const std::uint64_t registers = 0x1'0000'0000 * (bus + 1);
  return pack({{2, 0}, {2, 24}, {4, 0}, {8, registers}, {1, 2}, {1, 8}, {3, 0}, {1, bus}, {1, 1}, {1, 0}}) +
         pack({{2, 3}, {2, 20}, {4, 0}, {8, registers}, {4, domain}});
}

// Domain 0 is node 1, and domain 300 is node 0.
FakeHost host_with_tables(const std::string& initiators, const std::string& iommus) {
  FakeHost host = host_with_hidden_node();
  host.write("/proc/cpuinfo",
             "processor\t: 0\napicid\t\t: 8\ninitial apicid\t: 512\n\nprocessor\t: 4\napicid\t\t: 512");
  const std::string cpus = apic(8, 300) + x2apic(512, 0) + apic(8, 0, false);
  host.root().add_file("/sys/firmware/acpi/tables/SRAT", table("SRAT", cpus + initiators), 0400);
  host.root().add_file("/sys/firmware/acpi/tables/DMAR", table("DMAR", iommus), 0400);
  return host;
}

TEST(Firmware, ProximityDomainsAreTranslatedThroughTheirCpus) {
  EXPECT_EQ(answer(host_with_tables("", iommu(0, 300) + iommu(0x80, 0))), "1 firmware likely");
  EXPECT_EQ(answer(host_with_tables("", iommu(0, 0) + iommu(0x80, 300))), "0 firmware likely");
  EXPECT_EQ(answer(host_with_tables(initiator(0x81, 0), "")), "1 firmware likely");
}

TEST(Firmware, DoubtfulTablesGiveNoAnswer) {
  EXPECT_EQ(answer(host_with_tables(initiator(0x81, 1), "")), unknown) << "a domain without CPUs";
  EXPECT_EQ(answer(host_with_tables(initiator(0x82, 0), "")), unknown) << "another device";
  EXPECT_EQ(answer(host_with_tables("", iommu(0, 0) + iommu(0x80, 0))), unknown) << "never filled in";
  EXPECT_EQ(answer(host_with_tables(initiator(0x81, 300), iommu(0, 300) + iommu(0x80, 0))), unknown) << "at odds";
}

TEST(Firmware, TablesThatOnlyRootMayReadCostNoWarning) {
  FakeHost host = host_with_tables(initiator(0x81, 0), "");
  const std::string path = "/sys/firmware/acpi/tables/SRAT";
  host.root().add_file(path, host.root().read(path).value(), 0);
  EXPECT_EQ(answer(host), unknown);
  EXPECT_TRUE(read_snapshot(host.root()).warnings.empty());
}

TEST(Firmware, ABrokenTableSaysNothing) {
  const std::string dmar = table("DMAR", iommu(0x80, 1));
  EXPECT_EQ(parse_dmar(dmar), (DeviceDomains{{"0000:80:01.0", ProximityDomain{1}}}));
  for (std::size_t size = 0; size < dmar.size(); ++size) EXPECT_TRUE(parse_dmar(dmar.substr(0, size)).empty());
  EXPECT_TRUE(parse_dmar(table("DMAR", iommu(0x80, 1) + pack({{4, 0}}))).empty()) << "a record of no length";
  EXPECT_TRUE(parse_srat(table("SRAT", apic(1, 1) + pack({{1, 0}, {1, 200}}))).domain_of_apic_id.empty());
}

FakeHost host_with_uncore(const FakeMachine& machine, const std::string& online_dies = "0,4") {
  FakeHost host = host_with_hidden_node(machine);
  host.write("/sys/devices/system/cpu/cpu0/topology/die_cpus_list", "0-3");
  host.write("/sys/devices/system/cpu/cpu4/topology/die_cpus_list", "4-7");
  host.write("/sys/devices/uncore_iio_1/cpumask", online_dies);
  host.write("/sys/devices/uncore_iio_1/die0", online_dies == "0,4" ? "0000:17" : "0000:80");
  host.write("/sys/devices/uncore_iio_1/die1", online_dies == "0,4" ? "0000:80" : "0000:17");
  return host;
}

TEST(Firmware, TheUncoreNamesADieWhichMustBeOneNode) {
  EXPECT_EQ(answer(host_with_uncore({})), "1 firmware likely");
  EXPECT_EQ(answer(host_with_uncore({.nodes = {{"0-1"}, {"2-3"}, {"4-5"}, {"6-7"}}, .nodes_per_package = 2})), unknown);
  EXPECT_EQ(answer(host_with_uncore({}, "4")), unknown) << "die 0 is offline";
}

}  // namespace
}  // namespace nvmebalance
