#pragma once

#include <optional>
#include <string>

#include "base/handle.hpp"
#include "discover/net/steering_state.hpp"

namespace nvmebalance::reading {

// The ethtool ioctl for one interface of the running kernel. Every call waits for the RTNL lock, and so may block.
// Reading needs no privilege. Only the ethtool driver in lib/levers writes.
class Ethtool {
 public:
  explicit Ethtool(std::string interface);

  // What the driver does not support is left empty.
  [[nodiscard]] Result<SteeringState> read() const;

  // An empty table resets it.
  [[nodiscard]] Result<void> set_table(const RssTable& table) const;
  // Without a location, the driver picks one.
  [[nodiscard]] Result<void> insert_rule(std::string_view flow_name, unsigned queue,
                                         std::optional<unsigned> location) const;
  [[nodiscard]] Result<void> delete_rule(unsigned location) const;

 private:
  [[nodiscard]] Result<void> call(void* command, std::string_view name) const;
  [[nodiscard]] Result<void> read_table(SteeringState& state) const;
  [[nodiscard]] Result<void> read_rules(SteeringState& state) const;

  std::string interface_;
  FileDescriptor socket_;
};

}  // namespace nvmebalance::reading
