#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "report/page.hpp"
#include "report/report.hpp"

namespace nvmebalance::report {

struct ReportedVolume {
  std::string name, device;
  std::vector<std::string> mounts, controllers;
  std::set<NodeId> nodes;  // of its drives or NICs, as far as they are known
};

[[nodiscard]] std::vector<ReportedVolume> volumes_of(const Report& report);

// Folded, it shows at most `most`, and no bare namespace that has one path and no mount.
void add_volumes(Page& page, std::span<const ReportedVolume> volumes, Rows rows, std::size_t most);

}  // namespace nvmebalance::report
