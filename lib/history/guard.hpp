#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "history/load_sample.hpp"
#include "model/setting.hpp"

namespace nvmebalance {

// A setting whose last move made things worse.
struct Veto {
  std::string controller;
  std::optional<std::string> undo_to;  // until that has been written
  Slowdown slowdown;
  std::map<NodeId, double> submitters;  // the verdict holds for this load only
  Time until;
  Duration length{};
  std::optional<Time> load_away_since{};
};

// Judges each move by the latency and throughput before and after it. A controller's name may be empty, for all TCP
// ones together.
class Guard {
 public:
  void note_samples(const std::map<std::string, LoadSample>& samples, Time now);
  // A move that was made for a gain, and the value that would undo it.
  void note_move(const SettingId& setting, const std::string& controller, const std::string& previous, Time now);
  // A write of any kind.
  void note_written(const SettingId& setting);

  // While so, it needs a sample at every pass.
  [[nodiscard]] bool is_judging() const { return !evaluations_.empty(); }
  [[nodiscard]] std::map<SettingId, Veto> vetoes_in_force(Time now) const;

 private:
  struct Evaluation {
    std::map<SettingId, std::string> previous;
    std::vector<LoadSample> before, after;
    unsigned samples_to_skip = 0;  // those that straddle a write
    Time deadline;
    bool is_of_undoing = false;
  };
  struct Recent {
    std::vector<LoadSample> samples;
    Time latest;
  };

  void take(const std::string& controller, const LoadSample& sample, Time now);
  // Returns the hearing that follows, if one does.
  [[nodiscard]] std::optional<Evaluation> conclude(const std::string& controller, const Evaluation& evaluation,
                                                   Time now);

  std::map<std::string, Recent> recent_;  // since the controller's last move
  std::map<std::string, Evaluation> evaluations_;
  std::map<SettingId, Veto> vetoes_;
};

}  // namespace nvmebalance
