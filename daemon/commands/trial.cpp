#include "report/trial.hpp"

#include "commands/commands.hpp"
#include "console.hpp"
#include "discover/irq/irqbalance.hpp"
#include "engine/host_machine.hpp"
#include "engine/one_shot.hpp"
#include "inputs.hpp"
#include "restoration.hpp"
#include "trial/restore_watchdog.hpp"
#include "trial/rounds.hpp"
#include "trial/unit_placement.hpp"

namespace nvmebalance {
namespace {

constexpr Duration usual_trial = std::chrono::minutes{2};
constexpr Duration shortest_trial = std::chrono::seconds{6};

Result<TrialReport> conduct(const Root& root, Engine& engine, const Activity& activity, Duration length) {
  const Policy& policy = engine.policy();
  auto placed = policy.applications.empty() ? place_once(engine, activity, irqbalance_patience)
                                            : place_unit(engine, activity, policy.applications.front());
  if (!placed) return failure(placed);
  if (placed->error) return tl::unexpected(*placed->error);
  auto& [snapshot, plan, outcomes, error] = *placed;

  Placements placements{engine, snapshot, outcomes};
  TrialReport trial{.changes = placements.changes(), .block_length = length / Duration::rep{2 * pairs_in_a_trial}};
  if (trial.changes.empty()) return trial;
  if (!plan.units.empty()) {
    trial.controllers = plan.units.front().controllers;
    placements.return_through(far_cpus_of(plan.units.front(), activity, snapshot.processors));
  }
  for (std::size_t index = 0; plan.units.empty() && index < plan.controllers.size(); ++index) {
    if (plan.controllers[index].verdict == Verdict::Fixable)
      trial.controllers.push_back(snapshot.controllers[index].name);
  }

  const bool may_use_bpf = policy.observer == ObserverChoice::Auto || policy.observer == ObserverChoice::Bpf;
  Stopwatch stopwatch{root, std::move(snapshot), trial.controllers, may_use_bpf};
  const auto pairs = run_rounds(placements, stopwatch, trial.block_length);
  if (!pairs) return failure(pairs);
  trial.limitation = stopwatch.limitation();
  trial.comparison = compare_placements(*pairs);
  if (trial.comparison.findings.empty()) {
    return failure("", "too little I/O to compare: keep your load running, with queue/iostats at 1");
  }
  return trial;
}

Result<Policy> trial_policy(const Options& options, const Root& root) {
  auto loaded = load_policy(options.config, root);
  if (!loaded) return failure(loaded);
  if (loaded->policy.mode == Mode::Observe) {
    return failure("trial", "the policy says mode: observe, and a trial must write. Name another with --config");
  }
  loaded->policy.irreversible = false;  // a trial leaves nothing behind
  loaded->policy.applications.clear();
  if (options.unit) {
    const auto unit = whole_unit_name(*options.unit);
    if (!unit) return failure(unit);
    loaded->policy.applications = {*unit};
  }
  return std::move(loaded->policy);
}

}  // namespace

ExitStatus trial_command(const Options& options) {
  const Duration length = options.duration.value_or(usual_trial);
  if (length < shortest_trial) return console::refuse({"--duration", "must be at least " + to_string(shortest_trial)});
  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const DirectoryRoot& root = *source->directory;
  const auto policy = trial_policy(options, root);
  if (!policy) return console::refuse(policy.error());

  const auto watchdog = RestoreWatchdog::start(root);
  if (!watchdog) return console::fail(watchdog.error());
  std::vector<Error> warnings;
  auto writer = Writer::open(root, warnings);
  console::warn(warnings);
  if (!writer) return console::fail(writer.error());
  if (!writer->journal().held.empty()) {
    return console::fail({"trial", "the original placement is not in force: run `nvmebalance restore` first"});
  }
  HostMachine machine{root, std::move(*writer)};
  Engine engine{machine, Engine::Pace::OneShot, *policy};
  engine.read({});
  const auto activity = find_activity(options, *source, engine.snapshot(), policy->observer);
  if (!activity) return console::refuse(activity.error());

  defer_interruptions();
  watchdog->arm();
  const auto trial = conduct(root, engine, *activity, length);
  const Restoration restored = restore_all(root, engine);
  watchdog->disarm();

  for (const SettingId& setting : restored.yielded) console::note(describe_yield(setting));
  if (restored.error) return console::fail(*restored.error);
  if (!trial) return console::fail(trial.error());
  return console::print(options.format == Format::Json ? to_json(*trial) : to_table(*trial));
}

}  // namespace nvmebalance
