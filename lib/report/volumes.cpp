#include "report/volumes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/grouping.hpp"
#include "report/phrases.hpp"

namespace nvmebalance::report {
namespace {

std::string mounts_text(std::span<const std::string> mounts, Rows rows) {
  constexpr std::size_t most_mounts = 3;
  if (mounts.empty()) return {};
  const std::size_t shown = rows == Rows::All ? mounts.size() : std::min(mounts.size(), most_mounts);
  return fmt::format(" on {}{}", fmt::join(mounts.first(shown), ", "),
                     shown == mounts.size() ? "" : fmt::format(" and {} more", mounts.size() - shown));
}

std::string volume_text(const ReportedVolume& volume, Rows rows) {
  const auto nodes = mapped(volume.nodes, [](NodeId node) { return number(node); });
  return fmt::format(
      "{}{}: {}{}", volume.name, mounts_text(volume.mounts, rows), name_list(volume.controllers, rows),
      nodes.size() < 2 ? "" : fmt::format("; spans nodes {}, so no side is better", fmt::join(nodes, ", ")));
}

}  // namespace

std::vector<ReportedVolume> volumes_of(const Report& report) {
  std::map<std::string_view, NodeId> node_of_controller;
  for (std::size_t index = 0; index < report.plan.controllers.size(); ++index) {
    const Controller& controller = report.snapshot.controllers.at(index);
    const auto node = report.plan.controllers[index].node.physical;
    if (node && controller.can_carry_io()) node_of_controller.emplace(controller.name, *node);
  }
  std::vector<ReportedVolume> volumes;
  for (const Volume& volume : report.snapshot.volumes.listed()) {
    volumes.push_back({volume.name, volume.device, volume.mounts, volume.controllers});
    for (const std::string& name : volume.controllers) {
      const auto node = node_of_controller.find(name);
      if (node != node_of_controller.end()) volumes.back().nodes.insert(node->second);
    }
  }
  return volumes;
}

void add_volumes(Page& page, std::span<const ReportedVolume> volumes, Rows rows, std::size_t most) {
  std::vector<const ReportedVolume*> shown;
  for (const ReportedVolume& volume : volumes) {
    const bool is_bare = volume.mounts.empty() && volume.controllers.size() == 1 && volume.device.starts_with("nvme");
    if (rows == Rows::All || !is_bare) shown.push_back(&volume);
  }
  if (shown.empty()) return;
  std::ranges::stable_partition(shown, [](const ReportedVolume* volume) { return !volume->mounts.empty(); });
  const std::size_t count = rows == Rows::All ? shown.size() : std::min(shown.size(), most);
  page.gap();
  page.paragraph("Volumes");
  for (std::size_t index = 0; index < count; ++index) page.paragraph(volume_text(*shown[index], rows), 2);
  if (count < shown.size()) page.paragraph(fmt::format("and {} more; plan --all shows each", shown.size() - count), 2);
}

}  // namespace nvmebalance::report
