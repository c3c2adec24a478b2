#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "options.hpp"

namespace nvmebalance {

// Help or the version: all that there is to do is to print it.
struct Answer {
  std::string text;
  ExitStatus status = ExitStatus::Done;
};

using Request = std::variant<Options, Answer>;

// `words` come without the program's name.
[[nodiscard]] Result<Request> parse_arguments(std::vector<std::string> words);

}  // namespace nvmebalance
