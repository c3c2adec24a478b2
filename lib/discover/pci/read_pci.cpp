#include "discover/pci/read_pci.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// "0000:3a". Domains behind VMD have five digits.
bool is_pci_bus_name(std::string_view name) {
  const auto colon = name.find(':');
  return colon >= 4 && colon <= 8 && name.size() == colon + 3 && parse_number<unsigned>(name.substr(0, colon), 16) &&
         parse_number<unsigned>(name.substr(colon + 1), 16);
}

// "0000:3b:00.0"
bool is_pci_function_name(std::string_view name) {
  const auto colon = name.rfind(':');
  return colon != std::string_view::npos && is_pci_bus_name(name.substr(0, colon)) && name.size() == colon + 5 &&
         name[colon + 3] == '.';
}

// "pci0000:3a"
bool is_pci_root_name(std::string_view name) { return name.starts_with("pci") && is_pci_bus_name(name.substr(3)); }

class PciReader {
 public:
  PciReader(const Root& root, std::vector<Error>& warnings) : root_{root}, warnings_{warnings} {}

  PciTree read() && {
    find_functions();
    for (const auto& [address, function] : found_) {
      if (function.may_carry_io()) add_with_bridges(address);
    }
    if (has_doubtful_node()) {
      for (const auto& [address, function] : found_) add(address);
      tree_.firmware = read_firmware_claims(root_);
      tree_.platform = read_platform(root_);
    }
    return std::move(tree_);
  }

 private:
  void find_functions() {
    for (const auto& name : root_.names_in("/sys/bus/pci/devices")) {
      if (is_pci_function_name(name)) note(name, "/sys/bus/pci/devices/" + name);
    }
    if (found_.empty()) walk("/sys/devices");
  }

  // For captures without /sys/bus/pci. Entering each name once makes a loop of links harmless.
  void walk(const std::string& top) {
    std::set<std::string> seen;
    for (std::vector<std::string> pending{top}; !pending.empty();) {
      const std::string directory = std::move(pending.back()) + '/';
      pending.pop_back();
      for (const auto& name : root_.names_in(directory)) {
        if (!(is_pci_function_name(name) || is_pci_root_name(name)) || !seen.insert(name).second) continue;
        if (is_pci_function_name(name)) note(name, directory + name);
        pending.push_back(directory + name);
      }
    }
  }

  void note(const std::string& address, const std::string& path) {
    PciFunction function{.address = address, .path = path};
    if (const auto content = root_.read(path + "/class")) {
      const auto code = trim(*content);
      if (code.size() == 8 && code.starts_with("0x")) function.class_code = parse_number<unsigned>(code.substr(2), 16);
      if (!function.class_code) warn(address, {path + "/class", quote(code) + " is not a PCI class"});
    }
    found_.emplace(address, std::move(function));
  }

  void warn(const std::string& address, Error error) {
    if (warned_.insert(address).second) warnings_.push_back(std::move(error));
  }

  void add_with_bridges(const std::string& address) {
    const PciFunction* function = add(address);
    if (function == nullptr) return;
    for (const auto& bridge : function->bridges) add(bridge);
  }

  // Null if the function has gone.
  const PciFunction* add(const std::string& address) {
    if (tree_.functions.contains(address)) return &tree_.functions.at(address);
    if (!found_.contains(address)) return nullptr;
    PciFunction function = found_.at(address);
    const auto path = root_.resolve(function.path);
    if (!path) return nullptr;
    function.path = *path;
    read_ancestry(function);

    if (const auto node = root_.read(*path + "/numa_node")) {
      function.reported_node = parse_number<int>(*node);
      if (!function.reported_node) warn(address, {*path + "/numa_node", quote(trim(*node)) + " is not a node"});
    }
    if (function.may_carry_io()) function.driver = driver_at(*path);
    if (function.is_nvme()) {
      function.link = link_at(*path + "/current_link");
      function.best_link = link_at(*path + "/max_link");
    }
    return &tree_.functions.emplace(address, std::move(function)).first->second;
  }

