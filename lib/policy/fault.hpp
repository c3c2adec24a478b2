#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace nvmebalance::yaml {

// Only an exception can stop yaml-cpp's parser, so all of this folder reports that way. parse_policy makes it an Error.
struct Fault : std::runtime_error {
  Fault(std::size_t at_line, const std::string& cause) : std::runtime_error{cause}, line{at_line} {}

  std::size_t line;  // from 1
};

}  // namespace nvmebalance::yaml
