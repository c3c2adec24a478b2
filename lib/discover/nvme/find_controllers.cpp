#include "discover/nvme/find_controllers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace nvmebalance::reading {
namespace {

class ControllerSearch {
 public:
  explicit ControllerSearch(DeviceFiles& files) : files_{files} {}

  void look_in(const std::string& directory);
  void look_in_block_devices();
  void look_at_interrupts(const PciTree& pci, InterruptNames& names);
  void add_subsystems();
  void add_device_numbers();
  [[nodiscard]] std::vector<Controller> take();

 private:
  Controller& controller(unsigned instance);
  void add_controller(unsigned instance, const std::string& path);
  void add_disk(Controller& owner, const std::string& path, const DiskName& parsed);

  DeviceFiles& files_;
  std::map<unsigned, Controller> found_;
  std::set<std::string> disk_names_;  // heads too
};

Controller& ControllerSearch::controller(unsigned instance) {
  Controller& found = found_[instance];
  found.name = fmt::format("nvme{}", instance);
  return found;
}

void ControllerSearch::add_controller(unsigned instance, const std::string& path) {
  if (found_.contains(instance)) return;
  const auto real_path = files_.root().resolve(path);
  if (!real_path) {
    static_cast<void>(files_.has_gone(path));  // notes a failure that may hide a controller
    return;
  }
  Controller& added = controller(instance);
  added.path = *real_path;
  for (const std::string& name : files_.names(added.path)) {
    if (const auto parsed = DiskName::parse(name)) add_disk(added, fmt::format("{}/{}", added.path, name), *parsed);
  }
}

void ControllerSearch::add_disk(Controller& owner, const std::string& path, const DiskName& parsed) {
  Disk disk{.name = base_name(path), .path = path, .head = fmt::format("nvme{}n{}", parsed.instance, parsed.number)};
  // A copy of sysfs that followed links may have the disk's files under /sys/block alone.
  if (const std::string copy = "/sys/block/" + disk.name;
      !files_.root().exists(path + "/mq") && files_.root().exists(copy + "/mq")) {
    disk.path = copy;
  }
  const auto same_namespace = std::ranges::find(owner.disks, disk.head, &Disk::head);
  disk_names_.insert({disk.name, disk.head});
  if (same_namespace == owner.disks.end()) owner.disks.push_back(std::move(disk));
}

void ControllerSearch::look_in(const std::string& directory) {
  for (const std::string& name : files_.names(directory)) {
    if (const auto instance = number_after(name, "nvme"))
      add_controller(*instance, fmt::format("{}/{}", directory, name));
  }
}

void ControllerSearch::look_in_block_devices() {
  // In name order a path disk comes before its head, which is thereby known and left out.
  for (const std::string& name : files_.names("/sys/block")) {
    const auto parsed = DiskName::parse(name);
    if (!parsed || disk_names_.contains(name)) continue;
    const auto path = files_.root().resolve("/sys/block/" + name);
    if (!path || base_name(*path) != name || (mentions(*path, "/nvme-subsys") && !parsed->controller)) continue;
    if (const auto parent = number_after(base_name(parent_of(*path)), "nvme")) {
      add_controller(*parent, parent_of(*path));
      continue;
    }
    const unsigned instance = parsed->controller.value_or(parsed->instance);
    add_controller(instance, *path + "/device");
    add_disk(controller(instance), *path, *parsed);
  }
}

// Some copies of a machine have /proc/interrupts and the PCI functions, but none of the driver's directories.
void ControllerSearch::look_at_interrupts(const PciTree& pci, InterruptNames& names) {
  if (files_.root().is_live() || !found_.empty()) return;
  std::map<IrqId, std::string> owners;
  for (const auto& [address, function] : pci.functions) {
    if (!function.is_nvme()) continue;
    for (const IrqId irq : InterruptNames::irqs_of(files_, function.path)) owners[irq] = address;
  }
  std::set<std::string> seen;
  for (const IrqId irq : names.all_irqs(files_)) {
    const auto& handlers = names.handlers_of(files_, irq);
    const auto queue = handlers.empty() ? std::nullopt : parse_queue_handler(handlers.front());
    if (!queue) continue;
    seen.insert(queue->first);
    std::string address = owners[irq];
    for (const std::string_view word : split(names.chip_of(files_, irq), "- ")) {  // "IR-PCI-MSIX-0000:af:00.0"
      if (is_pci_address(word)) address = word;
    }
    if (!address.empty()) controller(*number_after(queue->first, "nvme")).address = address;
  }
  for (const auto& [instance, tied] : found_) seen.erase(tied.name);
  if (!seen.empty()) {
    files_.warn("/sys/class/nvme", fmt::format("nothing but interrupts was found of {}", fmt::join(seen, ", ")));
  }
}

void ControllerSearch::add_subsystems() {
  for (const std::string& subsystem : files_.names("/sys/class/nvme-subsystem")) {
    const std::string directory = "/sys/class/nvme-subsystem/" + subsystem;
    const std::string iopolicy = files_.text(directory + "/iopolicy").value_or("");
    for (const std::string& name : files_.names(directory)) {
      const auto instance = number_after(name, "nvme");
      if (!instance || !found_.contains(*instance)) continue;
      found_[*instance].subsystem = subsystem;
      found_[*instance].iopolicy = iopolicy;
    }
  }
}

std::optional<std::uint32_t> device_number(std::string_view major, std::string_view minor) {
  constexpr unsigned minor_bits = 20;
  const auto high = parse_number<std::uint32_t>(major);
  const auto low = parse_number<std::uint32_t>(minor);
  if (!high || !low || *high >> (32 - minor_bits) != 0 || *low >> minor_bits != 0) return std::nullopt;
  if (*high == 0) return std::nullopt;  // Before Linux 6.1, /proc/diskstats shows a hidden disk as 0 0.
  return *high << minor_bits | *low;
}

void ControllerSearch::add_device_numbers() {
  std::map<std::string_view, Disk*> hidden;  // these have no `dev` file
  for (auto& [instance, owner] : found_) {
    for (Disk& disk : owner.disks) {
      const std::string text = disk.name == disk.head ? files_.text(disk.path + "/dev").value_or("") : "";
      if (const auto parts = split(text, ":"); parts.size() == 2) disk.device = device_number(parts[0], parts[1]);
      if (!disk.device) hidden[disk.name] = &disk;
    }
  }
  const std::string statistics = hidden.empty() ? "" : files_.text("/proc/diskstats").value_or("");
  for (const std::string_view line : split(statistics, "\n")) {
    const auto fields = split(line);
    if (fields.size() > 2 && hidden.contains(fields[2]))
      hidden[fields[2]]->device = device_number(fields[0], fields[1]);
  }
}

std::vector<Controller> ControllerSearch::take() {
  std::vector<Controller> controllers;
  for (auto& [instance, found] : found_) {
    std::ranges::sort(found.disks, {}, [](const Disk& disk) { return std::pair{disk.head.size(), disk.head}; });
    controllers.push_back(std::move(found));
  }
  return controllers;
}

}  // namespace

