#include "service/log.hpp"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <syslog.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

std::string_view payload_of(const spdlog::details::log_msg& message) {
  return {message.payload.data(), message.payload.size()};
}

// spdlog's own sink for the journal takes no fields.
class JournalSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const int priority = message.level >= spdlog::level::err    ? LOG_ERR
                         : message.level == spdlog::level::warn ? LOG_WARNING
                                                                : LOG_INFO;
    const std::string entry = fmt::format("PRIORITY={}\nMESSAGE={}", priority, payload_of(message));
    std::vector<iovec> fields;
    for (const std::string_view field : split(entry, "\n"))
      fields.push_back({const_cast<char*>(field.data()), field.size()});
    sd_journal_sendv(fields.data(), static_cast<int>(fields.size()));
  }
  void flush_() override {}
};

class TextWithoutFields final : public spdlog::custom_flag_formatter {
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/, spdlog::memory_buf_t& line) override {
    line.append(payload_of(message).substr(0, payload_of(message).find('\n')));
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<TextWithoutFields>();
  }
};

bool is_stderr_the_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status{};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == std::to_string(status.st_dev) + ':' + std::to_string(status.st_ino);
}

}  // namespace

spdlog::logger make_logger() {
  if (is_stderr_the_journal()) return spdlog::logger{"", std::make_shared<JournalSink>()};
  spdlog::logger logger{"", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<TextWithoutFields>('*').set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %*");
  logger.set_formatter(std::move(formatter));
  return logger;
}

std::string log_message(std::string_view text, const LogFields& fields) {
  std::string message = printable(text);
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) message += fmt::format("\n{}={}", name, printable(value));
  };
  for (const std::string& controller : fields.controllers) add("CONTROLLER", controller);
  add("PATH", fields.path);
  add("REASON", fields.reason);
  return message;
}

}  // namespace nvmebalance
