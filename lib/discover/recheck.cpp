#include "discover/recheck.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "discover/block/device_names.hpp"
#include "discover/block/read_volumes.hpp"
#include "discover/irq/irqbalance.hpp"
#include "discover/net/read_routes.hpp"
#include "discover/net/read_steering.hpp"
#include "discover/nvme/probe_store.hpp"
#include "discover/nvme/remedy_record.hpp"

namespace nvmebalance {
namespace {

std::string irqbalance_summary(const Snapshot& snapshot) {
  const Irqbalance& irqbalance = snapshot.irqbalance;
  return fmt::format("{} {} {}", irqbalance.pid, irqbalance.banned_cpus.list(),
                     irqbalance.bans ? snapshot.settings.at(*irqbalance.bans).value : "unknown");
}

bool holds(std::optional<SettingKind> kind, const std::string& path, std::string_view text, const std::string& value) {
  return trim(text) == value || (kind && value_from_file(*kind, text, path) == value);
}

// Takes a path on each line, and gives each file's first line after a '=', so that none is empty.
Result<std::string> read_first_lines(const Root& root, const std::string& paths) {
  std::string lines;
  for (const std::string_view path : split(paths, "\n")) {
    const auto text = root.read(path);
    if (!text) return text;
    lines.append("=").append(*text, 0, text->find('\n')) += '\n';
  }
  return lines;
}

}  // namespace

std::string read_outline(const Root& root) {
  std::string outline;
  const auto add_file = [&](const std::string& path) { outline += root.read(path).value_or("") + '\n'; };

  for (const char* path :
       {"/sys/devices/system/cpu/online", "/sys/devices/system/cpu/isolated", "/sys/fs/cgroup/cpuset.cpus.isolated",
        "/proc/irq/default_smp_affinity", "/sys/devices/virtual/workqueue/cpumask",
        "/sys/module/nvme_tcp/parameters/wq_unbound", remedy_record_path}) {
    add_file(path);
  }
  // Some kernels announce a module before it has made its files, so its state counts too.
  if (root.exists("/sys/module/nvmebalance")) add_file("/sys/module/nvmebalance/initstate");
  for (const std::string& name : root.names_in("/sys/class/nvme")) {
    outline += name;
    add_file(fmt::format("/sys/class/nvme/{}/state", name));
  }
  for (const std::string& name : root.names_in("/sys/block")) {
    if (name.starts_with("nvme") || may_be_stacked(name)) outline += name;
  }
  outline += reading::list_block_mounts(root);
  for (const std::string& name : root.names_in(probe_directory)) add_file(fmt::format("{}/{}", probe_directory, name));
  return outline;
}

Recheck::Recheck(const Snapshot& snapshot, std::string outline, const JournalState& journal)
    : outline_{std::move(outline)},
      irqbalance_{irqbalance_summary(snapshot)},
      irqbalance_pid_{snapshot.irqbalance.pid},
      routes_{reading::distinct_routes(snapshot.controllers)} {
  std::set<SettingId> managed;
  for (const auto& [id, incarnation] : journal.refused) managed.insert(id);
  for (const auto& [id, path] : snapshot.unread) {
    if (!path.empty()) unread_.push_back({id.kind, path});
  }
  for_each_vector(snapshot, [&](const Vector& vector) {
    if (!vector.affinity) return;
    const Setting& mask = snapshot.settings.at(*vector.affinity);
    if (vector.managed == true) {
      managed.insert(*vector.affinity);
    } else if (!vector.effective.empty() && !mask.cpus().intersects(vector.effective)) {
      moving_.push_back({SettingKind::IrqAffinity,
                         fmt::format("/proc/irq/{}/effective_affinity_list", number(vector.irq)),
                         vector.effective.list()});
    }
  });

  expect_devices(snapshot);
  expect_paths(snapshot);
  expect_steering(snapshot, journal);
  for (const auto& [id, setting] : snapshot.settings) {
    // The module has a file for every queue, and only a change to one that we hold calls for anything.
    if (kind_of(id.kind).lever == Lever::Module && !journal.held.contains(id)) continue;
    if (setting.path && !managed.contains(id)) {
      (kind_of(id.kind).may_block ? blocking_ : settings_).push_back({id.kind, *setting.path, setting.value});
    }
    if (setting.thread && journal.held.contains(id)) {
      threads_.push_back({id.kind, fmt::format("/proc/{}/status", *setting.thread),
                          fmt::format("Cpus_allowed_list:\t{}\n", setting.value)});
    }
  }
}

void Recheck::expect_devices(const Snapshot& snapshot) {
  for (const auto& [address, function] : snapshot.pci.functions) {
    const auto is_it = [&wanted = address](const auto& nic) { return nic.second.pci_address == wanted; };
    if (function.reported_node && (function.is_nvme() || std::ranges::any_of(snapshot.nics, is_it))) {
      settings_.push_back({{}, function.path + "/numa_node", std::to_string(*function.reported_node)});
    }
  }
  for (const auto& [name, nic] : snapshot.nics) {
    if (!nic.state.empty()) settings_.push_back({{}, fmt::format("/sys/class/net/{}/operstate", name), nic.state});
  }
}

// Only where we hold a rule or the table. Any other NIC is read again before its first write.
void Recheck::expect_steering(const Snapshot& snapshot, const JournalState& journal) {
  for (const auto& [id, entry] : journal.held) {
    const auto nic = kind_of(id.kind).lever == Lever::Ethtool ? snapshot.nics.find(id.device) : snapshot.nics.end();
    if (nic != snapshot.nics.end() && !snapshot.in_other_network_namespace) {
      steering_.try_emplace(id.device, nic->second.steering.answer);
    }
  }
}

void Recheck::expect_paths(const Snapshot& snapshot) {
  std::map<std::string, unsigned> paths;  // by subsystem
  for (const Controller& controller : snapshot.controllers) {
    if (controller.iopolicy.empty() || ++paths[controller.subsystem] != 2) continue;
    settings_.push_back(
        {{}, fmt::format("/sys/class/nvme-subsystem/{}/iopolicy", controller.subsystem), controller.iopolicy});
  }
  for (const Controller& controller : snapshot.controllers) {
    for (const Disk& disk : controller.disks) {
      if (disk.is_ana_state_read) optimized_.emplace_back(disk.path, disk.is_optimized);
    }
  }
}

bool Recheck::still_holds(const Root& root) const {
  const auto file_holds = [&](const Expected& file) {
    const auto text = root.read(file.path);
    return text && holds(file.kind, file.path, *text, file.value);
  };
  const auto stays = [&](const Expected& thread) {
    return mentions(root.read(thread.path).value_or(""), thread.value);
  };
  const auto is_readable = [&](const Expected& file) {
    const auto text = root.read_with_deadline(file.path);
    return text && value_from_file(*file.kind, *text, file.path);
  };
  const auto keeps_its_state = [&](const auto& path) { return reading::is_optimized(root, path.first) == path.second; };
  const auto steers_as_before = [&](const auto& nic) {
    return trim(root.call_with_deadline(nic.first, reading::ask_steering, nic.first).value_or("")) == nic.second;
  };
  Snapshot fresh;
  read_irqbalance(root, irqbalance_pid_, fresh);
  return irqbalance_summary(fresh) == irqbalance_ && read_outline(root) == outline_ &&
         std::ranges::all_of(settings_, file_holds) && blocking_files_hold(root) &&
         std::ranges::all_of(threads_, stays) && std::ranges::none_of(unread_, is_readable) &&
         reading::routes_hold(root, routes_) && std::ranges::all_of(optimized_, keeps_its_state) &&
         std::ranges::all_of(steering_, steers_as_before);
}

// All in one call, since each call is a round trip to another process.
bool Recheck::blocking_files_hold(const Root& root) const {
  if (blocking_.empty()) return true;
  std::string paths;
  for (const Expected& file : blocking_) paths += file.path + '\n';
  const auto lines = root.call_with_deadline(paths, read_first_lines, paths);
  return lines && std::ranges::equal(blocking_, split(*lines, "\n"), [](const Expected& file, std::string_view line) {
           return holds(file.kind, file.path, line.substr(1), file.value);
         });
}

bool Recheck::has_a_move_landed(const Root& root) const {
  return std::ranges::any_of(moving_, [&](const Expected& file) {
    const auto text = root.read(file.path);
    return text && value_from_file(*file.kind, *text) != file.value;
  });
}

}  // namespace nvmebalance
