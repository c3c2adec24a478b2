#pragma once

#include <string>
#include <vector>

#include "report/report.hpp"
#include "trial/comparison.hpp"

namespace nvmebalance {

struct TrialReport {
  std::vector<std::string> controllers;  // those that were measured
  std::vector<Change> changes;           // our placement; none if there was nothing to try
  Duration block_length{};
  Comparison comparison;
  std::string limitation;  // why there is no tail latency, if there is none
};

[[nodiscard]] std::string to_table(const TrialReport& trial);
[[nodiscard]] std::string to_json(const TrialReport& trial);

}  // namespace nvmebalance
