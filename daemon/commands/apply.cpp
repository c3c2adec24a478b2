#include "applier.hpp"
#include "commands/commands.hpp"
#include "commands/print_report.hpp"
#include "discover/irq/irqbalance.hpp"
#include "inputs.hpp"

namespace nvmebalance {

ExitStatus apply_command(const Options& options) {
  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  const Policy& policy = loaded->policy;

  std::vector<Error> warnings;
  auto writer = Writer::open(*source->directory, warnings);
  console::warn(warnings);
  if (!writer) return console::fail(writer.error());
  Snapshot snapshot = read_machine(*source->root, *writer);
  const auto activity = find_activity(options, *source, snapshot, policy.observer);
  if (!activity) return console::refuse(activity.error());

  Applier applier{*source->root, *writer, *activity, policy};
  if (const auto heard = applier.await_irqbalance(snapshot, irqbalance_patience); !heard) {
    return console::fail(heard.error());
  }
  const Plan plan = applier.settle(snapshot);
  const ExitStatus printed = print_report({snapshot, *activity, policy, plan, applier.outcomes()}, options);
  const auto error = applier.error();
  return error ? console::fail(*error) : printed;
}

}  // namespace nvmebalance