  void read_ancestry(PciFunction& function) {
    std::string directory;
    for (const auto name : split(function.path, "/")) {
      directory.append("/").append(name);
      if (is_pci_function_name(name) && name != function.address) {
        const std::string& bridge = function.bridges.emplace_back(name);
        if (!found_.contains(bridge)) note(bridge, directory);
      }
      if (is_pci_root_name(name) && function.root_bus.empty()) {
        function.root_bus = name.substr(3);
        read_root_bus(function.root_bus, directory);
      }
    }
    std::ranges::reverse(function.bridges);

    // The host bridge is no parent in sysfs, but on a flat bus it is the only bridge there is.
    const auto host = found_.find(function.root_bus + ":00.0");
    if (host != found_.end() && host->first != function.address && host->second.class_code == 0x060000U) {
      function.bridges.push_back(host->first);
    }
  }

  void read_root_bus(const std::string& bus, const std::string& parent) {
    if (!buses_read_.insert(bus).second) return;
    for (const auto& directory : {parent + "/pci_bus/", std::string{"/sys/class/pci_bus/"}}) {
      auto cpus = CpuSet::parse_list(root_.trimmed_text(directory + bus + "/cpulistaffinity"));
      if (!cpus || cpus->empty()) cpus = CpuSet::parse_mask(root_.trimmed_text(directory + bus + "/cpuaffinity"));
      if (cpus && !cpus->empty()) {
        tree_.root_bus_cpus.emplace(bus, std::move(*cpus));
        return;
      }
    }
  }

  std::string driver_at(const std::string& directory) const {
    if (const auto driver = root_.resolve(directory + "/driver")) return driver->substr(driver->rfind('/') + 1);
    // In a capture the link often dangles.
    const std::string uevent = root_.trimmed_text(directory + "/uevent");
    return std::string{field_after(uevent, "DRIVER=").value_or("")};
  }

  // The speed reads "8.0 GT/s PCIe", "8 GT/s" or "Unknown".
  std::optional<PciLink> link_at(const std::string& stem) const {
    PciLink link{.lanes = parse_number<unsigned>(root_.trimmed_text(stem + "_width")).value_or(0)};
    const std::string speed = root_.trimmed_text(stem + "_speed");
    std::from_chars(speed.data(), speed.data() + speed.size(), link.gigatransfers);
    constexpr unsigned most_lanes = 32;
    constexpr double beyond_any_speed = 10'000;
    const bool is_up = link.lanes > 0 && link.gigatransfers > 0;
    if (is_up && link.lanes <= most_lanes && link.gigatransfers < beyond_any_speed) return link;
    return std::nullopt;
  }

  bool has_doubtful_node() const {
    std::set<int> nodes;
    for (const auto& name : root_.names_in("/sys/devices/system/node")) {
      if (const auto id = number_after(name, "node")) nodes.insert(static_cast<int>(*id));
    }
    return nodes.size() > 1 && std::ranges::any_of(tree_.functions, [&](const auto& entry) {
             const PciFunction& function = entry.second;
             return function.may_carry_io() &&
                    (!nodes.contains(function.reported_node.value_or(-1)) || !agrees_with_its_bus(function));
           });
  }

  // This is also false if neither a bridge nor the root bus names a node.
  bool agrees_with_its_bus(const PciFunction& function) const {
    bool a_bridge_agrees = false;
    for (const auto& address : function.bridges) {
      const auto bridge = tree_.functions.find(address);
      if (bridge == tree_.functions.end()) continue;
      if (bridge->second.reported_node != function.reported_node) return false;
      a_bridge_agrees = true;
    }
    const auto bus = tree_.root_bus_cpus.find(function.root_bus);
    if (bus == tree_.root_bus_cpus.end()) return a_bridge_agrees || !function.is_nvme();
    return CpuSet::parse_list(root_.trimmed_text(function.path + "/local_cpulist")) == bus->second;
  }

  const Root& root_;
  std::vector<Error>& warnings_;
  std::map<std::string, PciFunction> found_;  // all functions, with only their class read
  std::set<std::string> buses_read_, warned_;
  PciTree tree_;
};

}  // namespace

PciTree read_pci_tree(const Root& root, std::vector<Error>& warnings) { return PciReader{root, warnings}.read(); }

}  // namespace nvmebalance
