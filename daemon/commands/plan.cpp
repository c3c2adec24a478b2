#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apply/journal_store.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "commands/print_report.hpp"
#include "engine/host_machine.hpp"
#include "inputs.hpp"

namespace nvmebalance {
namespace {

Result<std::set<Verdict>> parse_verdicts(std::string_view list) {
  const auto refuse = [](std::string_view word) {
    const auto names = all_verdicts | std::views::transform([](Verdict verdict) { return name_of(verdict); });
    return failure("--fail-on", fmt::format("{} is none of {}", quote(word), fmt::join(names, ", ")));
  };
  std::set<Verdict> verdicts;
  for (const std::string_view word : split(list, ",")) {
    const auto* found = std::ranges::find(all_verdicts, lower_case(word), [](Verdict each) { return name_of(each); });
    if (found == all_verdicts.end()) return refuse(word);
    verdicts.insert(*found);
  }
  if (verdicts.empty()) return refuse(list);
  return verdicts;
}

}  // namespace

ExitStatus plan_command(const Options& options) {
  const auto failing = options.fail_on ? parse_verdicts(*options.fail_on) : std::set<Verdict>{};
  if (!failing) return console::refuse(failing.error());
  const auto source = open_chosen_source(options);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  const Policy& policy = loaded->policy;

  std::vector<Error> warnings;
  const JournalState journal = read_journal(*source->root, warnings);
  console::warn(warnings);
  Snapshot snapshot = read_machine(*source->root, journal, policy.applications);
  // ethtool cannot set single slots, so a script must be planned without them.
  if (options.format == Format::Script) {
    for (auto& [name, nic] : snapshot.nics) nic.steering.slots.reset();
  }
  const auto activity = find_activity(options, *source, snapshot, policy.observer);
  if (!activity) return console::refuse(activity.error());

  const Plan plan = plan_to_show(snapshot, *activity, policy, journal);
  const ExitStatus printed = print_report({snapshot, *activity, policy, plan}, options);
  const bool wants_changes = !plan.changes.empty() || !plan.withheld.empty();
  const bool fails = (options.check && wants_changes) || failing->contains(plan.verdict);
  return printed == ExitStatus::Done && fails ? ExitStatus::CheckFailed : printed;
}

}  // namespace nvmebalance