std::optional<DiskName> DiskName::parse(std::string_view name) {
  const std::size_t n = name.rfind('n');
  if (n == 0 || n == std::string_view::npos) return std::nullopt;
  const std::size_t c = std::min(name.find('c'), n);
  const auto instance = number_after(name.substr(0, c), "nvme");
  const auto controller = number_after(name.substr(c, n - c), "c");
  const auto number = number_after(name.substr(n), "n");
  if (!instance || !number || (c < n && !controller)) return std::nullopt;
  return DiskName{*instance, controller, *number};
}

std::optional<std::pair<std::string, QueueId>> parse_queue_handler(std::string_view handler) {
  const std::size_t q = handler.find('q');
  if (q == std::string_view::npos || !number_after(handler.substr(0, q), "nvme")) return std::nullopt;
  const auto qid = parse_number<std::uint16_t>(handler.substr(q + 1));
  if (!qid) return std::nullopt;
  return std::pair{std::string{handler.substr(0, q)}, QueueId{*qid}};
}

std::vector<Controller> find_controllers(DeviceFiles& files, const PciTree& pci, InterruptNames& names) {
  ControllerSearch search{files};
  search.look_in("/sys/class/nvme");
  search.look_in("/sys/devices/virtual/nvme-fabrics/ctl");
  for (const auto& [address, function] : pci.functions) {
    if (!function.is_nvme()) continue;
    search.look_in(function.path + "/nvme");
    search.look_in(function.path + "/misc");  // before Linux 4.0
  }
  search.look_in_block_devices();
  search.look_at_interrupts(pci, names);
  search.add_subsystems();
  search.add_device_numbers();
  return search.take();
}

}  // namespace nvmebalance::reading
