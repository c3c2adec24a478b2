#pragma once

#include <map>
#include <string>

#include "observe/tallies.hpp"

namespace nvmebalance {

using PortNames = std::map<unsigned, std::string>;  // by ifindex

// The NICs that carry NVMe-TCP.
[[nodiscard]] PortNames port_names(const Snapshot& snapshot);

// Adds where each queue's packets came from a NIC, and its flow, to those controllers that `activity` has.
void add_arrivals(const Tallies& tallies, double seconds, const DiskOwners& owners, const PortNames& ports,
                  Activity& activity);

}  // namespace nvmebalance
