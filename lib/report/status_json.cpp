#include <fmt/chrono.h>

#include <algorithm>

#include "report/changes.hpp"
#include "report/json_parts.hpp"
#include "report/status.hpp"

namespace nvmebalance {
namespace report {
namespace {

Json processes_json(const Activity& activity, const std::string& controller) {
  constexpr std::size_t most_processes = 5;
  const auto seen = activity.controllers.find(controller);
  if (seen == activity.controllers.end() || seen->second.source != ActivitySource::Bpf) return {};

  std::vector<std::pair<double, std::string>> by_rate;
  double all = 0;
  for (const auto& [name, rate] : seen->second.processes) {
    if (rate > 0) by_rate.emplace_back(rate, name);
    all += rate;
  }
  std::ranges::sort(by_rate, std::greater{});
  by_rate.resize(std::min(by_rate.size(), most_processes));
  Json processes = Json::array();
  for (const auto& [rate, name] : by_rate) processes.push_back({{"name", name}, {"share", share_json(rate / all)}});
  return processes;
}

Json write_json(const PastWrite& write, const DaemonState& state) {
  const Time::duration age = state.now - write.time;
  Json entry = change_json(write.outcome.change);
  entry["status"] = status_name(write.outcome.status);
  entry["error"] = write.outcome.error ? Json(write.outcome.error->message()) : Json();
  entry["time"] = fmt::format("{:%FT%TZ}", fmt::gmtime(WallTime::clock::to_time_t(state.wall_time - age)));
  entry["seconds_ago"] = std::chrono::floor<std::chrono::seconds>(age).count();
  entry["text"] = describe(write.outcome);
  return entry;
}

Json yield_json(const SettingId& id, const Snapshot& snapshot) {
  const auto setting = snapshot.settings.find(id);
  const bool is_read = setting != snapshot.settings.end();
  const Controller* owner = snapshot.controller_of(id);
  return {{"controller", owner == nullptr ? Json() : Json(owner->label())},
          {"kind", name_of(id.kind)},
          {"path", is_read ? or_null(setting->second.path) : Json()},
          {"value", is_read ? Json(setting->second.value) : Json()}};
}

}  // namespace
}  // namespace report

std::string to_status_json(const Report& report, const DaemonState& state, StatusQuestion question) {
  using report::Json;
  Json document = report::report_json(report, question.with_queues,
                                      question.with_processes ? report::Names::Shown : report::Names::Hidden);
  for (std::size_t index = 0; index < report.plan.controllers.size(); ++index) {
    const std::string& name = report.snapshot.controllers.at(index).name;
    document["controllers"][index]["submitters"]["processes"] =
        question.with_processes ? report::processes_json(report.activity, name) : Json();
  }
  document["held"] = state.journal.held.size();
  document["moves"] = Json::array();
  for (const PastWrite& write : state.writes) document["moves"].push_back(report::write_json(write, state));
  document["yielded"] = Json::array();
  for (const auto& [id, incarnation] : state.journal.yielded)
    document["yielded"].push_back(report::yield_json(id, report.snapshot));
  return report::printed(document);
}

}  // namespace nvmebalance
