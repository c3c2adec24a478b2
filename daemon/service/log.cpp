#include "service/log.hpp"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

class StderrLog final : public Log {
 public:
  StderrLog() { logger_.set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v"); }

  void write(Level level, std::string_view line, const LogFields& /*fields*/) override {
    using spdlog::level::err, spdlog::level::warn;
    logger_.log(level == Level::Error ? err : level == Level::Warning ? warn : spdlog::level::info, printable(line));
  }

 private:
  spdlog::logger logger_{"", std::make_shared<spdlog::sinks::stderr_sink_st>()};
};

class JournalLog final : public Log {
 public:
  void write(Level level, std::string_view line, const LogFields& fields) override {
    const int priority = level == Level::Error ? LOG_ERR : level == Level::Warning ? LOG_WARNING : LOG_INFO;
    std::vector<std::string> entry{"MESSAGE=" + printable(line), "PRIORITY=" + std::to_string(priority)};
    if (!fields.controller.empty()) entry.push_back("CONTROLLER=" + printable(fields.controller));
    if (!fields.path.empty()) entry.push_back("PATH=" + printable(fields.path));
    if (!fields.reason.empty()) entry.push_back("REASON=" + fields.reason);

    std::vector<iovec> pieces;
    pieces.reserve(entry.size());
    for (std::string& field : entry) pieces.push_back({field.data(), field.size()});
    sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size()));
  }
};

bool is_stderr_the_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino);
}

}  // namespace

std::unique_ptr<Log> make_log() {
  if (is_stderr_the_journal()) return std::make_unique<JournalLog>();
  return std::make_unique<StderrLog>();
}

}  // namespace nvmebalance
