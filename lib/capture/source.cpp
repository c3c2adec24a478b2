#include "capture/source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/cpu_set.hpp"
#include "base/text.hpp"
#include "capture/archive.hpp"
#include "capture/manifest.hpp"

namespace nvmebalance {
namespace {

Source source_of_directory(DirectoryRoot directory) {
  auto root = std::make_unique<DirectoryRoot>(std::move(directory));
  const DirectoryRoot* view = root.get();
  return {.root = std::move(root), .directory = view};
}

Source source_of_archive(MemoryRoot tree) { return {.root = std::make_unique<MemoryRoot>(std::move(tree))}; }

Result<Source> open_directory_or_archive(const std::string& path) {
  auto directory = DirectoryRoot::open(path);
  if (directory || directory.error().code != std::errc::not_a_directory) {
    return std::move(directory).map(source_of_directory);
  }
  return read_archive(path).map(source_of_archive);
}

Result<void> check_holds_machine(const Root& root, const std::string& path) {
  for (const auto* name : {"/sys", "/proc"}) {
    const auto found = root.status(name);
    if (found && found->is_directory) return {};
    if (!found && found.error().code == std::errc::permission_denied) return failure(found);
  }
  return failure(path, "has neither sys/ nor proc/, so it does not hold a machine");
}

// The N of each entry called `prefix`N.
Result<std::vector<unsigned>> numbers_up_to(const Root& root, std::string_view prefix, unsigned highest) {
  const std::string directory = fmt::format("/sys/devices/system/{}", prefix);
  std::vector<unsigned> numbers;
  for (const std::string& name : root.names_in(directory)) {
    const bool is_numbered = name.starts_with(prefix) && name.size() > prefix.size() &&
                             name.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
    if (!is_numbered) continue;
    const auto found = parse_number<unsigned>(name.substr(prefix.size()));
    if (!found || *found > highest) {
      return failure(directory, fmt::format("{} is numbered above {}", quote(name), highest));
    }
    numbers.push_back(*found);
  }
  return numbers;
}

// A list that is merely garbled is left to the reader, which warns.
Result<void> check_cpus_in(const Root& root, const std::string& file) {
  const auto cpus = root.read(file).and_then(file.ends_with("map") ? CpuSet::parse_mask : CpuSet::parse_list);
  const bool is_too_high = !cpus && cpus.error().cause.ends_with(fmt::format("above {}", number(highest_cpu)));
  return is_too_high ? failure(file, cpus.error().cause) : Result<void>{};
}

Result<void> check_numbers(const Root& root) {
  constexpr std::size_t most_nodes = 1024;  // Linux's own limit. The table of distances grows with its square.
  if (const auto cpus = numbers_up_to(root, "cpu", number(highest_cpu)); !cpus) return failure(cpus);
  const auto nodes = numbers_up_to(root, "node", number(highest_node));
  if (!nodes) return failure(nodes);
  if (nodes->size() > most_nodes) return failure("", fmt::format("past the limit of {} nodes", most_nodes));

  std::vector<std::string> files{"cpu/online", "cpu/isolated", "cpu/nohz_full"};
  for (const unsigned node : *nodes) {
    for (const char* name : {"cpulist", "cpumap"}) files.push_back(fmt::format("node/node{}/{}", node, name));
  }
  for (const std::string& file : files) {
    if (auto checked = check_cpus_in(root, "/sys/devices/system/" + file); !checked) return checked;
  }
  return {};
}

}  // namespace

Result<Source> open_host_source(const std::string& directory) {
  auto root = DirectoryRoot::live(directory);
  if (!root) return failure(root);
  // These must be the real file systems. With a copy, we would change this kernel according to another machine's files.
  for (const auto& [path, type] : {std::pair<const char*, long>{"/proc", PROC_SUPER_MAGIC}, {"/sys", SYSFS_MAGIC}}) {
    const auto top = root->open_file(path, O_PATH);
    struct statfs found{};
    if (!top || ::fstatfs(top->get(), &found) != 0 || found.f_type != type) {
      return failure(directory, fmt::format("the kernel's {} is not mounted below it; for a copy, use --root", path));
    }
  }
  return source_of_directory(std::move(*root));
}

Result<Source> open_source(const std::optional<std::string>& root_option) {
  if (!root_option) return DirectoryRoot::live().map(source_of_directory);
  const std::string& path = *root_option;
  if (path.empty()) return failure("--root", "needs a directory or an archive");

  auto source = open_directory_or_archive(path);
  if (!source) return source;
  // The manifest's version is checked first, since a newer format may lay out its files differently.
  auto recorded = read_manifest(*source->root);
  if (!recorded) return failure(path, recorded.error().message());
  source->recorded = std::move(*recorded);

  if (const auto checked = check_holds_machine(*source->root, path); !checked) return failure(checked);
  if (const auto checked = check_numbers(*source->root); !checked) return failure(path, checked.error().message());
  return source;
}

}  // namespace nvmebalance
