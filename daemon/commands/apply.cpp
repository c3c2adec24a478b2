#include <utility>

#include "commands/commands.hpp"
#include "commands/print_report.hpp"
#include "discover/irq/irqbalance.hpp"
#include "engine/host_machine.hpp"
#include "engine/one_shot.hpp"
#include "inputs.hpp"

namespace nvmebalance {

ExitStatus apply_command(const Options& options) {
  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  Policy policy = loaded->policy;
  if (!std::exchange(policy.applications, {}).empty()) {
    console::note("`applications` is left to the service: nobody would widen a unit that runs short of CPU");
  }

  std::vector<Error> warnings;
  auto writer = Writer::open(*source->directory, warnings);
  console::warn(warnings);
  if (!writer) return console::fail(writer.error());
  HostMachine machine{*source->root, std::move(*writer)};
  Engine engine{machine, Engine::Pace::OneShot, policy};
  engine.read({});
  const auto activity = find_activity(options, *source, engine.snapshot(), policy.observer);
  if (!activity) return console::refuse(activity.error());

  const auto done = place_once(engine, *activity, irqbalance_patience);
  if (!done) return console::fail(done.error());
  const ExitStatus printed = print_report({done->snapshot, *activity, policy, done->plan, done->outcomes}, options);
  return done->error ? console::fail(*done->error) : printed;
}

}  // namespace nvmebalance
