#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace nvmebalance {

// What a line is about, for the journal's CONTROLLER, PATH and REASON. Empty ones are left out.
struct LogFields {
  std::string controller, path, reason;
};

class Log {
 public:
  enum class Level { Info, Warning, Error };

  virtual ~Log() = default;
  virtual void write(Level level, std::string_view line, const LogFields& fields) = 0;

  void info(std::string_view line, const LogFields& fields = {}) { write(Level::Info, line, fields); }
  void error(std::string_view line, const LogFields& fields = {}) { write(Level::Error, line, fields); }
};

// The systemd journal if that is where stderr leads, or else stderr itself.
[[nodiscard]] std::unique_ptr<Log> make_log();

}  // namespace nvmebalance
