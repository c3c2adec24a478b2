#include "discover/block/block_mounts.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// Not `split`, which tests each character: an overlay's options run to kilobytes, and a host may have thousands.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

std::vector<MountLine> mount_lines(std::string_view text) {
  std::vector<MountLine> lines;
  std::vector<std::string_view> fields;
  while (!text.empty()) {
    fields.clear();
    for (std::string_view line = take_until(text, '\n'); !line.empty();) {
      if (const auto field = trim(take_until(line, ' ')); !field.empty()) fields.push_back(field);
    }
    if (fields.size() < 6) continue;
    const auto dash = std::find(fields.begin() + 6, fields.end(), "-");
    if (fields.size() == 6) {
      lines.push_back({"", "", "0:0", "/", fields[1], fields[2], fields[0], fields[3]});
    } else if (fields.end() - dash > 2) {
      lines.push_back({fields[0], fields[1], fields[2], fields[3], fields[4], dash[1], dash[2], fields.back()});
    }
  }
  return lines;
}

// The id of a mount's parent, and its mount point.
using Attachment = std::pair<std::string_view, std::string_view>;

struct AttachmentHash {
  std::size_t operator()(const Attachment& attachment) const {
    const std::hash<std::string_view> hash;
    return hash(attachment.first) ^ hash(attachment.second);
  }
};

// The ids of the mounts that cannot be reached, because their parent has another mount on a directory above them.
std::unordered_set<std::string_view> covered_mounts(const std::vector<MountLine>& lines) {
  std::unordered_set<Attachment, AttachmentHash> attachments(lines.size());
  std::unordered_map<std::string_view, std::vector<const MountLine*>> children;
  std::unordered_set<std::string_view> ids(lines.size());
  for (const MountLine& line : lines) {
    ids.insert(line.id);
    if (line.id == line.parent) continue;
    attachments.emplace(line.parent, line.point);
    children[line.parent].push_back(&line);
  }
  const auto is_covered = [&](const MountLine& line) {
    for (std::string_view above = line.point; above.size() > 1 && above.starts_with('/');) {
      above = above.substr(0, std::max<std::size_t>(above.rfind('/'), 1));
      if (attachments.contains({line.parent, above})) return true;
    }
    return false;
  };

  std::vector<std::string_view> pending;
  for (const MountLine& line : lines) {
    if (line.id != line.parent && ids.contains(line.parent) && is_covered(line)) pending.push_back(line.id);
  }
  std::unordered_set<std::string_view> covered;
  while (!pending.empty()) {
    const std::string_view id = pending.back();
    pending.pop_back();
    if (!covered.insert(id).second) continue;
    for (const MountLine* child : children[id]) pending.push_back(child->id);
  }
  return covered;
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

std::string unescape_mount_field(std::string_view field) {
  if (field.find('\\') == std::string_view::npos) return std::string{field};
  std::string plain;
  while (!field.empty()) {
    const bool is_escape = field.size() >= 4 && field.front() == '\\';
    const auto byte = is_escape ? parse_number<unsigned char>(field.substr(1, 3), 8) : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : field.front();
    field.remove_prefix(byte ? 4 : 1);
  }
  return plain;
}

std::vector<MountLine> visible_mounts(std::string_view text) {
  const std::vector<MountLine> lines = mount_lines(text);
  const auto covered = covered_mounts(lines);
  // Of the mounts that are stacked on one point, the top one has the one below it as its parent, or else comes last.
  std::unordered_map<std::string_view, const MountLine*> top_at(lines.size());
  for (const MountLine& line : lines) {
    if (covered.contains(line.id)) continue;
    const MountLine*& top = top_at[line.point];
    if (top == nullptr || line.id.empty() || top->parent != line.id) top = &line;
  }
  std::vector<MountLine> visible;
  visible.reserve(top_at.size());
  for (const MountLine& line : lines) {
    if (top_at[line.point] == &line) visible.push_back(line);
  }
  return visible;
}

std::vector<Mount> parse_mountinfo(std::string_view text) {
  std::vector<Mount> mounts;
  const auto plain = unescape_mount_field;
  for (const MountLine& line : mount_lines(text)) {
    mounts.push_back({plain(line.id), plain(line.parent), plain(line.device), plain(line.subtree), plain(line.point),
                      plain(line.type), plain(line.source)});
    if (line.type == "overlay") mounts.back().layers = overlay_layers(line.options);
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
