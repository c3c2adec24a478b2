#include "fs/memory_root.hpp"

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "fs/file_size.hpp"

namespace nvmebalance {
namespace {

using EntryType = MemoryRoot::Entry::Type;

// This character sorts just after '/', so it ends the range of keys that lie below a directory.
constexpr char after_slash = '/' + 1;

}  // namespace

PathStep MemoryRoot::Entry::step() const {
  return type == Type::Link ? PathStep{.link_target = content} : PathStep{.is_directory = type == Type::Directory};
}

std::string MemoryRoot::key_of(std::string_view path) {
  std::string key;
  for (const auto piece : std::views::split(path, '/')) {
    const std::string_view name{piece.begin(), piece.end()};
    if (name == "..") {
      key.erase(std::min(key.rfind('/'), key.size()));
    } else if (!name.empty() && name != ".") {
      key.append("/").append(name);
    }
  }
  return key;
}

void MemoryRoot::add_file(std::string_view path, std::string content, unsigned permissions) {
  add(path, {EntryType::File, std::move(content), permissions});
}

void MemoryRoot::add_directory(std::string_view path) { add(path, {}); }

void MemoryRoot::add_link(std::string_view path, std::string target) {
  add(path, {EntryType::Link, std::move(target), 0777});
}

void MemoryRoot::add(std::string_view path, Entry entry) {
  std::string key = key_of(path);
  if (key.empty()) return;
  const auto [place, was_free] = entries_.try_emplace(key);
  place->second = std::move(entry);
  if (!was_free && place->second.type != EntryType::Directory) remove_below(key);

  for (key.erase(key.rfind('/')); !key.empty(); key.erase(key.rfind('/'))) {
    const auto [parent, is_new] = entries_.try_emplace(key);
    if (!is_new && parent->second.type == EntryType::Directory) break;
    parent->second = {};
  }
}

void MemoryRoot::remove(std::string_view path) {
  const std::string key = key_of(path);
  entries_.erase(key);
  remove_below(key);
}

void MemoryRoot::remove_below(const std::string& key) {
  entries_.erase(entries_.lower_bound(key + '/'), entries_.lower_bound(key + after_slash));
}

void MemoryRoot::make_top(std::string_view directory) {
  const std::string prefix = key_of(directory) + '/';
  Entries kept;
  for (auto next = entries_.lower_bound(prefix); next != entries_.end() && next->first.starts_with(prefix);) {
    auto node = entries_.extract(next++);
    node.key().erase(0, prefix.size() - 1);
    kept.insert(kept.end(), std::move(node));
  }
  entries_ = std::move(kept);
}

Result<std::string> MemoryRoot::read(std::string_view path) const {
  const auto key = resolve(path);
  if (!key) return failure(key);
  const Entry& entry = entry_at(*key);
  if (entry.type == EntryType::Directory) return system_failure(path, EISDIR);
  if ((entry.permissions & read_permissions) == 0) return system_failure(path, EACCES);
  if (const auto limit = size_limit_of(path); entry.content.size() > limit) return failure(path, larger_than(limit));
  return entry.content;
}

Result<std::vector<std::string>> MemoryRoot::list(std::string_view path) const {
  const auto key = resolve(path);
  if (!key) return failure(key);
  if (entry_at(*key).type != EntryType::Directory) return system_failure(path, ENOTDIR);

  const std::string prefix = *key == "/" ? *key : *key + '/';
  std::vector<std::string> names;
  for (auto next = entries_.lower_bound(prefix); next != entries_.end() && next->first.starts_with(prefix);) {
    const std::size_t slash = next->first.find('/', prefix.size());
    if (slash == std::string::npos) {
      names.push_back(next->first.substr(prefix.size()));
      ++next;
    } else {
      next = entries_.lower_bound(next->first.substr(0, slash) + after_slash);
    }
  }
  return names;
}

Result<FileStatus> MemoryRoot::status(std::string_view path) const {
  const auto key = resolve(path);
  if (!key) return failure(key);
  const Entry& entry = entry_at(*key);
  return FileStatus{.is_directory = entry.type == EntryType::Directory, .permissions = entry.permissions};
}

Result<std::string> MemoryRoot::resolve(std::string_view path) const {
  auto key = follow_links(path, [this](const std::string& walked) -> tl::expected<PathStep, int> {
    const auto found = entries_.find(walked);
    if (found == entries_.end()) return tl::unexpected(ENOENT);
    return found->second.step();
  });
  if (!key) return system_failure(path, key.error());
  return std::move(*key);
}

const MemoryRoot::Entry& MemoryRoot::entry_at(const std::string& resolved) const {
  static const Entry top;
  return resolved == "/" ? top : entries_.at(resolved);
}

}  // namespace nvmebalance
