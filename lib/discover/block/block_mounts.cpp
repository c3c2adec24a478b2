#include "discover/block/block_mounts.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// The kernel writes a space as \040.
std::string unescape_mount_field(std::string_view field) {
  std::string plain;
  while (!field.empty()) {
    const bool is_escape = field.size() >= 4 && field.front() == '\\';
    const auto byte = is_escape ? parse_number<unsigned char>(field.substr(1, 3), 8) : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : field.front();
    field.remove_prefix(byte ? 4 : 1);
  }
  return plain;
}

// Colons separate the directories, and a backslash quotes the next character.
std::vector<std::string> split_lower_directories(std::string_view list) {
  std::vector<std::string> directories{""};
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == ':') {
      directories.emplace_back();
      continue;
    }
    if (list[at] == '\\' && at + 1 < list.size()) ++at;
    directories.back() += list[at];
  }
  std::erase(directories, "");
  return directories;
}

std::vector<std::string> overlay_layers(std::string_view options) {
  std::vector<std::string> layers;
  for (const auto option : split(options, ",")) {
    const auto key = option.substr(0, option.find('=') + 1);
    const std::string value = unescape_mount_field(option.substr(key.size()));
    if (key == "upperdir=") layers.insert(layers.begin(), value);
    if (key == "lowerdir+=" || key == "datadir+=") layers.push_back(value);
    if (key == "lowerdir=") std::ranges::move(split_lower_directories(value), std::back_inserter(layers));
  }
  return layers;
}

bool is_at_or_below(std::string_view path, std::string_view directory) {
  return directory == "/" ||
         (path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/'));
}

}  // namespace

std::vector<Mount> parse_mountinfo(std::string_view text) {
  std::vector<Mount> mounts;
  for (const auto line : split(text, "\n")) {
    const auto fields = split(line, " ");
    if (fields.size() < 6) continue;
    const auto field = [&](std::size_t index) { return unescape_mount_field(fields[index]); };
    const auto dash = static_cast<std::size_t>(std::find(fields.begin() + 6, fields.end(), "-") - fields.begin());
    const bool is_old_form = fields.size() == 6;
    if (is_old_form) {
      mounts.push_back({.subtree = "/", .point = field(1), .type = field(2), .source = field(0)});
    } else if (dash + 2 < fields.size()) {
      mounts.push_back({field(0), field(1), field(2), field(3), field(4), field(dash + 1), field(dash + 2)});
    } else {
      continue;
    }
    if (mounts.back().type == "overlay") mounts.back().layers = overlay_layers(is_old_form ? fields[3] : fields.back());
  }
  return mounts;
}

const Mount* mount_holding(const std::vector<Mount>& mounts, std::string_view path,
                           const std::set<const Mount*>& without) {
  std::vector<const Mount*> on_the_way;
  std::set<std::string_view> ids;
  for (const Mount& mount : mounts) {
    if (!is_at_or_below(path, mount.point)) continue;
    if (!mount.id.empty()) ids.insert(mount.id);
    if (!without.contains(&mount)) on_the_way.push_back(&mount);
  }

  const Mount* holder = nullptr;
  for (const Mount* mount : on_the_way) {
    const bool is_top = mount->parent == mount->id || !ids.contains(mount->parent);
    if (is_top && (holder == nullptr || mount->point.size() >= holder->point.size())) holder = mount;
  }
  // The longest mount point is not enough: a later mount on /a hides an earlier one on /a/b.
  while (holder != nullptr && !holder->id.empty()) {
    std::erase(on_the_way, holder);
    const auto child = std::ranges::find(on_the_way.rbegin(), on_the_way.rend(), holder->id, &Mount::parent);
    if (child == on_the_way.rend()) break;
    holder = *child;
  }
  return holder;
}

}  // namespace nvmebalance
