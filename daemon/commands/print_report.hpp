#pragma once

#include "console.hpp"
#include "policy/warnings.hpp"
#include "report/report.hpp"

namespace nvmebalance {

[[nodiscard]] inline ExitStatus print_report(const Report& report, const Options& options) {
  console::warn(report.snapshot.warnings);
  console::warn(policy_warnings(report.policy, report.snapshot));
  if (options.format == Format::Script) return console::print(to_script(report));
  return console::print(options.format == Format::Json ? to_json(report)
                                                       : to_table(report, options.all ? Rows::All : Rows::Folded));
}

}  // namespace nvmebalance
