#pragma once

#include <string>

#include "fs/root.hpp"

namespace nvmebalance::reading {

// What a NIC's driver does that it cannot be asked about. The defaults are for one that we do not know.
struct NicDriver {
  enum class Rules {
    WithFeature,  // it takes TCP rules while its `ntuple` feature is on
    Always,
    Ipv4WithFeature,
    Never,
  };

  Rules rules = Rules::WithFeature;
  bool has_arfs = true;
  bool only_gro = false;           // it hands every packet to napi_gro_receive
  bool sets_xps = false;           // and sets it again when it reopens, as for a new MTU or ring size
  bool rewrites_masks = false;     // at the same times
  bool reopens_for_table = false;  // a write to the RSS table takes the link down
  bool restarts_queue = false;     // a new mask may restart the vector's receive queue
};

[[nodiscard]] NicDriver read_nic_driver(const Root& root, const std::string& interface);

}  // namespace nvmebalance::reading
