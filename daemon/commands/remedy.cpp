#include <fmt/format.h>
#include <fmt/ranges.h>
#include <syslog.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <tuple>

#include "apply/journal_store.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "control/client.hpp"
#include "discover/read.hpp"
#include "engine/host_machine.hpp"
#include "inputs.hpp"
#include "remedy/runner.hpp"
#include "remedy/text.hpp"
#include "report/sections.hpp"
#include "signals.hpp"

namespace nvmebalance {
namespace {

// Once the steps have begun, a reader that has gone is no reason to stop between two of them.
void say(std::string_view text) { std::ignore = console::print(text); }

Result<remedy::Request> remedy_request(const Options& options) {
  remedy::Request request{.allow_single_path = options.allow_single_path, .persist = options.persist};
  for (const std::string& word : options.advice_ids) {
    const AdviceId id = AdviceId::named(word);
    if (std::ranges::count(remedy::ids_with_steps, id) == 0) {
      const std::vector<std::string_view> known{remedy::ids_with_steps.begin(), remedy::ids_with_steps.end()};
      return failure("remedy", fmt::format("{} is {}; it can carry out {}", quote(word),
                                           id.empty() ? "no advice's id" : "advice that only you can follow",
                                           fmt::join(known, ", ")));
    }
    request.ids.insert(id);
  }
  return request;
}

// For a run that has no step: the advice that is left to the operator, or why there may be none.
std::string what_else_would_help(const Plan& plan) {
  std::vector<Advice> others = plan.advice;
  std::erase_if(others, [](const Advice& advice) { return std::ranges::count(remedy::ids_with_steps, advice.id) > 0; });
  report::Page page;
  report::add_advice(page, others, Rows::All);
  const auto is_unseen = [](const ControllerPlan& controller) { return controller.submitters.empty(); };
  if (!plan.controllers.empty() && std::ranges::all_of(plan.controllers, is_unseen)) {
    page.paragraph("No load was seen, and advice follows from the load. Run this under load, or name the advice.");
  }
  return page.text();
}

bool is_confirmed() {
  say("Take these steps? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  answer = lower_case(trim(answer));
  return answer == "y" || answer == "yes";
}

// A signal then waits until the step in hand has ended.
remedy::Runner::Patience hold_signals() {
  const sigset_t signals = signal_set({SIGINT, SIGTERM, SIGHUP});
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return {.is_interrupted = [signals] {
    const timespec no_wait{};
    return sigtimedwait(&signals, nullptr, &no_wait) > 0;
  }};
}

ExitStatus take_steps(const DirectoryRoot& root, const remedy::Steps& chosen, bool is_undo) {
  auto runner = remedy::Runner::start(root, chosen, hold_signals());
  if (!runner) return console::fail({runner.error().where, runner.error().cause + ". Nothing was changed."});
  for (std::size_t index = 0; index < chosen.steps.size(); ++index) {
    const std::string action = remedy::describe(chosen.steps[index]);
    say(fmt::format("[{}/{}] {} ... ", index + 1, chosen.steps.size(), action));
    const Time start = Time::clock::now();
    const auto taken = runner->take(chosen.steps[index]);
    const std::string result =
        taken ? fmt::format("done in {} ms", std::chrono::floor<Duration>(Time::clock::now() - start).count())
              : "STOPPED: " + printable(taken.error().message());
    say(result + '\n');
    if (root.is_live())
      ::syslog(LOG_DAEMON | (taken ? LOG_INFO : LOG_ERR), "remedy: %s: %s", action.c_str(), result.c_str());
    if (taken) continue;
    say(remedy::describe_host(root, chosen));
    say(fmt::format("Once the cause is mended, the same command goes on from here{}.\n",
                    is_undo ? "" : "; nvmebalance remedy --undo goes back"));
    return console::fail(taken.error());
  }
  return ExitStatus::Done;
}

std::string closing_words(const DirectoryRoot& root, const remedy::Steps& chosen, const Options& options) {
  std::string text = chosen.refusals.empty() ? "Done." : "Done, but for what was refused.";
  if (options.undo) return text + '\n';
  text += options.persist ? "" : " It lasts until the next boot; --persist keeps it.";
  text += " nvmebalance remedy --undo reverses it.\n";
  const auto is_reset = [](const remedy::Step& step) { return std::holds_alternative<remedy::ResetController>(step); };
  if (std::ranges::any_of(chosen.steps, is_reset) && !ping_daemon(root)) {
    text += "The workers come to the load only while the service runs: systemctl enable --now nvmebalance\n";
  }
  return text;
}

ExitStatus offer_steps(const DirectoryRoot& root, const remedy::Steps& chosen, std::string_view otherwise,
                       const Options& options) {
  const ExitStatus if_all_goes_well = chosen.refusals.empty() ? ExitStatus::Done : ExitStatus::Failed;
  // Nobody has seen the cost of steps whose listing did not get out.
  if (console::print(remedy::to_listing(chosen)) != ExitStatus::Done) return ExitStatus::Failed;
  const bool can_ask = ::isatty(STDIN_FILENO) != 0;
  if (chosen.steps.empty()) {
    // A run that ended before its first write has left only its intent, which the next would carry out.
    const bool drops_intent = options.undo && chosen.intent != chosen.found && (options.yes || can_ask);
    if (drops_intent && take_steps(root, chosen, true) != ExitStatus::Done) return ExitStatus::Failed;
    say(!chosen.refusals.empty() ? "Nothing was changed.\n"
        : options.undo           ? "Nothing to undo.\n"
                                 : "Nothing for remedy to do.\n");
    say(otherwise);
    return if_all_goes_well;
  }
  if (!options.yes && (!can_ask || !is_confirmed())) {
    say("Nothing was changed. With --yes, these steps are taken without a question.\n");
    return if_all_goes_well;
  }
  if (take_steps(root, chosen, options.undo) != ExitStatus::Done) return ExitStatus::Failed;
  say(closing_words(root, chosen, options));
  return if_all_goes_well;
}

}  // namespace

ExitStatus remedy_command(const Options& options) {
  const auto request = remedy_request(options);
  if (!request) return console::refuse(request.error());
  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const DirectoryRoot& root = *source->directory;
  if (root.is_live() && ::geteuid() != 0) {
    return console::fail(
        {"remedy", "it takes root to see the load and to change the host, so nothing was changed. Run it with sudo"});
  }
  // No policy is read here: undoing must work when that is broken.
  if (options.undo) {
    const auto chosen = remedy::choose_undo_steps(root, read_snapshot(root), options.allow_single_path);
    return chosen ? offer_steps(root, *chosen, "", options) : console::fail(chosen.error());
  }

  const auto loaded = load_policy(options.config, root);
  if (!loaded) return console::refuse(loaded.error());
  const Policy& policy = loaded->policy;
  std::vector<Error> warnings;
  const JournalState journal = read_journal(root, warnings);
  const Snapshot snapshot = read_machine(root, journal);
  console::warn(warnings);
  console::warn(snapshot.warnings);
  const auto activity = find_activity(options, *source, snapshot, policy.observer);
  if (!activity) return console::refuse(activity.error());

  const Plan plan = plan_to_show(snapshot, *activity, policy, journal);
  const auto chosen = remedy::choose_steps(root, snapshot, plan, *request);
  return chosen ? offer_steps(root, *chosen, what_else_would_help(plan), options) : console::fail(chosen.error());
}

}  // namespace nvmebalance
