#include <algorithm>

#include "commands/commands.hpp"
#include "console.hpp"
#include "engine/host_machine.hpp"
#include "inputs.hpp"
#include "report/report.hpp"
#include "restoration.hpp"

namespace nvmebalance {

// No policy is read here: undoing must work when that is broken.
ExitStatus restore_command(const Options& options) {
  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const DirectoryRoot& root = *source->directory;
  if (options.after_crash && !is_restore_promised(root)) return ExitStatus::Done;

  std::vector<Error> warnings;
  auto writer = Writer::open(root, warnings);
  console::warn(warnings);
  if (!writer) return console::fail(writer.error());

  HostMachine machine{root, std::move(*writer)};
  Engine engine{machine, Engine::Pace::OneShot};
  Restoration done = restore_all(root, engine);
  explain_restoration(done, engine.snapshot(),
                      options.after_crash ? "the daemon ended without restoring" : "restore was asked for");
  if (!options.after_crash) engine.forget_yields();
  if (const auto errors = engine.take_events().errors; !done.error && !errors.empty()) done.error = errors.front();
  if (!done.error && std::ranges::count(done.outcomes, Outcome::Status::Failed, &Outcome::status) > 0) {
    done.error = Error{.cause = "not everything could be handed back"};
  }
  if (!done.error && !machine.journal().unknown_lines.empty()) {
    done.error = Error{.cause = "the journal holds settings that this version cannot hand back"};
  }
  if (!done.error && !warnings.empty()) {
    done.error = Error{.cause = "the journal was damaged, so some values may not have been restored"};
  }
  std::string text;
  for (const SettingId& setting : done.yielded) text += describe_yield(setting) + '\n';
  for (const Outcome& outcome : done.outcomes) text += describe(outcome) + '\n';
  if (text.empty() && !done.error) text = "Nothing to restore.\n";
  const ExitStatus printed = console::print(text);
  return done.error ? console::fail(*done.error) : printed;
}

}  // namespace nvmebalance
