#include "discover/nvme/probe_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

bool can_key_a_probe(const Controller& controller) {
  return controller.transport == "pcie" && !controller.serial.empty() && !controller.address.empty() &&
         controller.address.find('/') == std::string::npos;
}

// The whole record but for the node's number at its end.
std::string probe_record_key(const Root& root, const Controller& controller) {
  std::string key = fmt::format("version 1\naddress {}\nserial {}\nmodel {}\n", printable(controller.address),
                                printable(controller.serial), printable(controller.model));
  for (const auto& name : root.list("/sys/devices/system/node").value_or(std::vector<std::string>{})) {
    if (!number_after(name, "node")) continue;
    const auto cpus = root.read(fmt::format("/sys/devices/system/node/{}/cpulist", name)).value_or("");
    key += fmt::format("layout {} {}\n", name, printable(trim(cpus)));
  }
  return key + "node ";
}

Result<FileDescriptor> make_probe_directory(const DirectoryRoot& root) {
  std::string path;
  for (const auto name : split(probe_directory, "/")) {
    const auto parent = root.open_file(path + '/', O_RDONLY | O_DIRECTORY);
    if (!parent) return failure(parent);
    path.append("/").append(name);
    if (::mkdirat(parent->get(), std::string{name}.c_str(), 0755) != 0 && errno != EEXIST) {
      return system_failure(path, errno);
    }
  }
  return root.open_file(path, O_RDONLY | O_DIRECTORY);
}

}  // namespace

std::optional<NodeId> read_probed_node(const Root& root, const Controller& controller) {
  if (!can_key_a_probe(controller)) return std::nullopt;
  const auto record = root.read(fmt::format("{}/{}", probe_directory, controller.address));
  // Without its newline, the number may have been cut short.
  if (!record || !record->ends_with('\n')) return std::nullopt;
  const std::string key = probe_record_key(root, controller);
  if (!record->starts_with(key)) return std::nullopt;
  const auto node = parse_number<unsigned>(record->substr(key.size()));
  if (!node || NodeId{*node} > highest_node) return std::nullopt;
  return NodeId{*node};
}

Result<void> store_probed_node(const DirectoryRoot& root, const Controller& controller, std::optional<NodeId> node) {
  const auto path = fmt::format("{}/{}", probe_directory, controller.address);
  if (!node && !root.exists(path)) return {};
  if (!can_key_a_probe(controller)) return failure(controller.label(), "has no PCI address and serial to know it by");
  const auto directory = make_probe_directory(root);
  if (!directory) return failure(directory);
  const char* name = controller.address.c_str();
  if (!node) return ::unlinkat(directory->get(), name, 0) == 0 ? Result<void>{} : system_failure(path, errno);

  const auto record = fmt::format("{}{}\n", probe_record_key(root, controller), number(*node));
  const auto draft = controller.address + ".new";
  const auto file = root.open_file(path + ".new", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (!file) return failure(file);
  errno = ENOSPC;  // what a short write means
  if (::write(file->get(), record.data(), record.size()) != std::ssize(record) || ::fsync(file->get()) != 0 ||
      ::renameat(directory->get(), draft.c_str(), directory->get(), name) != 0) {
    const int cause = errno;
    ::unlinkat(directory->get(), draft.c_str(), 0);
    return system_failure(path, cause);
  }
  return {};
}

}  // namespace nvmebalance
