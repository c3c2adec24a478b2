#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.hpp"

namespace nvmebalance::report {

// A change with what became of it. It points into the Report.
struct Entry {
  const Change* change = nullptr;
  const Outcome* outcome = nullptr;  // none if no write was tried
  bool withheld = false;

  [[nodiscard]] bool is(Outcome::Status status) const { return outcome != nullptr && outcome->status == status; }
};

// The writes that were tried, the planned ones that were not, then the withheld ones.
[[nodiscard]] std::vector<Entry> entries_of(const Report& report);

// "no-free-vector"
[[nodiscard]] std::string_view status_name(Outcome::Status status);
// "that CPU has no free vector"
[[nodiscard]] std::string_view status_explanation(const Outcome& outcome);

// What tells a setting from others of its kind and controller: "q1", "eth0 rx-0", or nothing.
[[nodiscard]] std::string subject_of(const Change& change);
// "back to the value that we found, because the policy says network: off"
[[nodiscard]] std::string reason_text(const Change& change);
// The same before the write, when the kernel may still refuse it.
[[nodiscard]] std::string why_it_changes(const Change& change);
[[nodiscard]] std::string_view value_or_none(const std::string& value);

}  // namespace nvmebalance::report
