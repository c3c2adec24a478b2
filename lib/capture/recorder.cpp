#include "capture/recorder.hpp"

#include <cerrno>
#include <filesystem>

namespace nvmebalance {

Result<std::string> Recorder::read(std::string_view path) const {
  // The path's directories and links are recorded first, because the device may vanish right after the read.
  const auto key = record(path);
  return record_content(key, machine_.read(path));
}

Result<std::string> Recorder::read_with_deadline(const std::string& path) const {
  const auto key = record(path);
  return record_content(key, machine_.read_with_deadline(path));
}

Result<std::string> Recorder::record_content(const std::optional<std::string>& key, Result<std::string> content) const {
  if (!key || !recording_.entries().contains(*key)) return content;

  const MemoryRoot::Entry& seen = recording_.entries().at(*key);
  if (seen.type != MemoryRoot::Entry::Type::File) return content;
  if (content) {
    recording_.add_file(*key, *content, seen.permissions);
  } else if (is_missing(content)) {
    recording_.remove(*key);
  } else {
    recording_.add_file(*key, "", seen.permissions & ~read_permissions);
  }
  return content;
}

Result<std::vector<std::string>> Recorder::list(std::string_view path) const {
  const auto key = record(path);
  auto names = machine_.list(path);
  if (!key || !names) return names;

  for (const std::string& name : *names) {
    const std::string child = MemoryRoot::key_of(*key + '/' + name);
    // A link that leads nowhere still shows in the listing.
    if (!record(child) && !recording_.entries().contains(child)) recording_.add_link(child, name + ".missing");
  }
  return names;
}

Result<FileStatus> Recorder::status(std::string_view path) const {
  record(path);
  return machine_.status(path);
}

Result<std::string> Recorder::resolve(std::string_view path) const {
  record(path);
  return machine_.resolve(path);
}

void Recorder::note(std::string_view path, std::string_view content) const {
  recording_.add_file(path, std::string{content});
}

std::optional<std::string> Recorder::record(std::string_view path) const {
  const auto key = follow_links(path, [this](const std::string& walked) { return record_step(walked); });
  return key ? std::optional{*key} : std::nullopt;
}

tl::expected<PathStep, int> Recorder::record_step(const std::string& path) const {
  if (!recording_.entries().contains(path)) {
    auto entry = look_at(path);
    if (!entry) return tl::unexpected(entry.error());
    recording_.add(path, std::move(*entry));
  }
  return recording_.entries().at(path).step();
}

tl::expected<MemoryRoot::Entry, int> Recorder::look_at(const std::string& path) const {
  using Entry = MemoryRoot::Entry;
  namespace fs = std::filesystem;
  const auto target = machine_.resolve(path);
  if (!target) return tl::unexpected(ENOENT);
  if (*target != path) {
    // Relative, so that it stays inside an unpacked capture.
    return Entry{Entry::Type::Link, fs::path{*target}.lexically_relative(fs::path{path}.parent_path()), 0777};
  }
  const auto found = machine_.status(path);
  if (!found) return tl::unexpected(ENOENT);
  return found->is_directory ? Entry{} : Entry{Entry::Type::File, "", found->permissions & 0777U};
}

}  // namespace nvmebalance
