#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "discover/pci/firmware.hpp"
#include "fs/root.hpp"
#include "model/pci.hpp"

namespace nvmebalance {

[[nodiscard]] PciTree read_pci_tree(const Root& root, std::vector<Error>& warnings);

}  // namespace nvmebalance
