#include "capture/anonymise.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "discover/block/block_mounts.hpp"
#include "discover/block/device_names.hpp"
#include "discover/device_files.hpp"
#include "discover/net/read_routes.hpp"
#include "discover/net/steering_state.hpp"
#include "discover/nvme/probe_store.hpp"

namespace nvmebalance {
namespace {

template <typename Edit>
std::string edit_lines(std::string_view text, Edit edit) {
  std::string result;
  for (const std::string_view line : split(text, "\n")) result.append(edit(line)).append("\n");
  return result;
}

// Discovery reads every process's name while it looks for irqbalance and IRQ threads. Only those two kinds are kept.
bool is_process_we_need(const Root& root, std::string_view id) {
  const std::string name = root.read(fmt::format("/proc/{}/comm", id)).value_or("");
  return trim(name) == "irqbalance" || (name.starts_with("irq/") && !mentions(name, "-enx"));
}

bool is_mount_table(std::string_view path) {
  return path.starts_with("/proc/") && (path.ends_with("/mountinfo") || path.ends_with("/mounts"));
}

bool is_left_out(const Root& root, std::string_view path) {
  if (is_mount_table(path)) return false;
  if (path.starts_with(queue_cap_prefix)) return true;
  const auto names = split(path, "/");
  if (names.size() < 2 || names[0] != "proc") return false;
  // The routing tables hold addresses, and each controller's own route is stored in another file.
  if (names[1] == "net") return true;
  return parse_number<unsigned>(names[1]) && names.back() != "children" && !is_process_we_need(root, names[1]);
}

std::string needed_boot_arguments(std::string_view command_line) {
  std::vector<std::string> kept;
  for (const std::string_view word : split(command_line)) {
    if (word == "--") break;
    std::string argument{word};
    std::erase(argument, '"');
    if (argument.starts_with("isolcpus=") || argument.starts_with("nohz_full=") || argument == "threadirqs") {
      kept.push_back(std::move(argument));
    }
  }
  return fmt::format("{}\n", fmt::join(kept, " "));
}

// "Linux version 6.12.30 (builder@host) ... PREEMPT_RT ..."
std::string banner_without_builder(std::string_view banner) {
  auto words = split(banner);
  words.resize(std::min<std::size_t>(words.size(), 3));
  if (mentions(banner, "PREEMPT_RT")) words.emplace_back("PREEMPT_RT");
  return fmt::format("{}\n", fmt::join(words, " "));
}

// "traddr=192.0.2.1,trsvcid=4420,host_iface=eth0,src_addr=192.0.2.2"
std::string fabrics_address(std::string_view text, Pseudonyms& pseudonyms) {
  std::vector<std::string> fields;
  for (const std::string_view field : split(text, ", \n")) {
    const std::string_view key = field.substr(0, field.find('=') + 1);
    const std::string_view value = field.substr(key.size());
    const bool is_kept = key == "trsvcid=" || key == "host_iface=" || value.empty() || value == "none";
    fields.push_back(is_kept ? std::string{field} : std::string{key} + pseudonyms.host_address(value));
  }
  return fmt::format("{}\n", fmt::join(fields, ","));
}

// "socket nvme0 192.0.2.2 40312"
std::string connection_line(std::string_view line, Pseudonyms& pseudonyms) {
  const auto words = split(line);
  if (words.size() != 4 || words[0] != "socket") return std::string{line};
  return fmt::format("socket {} {} {}", words[1], pseudonyms.host_address(words[2]), words[3]);
}

std::string anonymous_steering(std::string_view text, Pseudonyms& pseudonyms) {
  auto state = reading::SteeringState::parse(text).value_or(reading::SteeringState{});
  for (reading::NtupleRule& rule : state.rules) rule.flow = pseudonyms.flow(rule.flow);
  return state.text();
}

std::string probe_line(std::string_view line, Pseudonyms& pseudonyms) {
  constexpr std::string_view key = "serial ";
  return line.starts_with(key) ? std::string{key} + pseudonyms.serial(line.substr(key.size())) : std::string{line};
}

// A source is kept only as far as it leads to a volume. Any other may be a link with a label or a serial in its name.
std::string mount_source(std::string_view field, Pseudonyms& pseudonyms) {
  const std::string source = unescape_mount_field(field);
  if (const auto mapped = mapped_name_of(source)) return "/dev/mapper/" + pseudonyms.volume(*mapped);
  const std::string name = reading::base_name(source);
  const bool is_kernel_name =
      reading::parent_of(source) == "/dev" && (name.starts_with("nvme") || may_be_stacked(name));
  return is_kernel_name ? pseudonyms.within(field) : "none";
}

// Only the mounts of block devices are kept, and of those neither options nor subdirectories.
std::string anonymous_mounts(std::string_view table, Pseudonyms& pseudonyms) {
  std::string result;
  unsigned id = 0;
  for (const MountLine& mount : visible_mounts(table)) {
    if (!mount.is_of_block_device()) continue;
    const std::string point = pseudonyms.mount_point(mount.point);
    result += fmt::format("{} 0 {} / {} rw - {} {} rw\n", ++id, mount.device, point,
                          mount.type.substr(0, mount.type.find('.', 1)), mount_source(mount.source, pseudonyms));
  }
  return result;
}

std::string anonymous_content(std::string_view path, const std::string& content, Pseudonyms& pseudonyms) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::string_view value = trim(content);
  if (value.empty() || path.starts_with("/sys/firmware/acpi/")) return content;

