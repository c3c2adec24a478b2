#include "policy/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "base/handle.hpp"
#include "base/text.hpp"
#include "policy/limits.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view top_directory = "/etc/nvmebalance";
constexpr std::string_view main_file = "/etc/nvmebalance/policy.yaml";
constexpr std::string_view drop_in_directory = "/etc/nvmebalance/policy.d";

// Stops just past the limit, since the file may be a pipe or a device with no end.
Result<std::string> read_limited(const std::string& file) {
  const Handle<std::FILE, std::fclose> stream{std::fopen(file.c_str(), "re")};
  std::string text(policy_limits::bytes + 1, '\0');
  if (stream) text.resize(std::fread(text.data(), 1, text.size(), stream.get()));
  if (stream && std::ferror(stream.get()) == 0) return text;
  const int cause = errno;
  return system_failure(file.empty() ? "''" : printable(file), cause);
}

bool is_dangling_link(const Root& root, std::string_view path) {
  if (!is_missing(root.status(path))) return false;
  const auto slash = path.rfind('/');
  const auto names = root.list(path.substr(0, slash));
  return names && std::ranges::count(*names, path.substr(slash + 1)) > 0;
}

// Only a missing file is left out. One that cannot be read is an error: the defaults might do what it forbids.
Result<std::vector<std::string>> default_files(const Root& root) {
  for (const std::string_view path : {top_directory, main_file, drop_in_directory}) {
    if (is_dangling_link(root, path)) return failure(path, "a link that leads nowhere");
  }
  std::vector<std::string> files;
  if (!is_missing(root.status(main_file))) files.emplace_back(main_file);
  const auto names = root.list(drop_in_directory);
  if (is_missing(names)) return files;
  if (!names) return failure(names);
  const std::size_t most_files = files.size() + policy_limits::drop_in_files;
  for (const std::string& name : *names) {
    if (name.ends_with(".yaml") && !name.starts_with('.')) files.push_back(std::string{drop_in_directory} + '/' + name);
  }
  if (files.size() > most_files) {
    return failure(drop_in_directory, fmt::format("holds more than {} .yaml files", policy_limits::drop_in_files));
  }
  return files;
}

}  // namespace

Result<LoadedPolicy> load_policy_file(const std::string& file) {
  const auto text = read_limited(file);
  if (!text) return failure(text);
  auto policy = parse_policy(*text, file);
  if (!policy) return failure(policy);
  return LoadedPolicy{std::move(*policy), {file}};
}

Result<LoadedPolicy> load_default_policy(const Root& root) {
  auto files = default_files(root);
  if (!files) return failure(files);
  LoadedPolicy loaded{.files = std::move(*files)};
  std::size_t total = 0;
  for (const std::string& file : loaded.files) {
    const auto text = root.read(file);
    if (!text) return failure(text);
    auto policy = parse_policy(*text, file, std::move(loaded.policy));
    if (!policy) return failure(policy);
    total += text->size();
    if (total > policy_limits::total_kibibytes * 1024) {
      return failure(printable(file), fmt::format("with this file, the policy is larger than {} KiB in all",
                                                  policy_limits::total_kibibytes));
    }
    loaded.policy = std::move(*policy);
  }
  return loaded;
}

}  // namespace nvmebalance
