#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/report.hpp"
#include "service/log.hpp"

namespace nvmebalance {

// Logs when each verdict and each piece of advice begins and when it clears, and what each move did to the locality.
// So the log alone tells what state the host was in at any time.
class ConditionLog {
 public:
  explicit ConditionLog(spdlog::logger& log) : log_{log} {}

  void note_write(const Outcome& outcome, Time now);
  // Call at each pass. `sampled_at` is the end of the sample that the plan rests on.
  void tell(const Report& report, bool is_new_plan, std::optional<Time> sampled_at, Time now);

 private:
  // A verdict other than optimal, or a piece of advice.
  struct Topic {
    bool is_advice = false;
    std::string name, controller;
    auto operator<=>(const Topic&) const = default;
  };
  struct Condition {
    bool holds = false, is_logged = false;
    Time changed_at;  // when `holds` last changed
    Time began_at;    // of the spell that was logged last
    unsigned relapses = 0;
  };
  struct Move {
    double locality_before = 0;
    Time at;
  };

  void note_conditions(const Report& report, Time now);
  void tell_conditions(const Report& report, Time now);
  void tell_moves(const Report& report, Time sampled_at);

  spdlog::logger& log_;
  std::map<Topic, Condition> conditions_;
  // By their controllers, until a later sample has measured the result.
  std::map<std::vector<std::string>, Move> moves_;
};

}  // namespace nvmebalance
