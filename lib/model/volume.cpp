#include "model/volume.hpp"

#include <algorithm>

namespace nvmebalance {
namespace {

// LVM joins the names of a group and a volume with a dash, and doubles their own dashes.
std::vector<std::string> split_lvm_name(std::string_view name) {
  std::vector<std::string> parts{""};
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_doubled_dash = name.substr(at, 2) == "--";
    if (name[at] == '-' && !is_doubled_dash) {
      parts.emplace_back();
      continue;
    }
    parts.back() += name[at];
    if (is_doubled_dash) ++at;
  }
  return parts;
}

}  // namespace

std::vector<std::string> Volume::device_files() const {
  std::vector<std::string> files{"/dev/" + device};
  if (name == device) return files;
  files.push_back("/dev/mapper/" + name);
  if (const auto parts = split_lvm_name(name); parts.size() == 2) files.push_back("/dev/" + parts[0] + '/' + parts[1]);
  return files;
}

std::span<const std::size_t> Volumes::on_controller(const std::string& name) const {
  const auto found = by_controller.find(name);
  return found == by_controller.end() ? std::span<const std::size_t>{} : found->second;
}

std::optional<std::size_t> Volumes::holding(std::string path) const {
  while (path.starts_with('/')) {
    if (const auto mount = by_mount.find(path); mount != by_mount.end()) return mount->second;
    if (path == "/") break;
    path.resize(std::max<std::size_t>(path.rfind('/'), 1));
  }
  return std::nullopt;
}

std::string_view without_partition(std::string_view name) {
  const auto mark = name.find_last_not_of("0123456789");
  const bool is_partition = mark != std::string_view::npos && mark + 1 < name.size() && name[mark] == 'p';
  return is_partition ? name.substr(0, mark) : name;
}

}  // namespace nvmebalance
