#include "fs/links.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

namespace nvmebalance {
namespace {

constexpr unsigned most_links_in_a_path = 40;  // as in Linux

// A slash after the name stays in the path, because it means that the name must be a directory.
std::string take_first_name(std::string& path) {
  path.erase(0, path.find_first_not_of('/'));
  std::string name = path.substr(0, path.find('/'));
  path.erase(0, name.size());
  return name;
}

}  // namespace

tl::expected<std::string, int> follow_links(std::string_view path, const LookUp& look_up, LastName last_name) {
  if (path.empty()) return tl::unexpected(ENOENT);
  if (path.size() >= PATH_MAX) return tl::unexpected(ENAMETOOLONG);
  if (path.find('\0') != std::string_view::npos) return tl::unexpected(EINVAL);

  std::string walked;  // empty at the top
  std::string ahead{path};
  unsigned links = 0;
  while (!ahead.empty()) {
    const std::string name = take_first_name(ahead);
    if (name.empty() || name == ".") continue;
    const std::size_t parent_length = walked.size();
    if (name == "..") {
      walked.erase(std::min(walked.rfind('/'), parent_length));
      continue;
    }

    walked.append("/").append(name);
    const auto step = look_up(walked);
    if (!step) {
      if (step.error() == ENOENT && ahead.empty() && last_name == LastName::MayBeMissing) return walked;
      return tl::unexpected(step.error());
    }
    if (const auto& target = step->link_target) {
      if (++links > most_links_in_a_path) return tl::unexpected(ELOOP);
      if (target->empty()) return tl::unexpected(ENOENT);
      walked.resize(target->starts_with('/') ? 0 : parent_length);
      ahead.insert(0, *target);
    } else if (!step->is_directory && !ahead.empty()) {
      return tl::unexpected(ENOTDIR);
    }
  }
  return walked.empty() ? "/" : walked;
}

}  // namespace nvmebalance
