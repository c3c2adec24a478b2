#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/change.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {

// Everything that a report shows of one pass: what was read, what was planned and what was written.
struct Report {
  const Snapshot& snapshot;
  const Activity& activity;
  const Policy& policy;
  const Plan& plan;
  std::optional<std::vector<Outcome>> outcomes;  // none in a dry run
};

inline constexpr std::array all_verdicts{Verdict::Optimal, Verdict::Unknown, Verdict::NeedsOperator, Verdict::Fixable};

enum class Rows { Folded, All };

// The table leaves out Snapshot::warnings, which belong on stderr. Table and JSON end with a newline.
[[nodiscard]] std::string to_table(const Report& report, Rows rows);
[[nodiscard]] std::string to_json(const Report& report);
// The same writes as a bash script.
[[nodiscard]] std::string to_script(const Report& report);

// One line, without its newline, for the log and for `restore`.
[[nodiscard]] std::string describe(const Change& change);
[[nodiscard]] std::string describe(const Outcome& outcome);

}  // namespace nvmebalance
