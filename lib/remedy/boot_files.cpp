#include "remedy/boot_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.hpp"
#include "fs/write_file.hpp"

namespace nvmebalance::remedy {
namespace {

constexpr std::string_view signature =
    "# Written by nvmebalance remedy --persist. nvmebalance remedy --undo removes it.\n";
constexpr std::string_view made_label = "# Made for this file:";

constexpr std::string_view udev_opening = R"(ACTION=="add", SUBSYSTEM=="nvme-subsystem", ATTR{subsysnqn}==")";

bool could_be_ours(std::string_view line) {
  if (line.starts_with(udev_opening)) return std::ranges::count(line, ',') == 3 && mentions(line, ", ATTR{iopolicy}=");
  return line == trim(signature) || line.starts_with(made_label) || line == modprobe_line;
}

// Empty if the file is missing.
Result<std::string> our_text(const Root& root, const std::string& path) {
  auto text = root.read(path);
  if (is_missing(text)) return "";
  if (text && !text->starts_with(signature))
    return failure(path, "remedy did not write this file, so it is left alone");
  if (text && !std::ranges::all_of(split(*text, "\n"), could_be_ours)) {
    return failure(path, "somebody has edited this file, so it is left alone");
  }
  return text;
}

}  // namespace

std::string udev_line(std::string_view nqn, std::string_view iopolicy) {
  // The target chooses its NQN. Whatever might mean something to udev becomes a wildcard for one byte.
  const auto is_special = [](unsigned char letter) {
    return std::isalnum(letter) == 0 &&
           std::string_view{".:-_@/+"}.find(static_cast<char>(letter)) == std::string_view::npos;
  };
  std::string pattern{nqn};
  std::ranges::replace_if(pattern, is_special, '?');
  return fmt::format(R"({}{}", ATTR{{iopolicy}}="{}")", udev_opening, pattern, iopolicy);
}

Result<std::set<std::string>> read_boot_file(const Root& root, const std::string& path) {
  return our_text(root, path).map([](const std::string& text) {
    std::set<std::string> lines;
    for (const std::string_view line : split(text, "\n")) {
      if (!line.starts_with('#')) lines.emplace(line);
    }
    return lines;
  });
}

Result<void> write_boot_file(const DirectoryRoot& root, const std::string& path, const std::set<std::string>& lines) {
  const auto before = our_text(root, path);
  if (!before) return failure(before);
  const auto made = make_directories(root, std::filesystem::path{path}.parent_path().string());
  if (!made) return failure(made);
  const std::string_view directory = field_after(*before, made_label).value_or(*made);
  const std::string note = directory.empty() ? "" : fmt::format("{} {}\n", made_label, directory);
  return replace_file(root, path, fmt::format("{}{}{}\n", signature, note, fmt::join(lines, "\n")));
}

Result<void> remove_boot_file(const DirectoryRoot& root, const std::string& path) {
  const auto text = our_text(root, path);
  if (!text) return failure(text);
  if (auto removed = remove_file(root, path); !removed) return removed;
  const auto made = field_after(*text, made_label);
  for (auto above = std::filesystem::path{path}.parent_path(); made && above.string().starts_with(*made);
       above = above.parent_path()) {
    const auto place = root.host_path(above.string());
    if (!place || ::rmdir(place->c_str()) != 0) break;
  }
  return {};
}

}  // namespace nvmebalance::remedy
