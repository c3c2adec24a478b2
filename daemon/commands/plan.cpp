#include "apply/journal_store.hpp"
#include "commands/commands.hpp"
#include "commands/print_report.hpp"
#include "engine/host_machine.hpp"
#include "history/reconcile.hpp"
#include "inputs.hpp"

namespace nvmebalance {

ExitStatus plan_command(const Options& options) {
  const auto source = open_chosen_source(options);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  const Policy& policy = loaded->policy;

  std::vector<Error> warnings;
  const JournalState journal = read_journal(*source->root, warnings);
  console::warn(warnings);
  Snapshot snapshot = read_machine(*source->root, journal);
  const auto activity = find_activity(options, *source, snapshot, policy.observer);
  if (!activity) return console::refuse(activity.error());

  const Plan plan = make_plan(snapshot, *activity, policy, {.journal = reconcile(journal, snapshot).journal});
  const ExitStatus printed = print_report({snapshot, *activity, policy, plan}, options);
  const bool wants_changes = !plan.changes.empty() || !plan.withheld.empty();
  return printed == ExitStatus::Done && options.check && wants_changes ? ExitStatus::ChangesWanted : printed;
}

}  // namespace nvmebalance
