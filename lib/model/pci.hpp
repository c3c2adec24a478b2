#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/cpu_set.hpp"

namespace nvmebalance {

// "This device, with all below it, is beside these CPUs." Firmware has its own numbers for dies and proximity
// domains, so CPUs are the only sure way from there to a Linux node.
struct FirmwareClaim {
  std::string device;  // a root bus, "0000:3a", or a function, "0000:3a:00.0"
  CpuSet cpus;
  std::string table;  // for the operator: "the ACPI DMAR table"
};

enum class Platform { BareMetalX86, Guest, Other };

struct PciLink {
  double gigatransfers = 0;
  unsigned lanes = 0;
};

struct PciFunction {
  std::string address;                     // "0000:3b:00.0"
  std::string path;                        // its directory under /sys/devices
  std::optional<unsigned> class_code;      // 0x010802
  std::string driver;                      // empty if none is bound
  std::optional<int> reported_node;        // numa_node as the kernel gives it, -1 included
  std::optional<PciLink> link, best_link;  // NVMe only
  std::string root_bus;                    // "0000:3a"; behind VMD, that of the VMD bridge. Empty if unknown
  std::vector<std::string> bridges;        // those above it, the nearest first

  [[nodiscard]] bool is_nvme() const { return class_code && *class_code >> 8 == 0x0108; }
  // Storage or network, as far as we can tell: some captures have no class files.
  [[nodiscard]] bool may_carry_io() const { return !class_code || *class_code >> 16 == 1 || *class_code >> 16 == 2; }
};

// The PCI functions, with the evidence that tells which node each is on.
struct PciTree {
  // By address: the storage and network functions and their bridges. All others too if a node is in doubt.
  std::map<std::string, PciFunction> functions;
  std::map<std::string, CpuSet> root_bus_cpus;
  // These two are read only if a node is in doubt.
  std::vector<FirmwareClaim> firmware;
  Platform platform = Platform::Other;
};

}  // namespace nvmebalance