  if (is_mount_table(path)) return anonymous_mounts(value, pseudonyms);
  if (path.ends_with("/dm/name")) return pseudonyms.volume(value) + '\n';
  // Discovery reads only the id of a TLS key. These rules also keep out secrets and host identifiers, should it read
  // them.
  if (mentions(name, "secret") || mentions(name, "key")) return value == "none" ? content : "removed\n";
  if (name == "serial") return pseudonyms.serial(value) + '\n';
  if (name.ends_with("nqn")) return pseudonyms.nqn(value) + '\n';
  if (name == "hostid") return pseudonyms.uuid(value) + '\n';
  // A PCI address stays. So does a platform device's address, which is only its name and is already in its path.
  if (name == "address" && !reading::is_pci_address(value) && !mentions(path, fmt::format("/{}/", value))) {
    return pseudonyms.within(fabrics_address(value, pseudonyms));
  }
  if (path == "/proc/cmdline") return needed_boot_arguments(value);
  if (path == "/proc/version") return banner_without_builder(value);
  if (path == "/proc/cpuinfo") {
    return edit_lines(value, [](std::string_view line) { return mentions(lower_case(line), "serial") ? "" : line; });
  }
  if (path == reading::answers_path) {
    return pseudonyms.within(edit_lines(value, [&](auto line) { return connection_line(line, pseudonyms); }));
  }
  if (path.starts_with(reading::steering_path(""))) return anonymous_steering(value, pseudonyms);
  if (path.starts_with(probe_directory)) {
    return edit_lines(value, [&](auto line) { return probe_line(line, pseudonyms); });
  }
  return pseudonyms.within(content);
}

}  // namespace

MemoryRoot anonymise(const MemoryRoot& recording, Pseudonyms& pseudonyms) {
  // Interfaces get their stand-ins first and in order, so that the new names sort as the real ones did.
  for (const auto& name : recording.names_in("/sys/class/net")) {
    pseudonyms.within(name);
  }

  MemoryRoot tree;
  for (const auto& [path, entry] : recording.entries()) {
    if (is_left_out(recording, path)) continue;
    std::string content = entry.type == MemoryRoot::Entry::Type::File
                              ? anonymous_content(path, entry.content, pseudonyms)
                              : pseudonyms.within(entry.content);
    tree.add(pseudonyms.within(path), {entry.type, std::move(content), entry.permissions});
  }
  return tree;
}

Activity anonymise(Activity activity, Pseudonyms& pseudonyms) {
  const auto rename = [&](auto& by_name) {
    for (auto& [name, value] : std::exchange(by_name, {})) by_name[pseudonyms.within(name)] = std::move(value);
  };
  activity.limitation = pseudonyms.within(activity.limitation);
  rename(activity.nic_bytes);
  for (auto& [name, controller] : activity.controllers) {
    rename(controller.kernel_submitters);
    for (auto& [id, queue] : controller.queues) {
      if (queue.flow) queue.flow->port = pseudonyms.within(queue.flow->port);
    }
    for (auto& [unit, seen] : std::exchange(controller.units, {})) controller.units[pseudonyms.unit(unit)] = seen;
  }
  return activity;
}

}  // namespace nvmebalance
