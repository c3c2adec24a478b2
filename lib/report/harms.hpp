#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.hpp"

namespace nvmebalance::report {

// Only root is told which processes and units submit.
enum class Names { Hidden, Shown };

// A way in which placement hurts that neither the verdict nor the locality by node shows.
struct Harm {
  std::string_view id;
  std::string text;  // whole sentences
};

// For the headline, the gravest first.
[[nodiscard]] std::vector<Harm> harms_of(const Report& report, Names names);
// The text of the first of those, or nothing.
[[nodiscard]] std::string gravest_harm_of(const Report& report, Names names);

}  // namespace nvmebalance::report
