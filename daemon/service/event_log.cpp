#include "service/event_log.hpp"

#include <fmt/format.h>

#include "levers/driver.hpp"
#include "report/report.hpp"
#include "restoration.hpp"

namespace nvmebalance {
namespace {

// Devices may come and go under new names for years. Past this, repeating a line is better than growing.
constexpr std::size_t most_topics = 16384;

LogFields fields_of(const Change& change) {
  return {change.controllers(), change.path.value_or(""), std::string{name_of(change.reason)}};
}

}  // namespace

void EventLog::tell(const Outcome& outcome) {
  using enum Outcome::Status;
  const Change& change = outcome.change;
  const LogFields fields = fields_of(change);
  if (outcome.status == Written) {
    failing_.erase(change.setting);
    log_.info(log_message(describe(outcome), fields));
  } else if (outcome.status == Refused) {
    const std::string& device = change.controller.empty() ? change.setting.device : change.controller;
    once(fmt::format("refused {} {}", name_of(change.setting.kind), change.setting.device), spdlog::level::info,
         driver_of(change.setting.kind).is_refused_when_managed()
             ? fmt::format("{}: the kernel manages its {}, so what it refuses is not tried again", device,
                           name_of(change.setting.kind))
             : describe(outcome),
         {fields.controllers, fields.path, std::string{name_of(Reason::KernelManaged)}});
  } else if (outcome.status == NoFreeVector) {
    once("full " + change.to, spdlog::level::warn, describe(outcome), fields);
  } else if (outcome.error && outcome.error->code == std::errc::read_only_file_system) {
    once("read-only", spdlog::level::err, describe(outcome), fields);
  } else if (outcome.status != Stale) {
    if (failing_.size() >= most_topics) failing_.clear();
    const auto [known, is_new] = failing_.try_emplace(change.setting, outcome.status);
    if (!is_new && std::exchange(known->second, outcome.status) == outcome.status) return;
    log_.log(outcome.status == Failed ? spdlog::level::err : spdlog::level::warn,
             log_message(describe(outcome), fields));
  }
}

void EventLog::would_make(const Change& change) {
  if (proposed_.size() >= most_topics) proposed_.clear();
  const auto [known, is_new] = proposed_.try_emplace(change.setting, change.to);
  if (!is_new && std::exchange(known->second, change.to) == change.to) return;
  log_.info(log_message("would change " + describe(change), fields_of(change)));
}

void EventLog::yielded(const SettingId& setting, const Snapshot& snapshot) {
  LogFields fields{.reason = std::string{name_of(Reason::Yielded)}};
  if (const auto found = snapshot.settings.find(setting); found != snapshot.settings.end()) {
    fields.path = found->second.path.value_or("");
  }
  if (const Controller* controller = snapshot.controller_of(setting)) fields.controllers = {controller->label()};
  const std::string line = (fields.path.empty() ? "" : fields.path + ": ") + describe_yield(setting);
  once(line, spdlog::level::info, line + " until the next reload", fields);
}

void EventLog::log_warning(const Error& warning) { once(warning.message(), spdlog::level::warn, warning.message()); }

void EventLog::log_error(const Error& error) { once(error.message(), spdlog::level::err, error.message()); }

void EventLog::forget() {
  told_.clear();
  failing_.clear();
  proposed_.clear();
}

void EventLog::once(const std::string& topic, spdlog::level::level_enum level, std::string_view line,
                    const LogFields& fields) {
  if (told_.size() >= most_topics) told_.clear();
  if (told_.insert(topic).second) log_.log(level, log_message(line, fields));
}

}  // namespace nvmebalance
