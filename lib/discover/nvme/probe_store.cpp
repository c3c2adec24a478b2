#include "discover/nvme/probe_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"

namespace nvmebalance {
namespace {

bool can_key_a_probe(const Controller& controller) {
  return controller.transport == "pcie" && !controller.serial.empty() && !controller.address.empty() &&
         controller.address.find('/') == std::string::npos;
}

// A record is a file that holds a key, which says what was probed, and then one number.
struct Record {
  std::string path, key;
};

std::string node_record_path(const Controller& controller) {
  return fmt::format("{}/{}", probe_directory, controller.address);
}

Record node_record(const Root& root, const Controller& controller) {
  std::string key = fmt::format("version 1\naddress {}\nserial {}\nmodel {}\n", printable(controller.address),
                                printable(controller.serial), printable(controller.model));
  for (const auto& name : root.names_in("/sys/devices/system/node")) {
    if (!number_after(name, "node")) continue;
    const auto cpus = root.read(fmt::format("/sys/devices/system/node/{}/cpulist", name)).value_or("");
    key += fmt::format("layout {} {}\n", name, printable(trim(cpus)));
  }
  return {node_record_path(controller), key + "node "};
}

// The file is named by a hash, because an NQN can contain slashes and be too long for a file's name.
Record queue_cap_record(const Controller& controller) {
  const Connection& connection = controller.connection.value();
  const std::string key = fmt::format("version 1\ntraddr {}\ntrsvcid {}\nnqn {}\nqueues ", printable(connection.traddr),
                                      printable(connection.trsvcid), printable(controller.nqn));
  return {fmt::format("{}{:016x}", queue_cap_prefix, std::hash<std::string>{}(key)), key};
}

std::optional<unsigned> read_record(const Root& root, const Record& record) {
  const auto text = root.read(record.path);
  // Without its newline, the number may have been cut short.
  if (!text || !text->ends_with('\n') || !text->starts_with(record.key)) return std::nullopt;
  return parse_number<unsigned>(text->substr(record.key.size()));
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

// Replaces the record atomically, or removes it if there is no number.
Result<void> write_record(const DirectoryRoot& root, const Record& record, std::optional<unsigned> value) {
  const auto directory = make_probe_directory(root);
  if (!directory) return failure(directory);
  const std::string name = record.path.substr(record.path.rfind('/') + 1);
  if (!value) {
    return ::unlinkat(directory->get(), name.c_str(), 0) == 0 ? Result<void>{} : system_failure(record.path, errno);
  }

  const auto text = fmt::format("{}{}\n", record.key, *value);
  const auto draft = name + ".new";
  const auto file = root.open_file(record.path + ".new", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (!file) return failure(file);
  errno = ENOSPC;  // A short write sets no errno, and means that the disk is full.
  if (::write(file->get(), text.data(), text.size()) != std::ssize(text) || ::fsync(file->get()) != 0 ||
      ::renameat(directory->get(), draft.c_str(), directory->get(), name.c_str()) != 0) {
    const int cause = errno;
    ::unlinkat(directory->get(), draft.c_str(), 0);
    return system_failure(record.path, cause);
  }
  return {};
}

}  // namespace

std::optional<NodeId> read_probed_node(const Root& root, const Controller& controller) {
  // Most drives have no record, and making the key reads every node's files.
  if (!can_key_a_probe(controller) || !root.exists(node_record_path(controller))) return std::nullopt;
  const auto node = read_record(root, node_record(root, controller));
  if (!node || NodeId{*node} > highest_node) return std::nullopt;
  return NodeId{*node};
}

Result<void> store_probed_node(const DirectoryRoot& root, const Controller& controller, std::optional<NodeId> node) {
  if (!node && !root.exists(node_record_path(controller))) return {};
  if (!can_key_a_probe(controller)) return failure(controller.label(), "has no PCI address and serial to know it by");
  return write_record(root, node_record(root, controller), node ? std::optional{number(*node)} : std::nullopt);
}

std::optional<unsigned> read_queue_cap(const Root& root, const Controller& controller) {
  // A capture leaves the record out, and keeps only its number, under the controller's name.
  const std::string captured = runtime_path("captured/queues-" + controller.name);
  auto cap = read_record(root, queue_cap_record(controller));
  if (!cap && !root.is_live()) cap = parse_number<unsigned>(root.read(captured).value_or(""));
  if (cap) root.note(captured, fmt::format("{}\n", *cap));
  return cap;
}

Result<void> store_queue_cap(const DirectoryRoot& root, const Controller& controller, unsigned cap) {
  return write_record(root, queue_cap_record(controller), cap);
}

}  // namespace nvmebalance
