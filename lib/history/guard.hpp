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
  std::optional<std::string> undo_to;  // the value from before the move, until it has been written again
  Slowdown slowdown;
  std::map<NodeId, double> submitters;  // each node's share of the load; the veto holds for this load only
  Time until;
  Duration length{};
  std::optional<Time> load_away_since{};  // the load has been on other nodes since then
};

// Judges each move by the latency and throughput before and after it. An empty controller name stands for all TCP
// controllers together, since one setting may move them all.
class Guard {
 public:
  void note_samples(const std::map<std::string, LoadSample>& samples, Time now);
  // Starts to judge a move that was made for a gain. `previous` is the value that would undo it.
  void note_move(const SettingId& setting, const std::string& controller, const std::string& previous, Time now);
  // Takes every write, so that a veto asks for its undoing only once.
  void note_written(const SettingId& setting);

  // While it is judging a move, it needs a sample at every pass.
  [[nodiscard]] bool is_judging() const { return !evaluations_.empty(); }
  [[nodiscard]] std::map<SettingId, Veto> vetoes_in_force(Time now) const;

 private:
  // The samples on either side of a move, or of its undoing.
  struct Evaluation {
    std::map<SettingId, std::string> previous;  // the settings that moved, with the values that undo that
    std::vector<LoadSample> before, after;
    unsigned samples_to_skip = 0;  // those that straddle a write
    Time deadline;
    bool judges_undo = false;
  };
  struct Recent {
    std::vector<LoadSample> samples;
    Time latest;
  };

  void add_sample(const std::string& controller, const LoadSample& sample, Time now);
  // Vetoes a move that did clear harm, and then returns the evaluation of its undoing.
  [[nodiscard]] std::optional<Evaluation> conclude(const std::string& controller, const Evaluation& evaluation,
                                                   Time now);

  std::map<std::string, Recent> recent_;  // since the controller's last move
  std::map<std::string, Evaluation> evaluations_;
  std::map<SettingId, Veto> vetoes_;
};

}  // namespace nvmebalance
