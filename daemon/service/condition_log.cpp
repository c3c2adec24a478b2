#include "service/condition_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "plan/shares.hpp"
#include "report/phrases.hpp"

namespace nvmebalance {
namespace {

// One sample that catches a load in mid-move must not get into the log.
constexpr Duration condition_patience = std::chrono::seconds{5};
// A condition that keeps coming back must be absent twice as long each time to count as cleared, up to some 20 minutes.
// So a load in bursts does not fill the log.
constexpr unsigned most_relapses = 8;
constexpr Duration relapse_memory = std::chrono::hours{1};
// A sample that ends this long after a move has seen nothing from before it.
constexpr Duration time_to_settle = std::chrono::seconds{2};

const ControllerPlan* plan_of(const Report& report, const std::string& label) {
  const auto& controllers = report.snapshot.controllers;
  const auto found = std::ranges::find_if(controllers, [&](const Controller& one) { return one.label() == label; });
  const auto index = static_cast<std::size_t>(found - controllers.begin());
  return index < report.plan.controllers.size() ? &report.plan.controllers[index] : nullptr;
}

// "optimal, with locality 90-100%"
std::string state_of(const Report& report, const std::vector<std::string>& controllers) {
  std::set<std::string_view> verdicts;
  std::vector<std::optional<double>> shares;
  bool is_idle = true;
  for (const std::string& name : controllers) {
    const ControllerPlan* plan = plan_of(report, name);
    verdicts.insert(plan == nullptr ? "gone" : name_of(plan->verdict));
    if (plan != nullptr) shares.push_back(plan->now.overall);
    is_idle = is_idle && plan != nullptr && plan->idle;
  }
  std::string text;
  for (const std::string_view verdict : verdicts) text = report::phrase({text, verdict}, " or ");
  if (shares.empty()) return text;
  return text + (is_idle ? " and idle" : ", with locality " + report::percent(shares));
}

std::string spell_length(Time::duration length) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(length).count();
  if (seconds < 120) return fmt::format("{} s", seconds);
  return seconds < 7200 ? fmt::format("{} min", seconds / 60)
                        : fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

const Advice* advice_of(const Report& report, std::string_view id, const std::string& controller) {
  const auto found = std::ranges::find_if(
      report.plan.advice, [&](const Advice& one) { return one.id == id && one.controller == controller; });
  return found == report.plan.advice.end() ? nullptr : &*found;
}

// One line of the log, for all the controllers that have the same news. Lines come in this order.
struct News {
  bool begins = false, is_advice = false;
  Rank rank{};
  std::string name;
  std::string detail;  // the words of advice that begins, or how long something that has cleared stood
  auto operator<=>(const News&) const = default;
};

std::string line_of(const News& news, const Report& report, const std::vector<std::string>& controllers) {
  const std::string whom = controllers.front().empty() ? "the host" : report::name_list(controllers, Rows::Folded);
  if (news.is_advice) {
    return news.begins ? fmt::format("advice for {} ({}, {}): {}", whom, news.name, name_of(news.rank), news.detail)
                       : fmt::format("cleared: advice {} for {}, which stood for {}", news.name, whom, news.detail);
  }
  const std::string state = state_of(report, controllers);
  return news.begins ? fmt::format("verdict for {}: {}", whom, state)
                     : fmt::format("cleared: verdict {} for {}, which stood for {}; now {}", news.name, whom,
                                   news.detail, state);
}

}  // namespace

void ConditionLog::note_write(const Outcome& outcome, Time now) {
  const Change& change = outcome.change;
  const Explanation& explanation = change.explanation;
  if (outcome.status != Outcome::Status::Written || !explanation.locality_before) return;
  const std::vector names = change.controllers();
  moves_.try_emplace(names, Move{*explanation.locality_before, now}).first->second.at = now;
}

void ConditionLog::tell(const Report& report, bool is_new_plan, std::optional<Time> sampled_at, Time now) {
  if (is_new_plan) note_conditions(report, now);
  if (sampled_at) tell_moves(report, *sampled_at);
  tell_conditions(report, now);
}

void ConditionLog::note_conditions(const Report& report, Time now) {
  std::set<Topic> standing;
  for (std::size_t index = 0; index < report.plan.controllers.size(); ++index) {
    const Verdict verdict = report.plan.controllers[index].verdict;
    if (verdict == Verdict::Optimal) continue;
    standing.insert({false, std::string{name_of(verdict)}, report.snapshot.controllers.at(index).label()});
  }
  for (const Advice& advice : report.plan.advice) standing.insert({true, advice.id, advice.controller});
  for (const Topic& topic : standing) conditions_.try_emplace(topic);
  for (auto& [topic, condition] : conditions_) {
    const bool holds = standing.contains(topic);
    if (std::exchange(condition.holds, holds) != holds) condition.changed_at = now;
  }
}

void ConditionLog::tell_conditions(const Report& report, Time now) {
  std::map<News, std::vector<std::string>> all_news;
  for (auto& [topic, condition] : conditions_) {
    const Duration patience = condition_patience * (condition.holds ? 1 : 1 << condition.relapses);
    if (condition.holds == condition.is_logged || now - condition.changed_at < patience) continue;
    condition.is_logged = condition.holds;
    News news{.begins = condition.holds, .is_advice = topic.is_advice, .name = topic.name};
    if (condition.holds) {
      if (condition.began_at != Time{}) condition.relapses = std::min(condition.relapses + 1, most_relapses);
      condition.began_at = condition.changed_at;
    } else {
      news.detail = spell_length(condition.changed_at - condition.began_at);
    }
    if (const Advice* advice = topic.is_advice ? advice_of(report, topic.name, topic.controller) : nullptr) {
      news.rank = advice->rank;
      news.detail = advice->in_full() + (advice->command ? " Run: " + *advice->command : "");
    }
    all_news[news].push_back(topic.controller);
  }
  std::erase_if(conditions_, [&](const auto& entry) {
    const Condition& condition = entry.second;
    return !condition.holds && !condition.is_logged &&
           (condition.began_at == Time{} || now - condition.changed_at > relapse_memory);
  });

  for (const auto& [news, controllers] : all_news) {
    log_.info(log_message(line_of(news, report, controllers), {.controllers = controllers, .reason = news.name}));
  }
}

void ConditionLog::tell_moves(const Report& report, Time sampled_at) {
  std::map<std::string, std::set<std::string>> results;
  std::erase_if(moves_, [&](const auto& entry) {
    const auto& [names, move] = entry;
    if (sampled_at - move.at < time_to_settle) return false;
    WeightedMean after;
    std::set<std::string> busy;
    for (const std::string& name : names) {
      const ControllerPlan* plan = plan_of(report, name);
      if (plan == nullptr || plan->submitters.empty() || !plan->now.overall) continue;
      after.add(*plan->now.overall, plan->rate.value_or(1));
      busy.insert(name);
    }
    if (const auto locality = after.value()) {
      results[fmt::format("locality was {} before the move, and is {} after it", report::percent(move.locality_before),
                          report::percent(*locality))]
          .merge(busy);
    }
    return true;
  });
  for (const auto& [result, names] : results) {
    const std::vector controllers(names.begin(), names.end());
    const std::string line = fmt::format("{}: {}", report::name_list(controllers, Rows::Folded), result);
    log_.info(log_message(line, {.controllers = controllers}));
  }
}

}  // namespace nvmebalance
