#include "discover/nvme/probe_store.hpp"

#include <fmt/format.h>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"
#include "fs/write_file.hpp"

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

// Replaces the record atomically, or removes it if there is no number.
Result<void> write_record(const DirectoryRoot& root, const Record& record, std::optional<unsigned> value) {
  if (!value) return remove_file(root, record.path);
  if (const auto made = make_directories(root, probe_directory); !made) return failure(made);
  return replace_file(root, record.path, fmt::format("{}{}\n", record.key, *value));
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
