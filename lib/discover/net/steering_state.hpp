#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "model/rss_table.hpp"

namespace nvmebalance::reading {

struct NtupleRule {
  unsigned location = 0;
  std::optional<unsigned> queue;  // none if it leads anywhere else, or has conditions beside `flow`
  // As Connection::flow_name, with "*" for a field that it does not match in full. Empty if it is not for TCP or IP.
  std::string flow;

  // Whether it sends this flow and no other to a queue, as our own rules do.
  [[nodiscard]] bool is_exact() const;
  [[nodiscard]] bool may_match(std::string_view flow_name) const;
};

// What ethtool says of a NIC's steering. As text it crosses from the process that asked, and stays in a capture:
//
//   version 1
//   table 0 1 0 1
//   ntuple on
//   capacity 1024 caller
//   rule 1023 1 192.0.2.10 4420 192.0.2.1 40312
struct SteeringState {
  RssTable table;
  bool has_ntuple = false;  // the feature is on
  unsigned capacity = 0;    // in rules
  bool driver_picks_location = false;
  std::vector<NtupleRule> rules;

  [[nodiscard]] static Result<SteeringState> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  // Null if there is no exact rule for it. Of several, the one at the last location: a later rule gets an earlier one.
  [[nodiscard]] const NtupleRule* rule_for(std::string_view flow_name) const;
  // The last one that is free, as ethtool itself would choose.
  [[nodiscard]] std::optional<unsigned> free_location() const;
};

// Where a capture or a made-up tree has that text.
[[nodiscard]] std::string steering_path(std::string_view interface);

}  // namespace nvmebalance::reading
