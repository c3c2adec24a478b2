#pragma once

#include <map>
#include <set>
#include <string>

#include "model/change.hpp"
#include "service/log.hpp"

namespace nvmebalance {

// Logs every change, and any other event only the first time that it happens.
class EventLog {
 public:
  explicit EventLog(spdlog::logger& log) : log_{log} {}

  void tell(const Outcome& outcome);
  void would_make(const Change& change);
  void yielded(const SettingId& setting, const Snapshot& snapshot);
  void log_warning(const Error& warning);
  void log_error(const Error& error);

  // After a reload, what still holds is worth saying again.
  void forget();

 private:
  void once(const std::string& topic, spdlog::level::level_enum level, std::string_view line,
            const LogFields& fields = {});

  spdlog::logger& log_;
  std::set<std::string> told_;
  std::map<SettingId, Outcome::Status> failing_;
  std::map<SettingId, std::string> proposed_;
};

}  // namespace nvmebalance
