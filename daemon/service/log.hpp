#pragma once

#include <spdlog/logger.h>

#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

// What a line is about, for the journal's CONTROLLER, PATH and REASON. Empty ones are left out.
struct LogFields {
  std::vector<std::string> controllers;
  std::string path, reason;
};

// The systemd journal if that is where stderr leads, or else stderr itself.
[[nodiscard]] spdlog::logger make_logger();

// A message for that logger. Its first line is the text, made printable, and each further line is a journal field.
[[nodiscard]] std::string log_message(std::string_view text, const LogFields& fields = {});

}  // namespace nvmebalance
