#include "discover/net/nic_drivers.hpp"

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

// From the drivers' sources in Linux 5.10, 6.12 and 7.3. What any of those does counts for all, since vendors backport.
NicDriver read_nic_driver(const Root& root, const std::string& interface) {
  using enum NicDriver::Rules;
  const std::string name = base_name(root.resolve("/sys/class/net/" + interface + "/device/driver").value_or(""));
  // clang-format off
  if (name == "mlx5_core") return {.rules = Always, .only_gro = true, .sets_xps = true};
  if (name == "ice") return {.only_gro = true, .sets_xps = true};
  if (name == "i40e") return {.has_arfs = false, .only_gro = true, .sets_xps = true, .rewrites_masks = true};
  if (name == "ixgbe") return {.rules = Ipv4WithFeature, .has_arfs = false, .only_gro = true, .sets_xps = true,
                               .rewrites_masks = true};
  if (name == "igb") return {.rules = Never, .has_arfs = false, .only_gro = true};
  if (name == "bnxt_en") return {.only_gro = true, .sets_xps = true, .rewrites_masks = true, .reopens_for_table = true,
                                 .restarts_queue = true};
  if (name == "ena") return {.rules = Never, .has_arfs = false, .only_gro = true, .rewrites_masks = true};
  if (name == "gve" || name == "gvnic") return {.has_arfs = false, .sets_xps = true};
  if (name == "mana") return {.rules = Never, .has_arfs = false, .only_gro = true};
  if (name == "virtio_net") return {.rules = Never, .has_arfs = false, .only_gro = true, .sets_xps = true};
  // clang-format on
  return {};
}

}  // namespace nvmebalance::reading
