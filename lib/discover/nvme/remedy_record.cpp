#include "discover/nvme/remedy_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view record_heading = "version 1";
constexpr std::array<std::string_view, 3> stage_words{"chosen", "begun", "done"};

bool is_still_there(const Root& root, const std::string& directory, std::uint64_t inode) {
  const auto found = root.status(directory);
  return found && (found->inode == inode || found->inode == 0);  // an archive has no inodes
}

// Returns whether the line is well formed.
bool add_record_line(const Root& root, std::string_view line, RemedyRecord& record) {
  if (line == "parameter") {
    record.has_set_parameter = true;
    return true;
  }
  const auto words = split(line);
  const auto inode = words.size() > 3 ? parse_number<std::uint64_t>(words[2]) : std::nullopt;
  if (!inode) return false;
  const std::string name{words[1]};
  if (words[0] == "iopolicy" && words.size() == 5 && number_after(name, "nvme-subsys")) {
    if (is_still_there(root, "/sys/class/nvme-subsystem/" + name, *inode)) {
      record.iopolicies[name] = {*inode, std::string{words[3]}, std::string{words[4]}};
    }
    return true;
  }
  if (words[0] == "open" && words.size() == 5 && number_after(name, "nvme-subsys")) {
    const auto paths = parse_number<unsigned>(words[4]);
    if (paths && is_still_there(root, "/sys/class/nvme-subsystem/" + name, *inode)) {
      record.open_resets[name] = {*inode, std::string{words[3]}, *paths};
    }
    return paths.has_value();
  }
  const auto* stage = std::ranges::find(stage_words, words[3]);
  if (words[0] != "reset" || stage == stage_words.end() || !number_after(name, "nvme")) return false;
  if (is_still_there(root, "/sys/class/nvme/" + name, *inode)) {
    record.resets[name] = {*inode, static_cast<RemedyRecord::Stage>(stage - stage_words.begin())};
  }
  return true;
}

}  // namespace

std::string to_text(const RemedyRecord& record) {
  std::string text = fmt::format("{}\n{}", record_heading, record.has_set_parameter ? "parameter\n" : "");
  for (const auto& [name, reset] : record.resets) {
    text += fmt::format("reset {} {} {}\n", name, reset.inode, stage_words.at(static_cast<std::size_t>(reset.stage)));
  }
  for (const auto& [name, policy] : record.iopolicies) {
    text += fmt::format("iopolicy {} {} {} {}\n", name, policy.inode, policy.original, policy.written);
  }
  for (const auto& [name, reset] : record.open_resets) {
    text += fmt::format("open {} {} {} {}\n", name, reset.inode, reset.controller, reset.live_paths);
  }
  return text;
}

Result<RemedyRecord> read_remedy_record(const Root& root) {
  RemedyRecord record;
  const auto text = root.read(remedy_record_path);
  if (is_missing(text)) return record;
  if (!text) return failure(text);
  const auto lines = split(*text, "\n");
  if (lines.empty() || lines.front() != record_heading) {
    return failure(remedy_record_path, fmt::format("does not start with '{}'", record_heading));
  }
  for (std::size_t index = 1; index < lines.size(); ++index) {
    if (!add_record_line(root, lines[index], record)) {
      return failure(remedy_record_path, "has the unknown line " + quote(lines[index]));
    }
  }
  return record;
}

}  // namespace nvmebalance
