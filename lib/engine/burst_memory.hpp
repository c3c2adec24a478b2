#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// Remembers where a load comes from across its pauses. A burst is over before a move has been wanted for long enough,
// so without this it would never be placed. A load that has come only once or twice is not expected back.
class BurstMemory {
 public:
  // Takes every sample, short ones too.
  void note(const Activity& seen, Time now);
  // Gives each controller that is between two bursts the submitters of its recent ones.
  void fill_pauses(Activity& activity, Time now) const;
  // While some load comes in bursts, gives all traffic its mean over bursts and pauses. Whether a NIC is ours to steer
  // then stays the same throughout.
  void average_traffic(Activity& activity, Time now) const;

 private:
  struct Load {
    ControllerActivity typical;                  // recent bursts weigh most
    double seconds = 0, seconds_with_units = 0;  // the weights of `typical`; only full samples see units
    Time last_busy, last_paused;
    Time::duration longest_pause{};
    unsigned pauses = 0;
    bool is_pausing = false;

    void add_burst(const ControllerActivity& seen, double sample_seconds, Time now);
    [[nodiscard]] bool is_bursty(Time now) const;
  };

  std::map<std::string, Load> loads_;                     // by controller
  std::map<std::string, double> wire_bytes_, nic_bytes_;  // recent means, by controller and by interface
  std::optional<Time> noted_at_;
};

}  // namespace nvmebalance
