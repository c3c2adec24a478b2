#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "apply/journal.hpp"
#include "apply/journal_store.hpp"
#include "base/text.hpp"
#include "capture/anonymise.hpp"
#include "capture/archive.hpp"
#include "capture/manifest.hpp"
#include "capture/recorder.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "discover/read.hpp"
#include "history/reconcile.hpp"
#include "inputs.hpp"

namespace nvmebalance {
namespace {

Snapshot record_machine(const Recorder& recorder, const JournalState& journal) {
  return read_snapshot(recorder,
                       {.held = journal.settings(), .interfaces = journal.interfaces, .topology_from_files = true});
}

// Finding a unit would record the names of all others, and those of containers and pods.
JournalState without_units(JournalState journal) {
  const auto is_of_a_unit = [](const auto& entry) { return kind_of(entry.first.kind).owner == Owner::Unit; };
  std::erase_if(journal.held, is_of_a_unit);
  std::erase_if(journal.refused, is_of_a_unit);
  std::erase_if(journal.yielded, is_of_a_unit);
  return journal;
}

// A glob may spell out an identifier, and would not fit its stand-in. So each controller gets its rule by name.
Policy policy_for_capture(const Policy& policy, const Snapshot& snapshot) {
  Policy captured = policy;
  captured.metrics = {};
  captured.rules.clear();
  captured.applications.clear();
  for (const Controller& controller : snapshot.controllers) {
    const Rule* rule = policy.rule_for(controller, snapshot.volumes);
    if (rule == nullptr) continue;
    Rule::Match& match = captured.rules.emplace_back(*rule).match;
    match = {};
    (controller.name.empty() ? match.address : match.name) = controller.label();
  }
  return captured;
}

// The key of a fabrics controller holds its target's address and NQN.
JournalState journal_for_capture(const JournalState& journal, const Snapshot& real, const Snapshot& captured,
                                 Pseudonyms& pseudonyms) {
  const auto renamed = [&](const SettingId& id) {
    SettingId copy{id.kind, pseudonyms.within(id.device), pseudonyms.within(id.item)};
    if (id.kind == SettingKind::NtupleRule) copy.item = pseudonyms.flow(id.item);
    if (id.device.find(',') == std::string::npos) return copy;
    const Controller* owner = real.controller_of(id);
    const auto twin = owner == nullptr ? captured.controllers.end()
                                       : std::ranges::find(captured.controllers, owner->name, &Controller::name);
    copy.device = twin == captured.controllers.end() ? "gone" : twin->key;
    return copy;
  };

  JournalState result;
  for (auto [id, entry] : journal.held) {
    // A process keeps its id in a capture, but a file does not keep its inode.
    const auto setting = real.settings.find(id);
    if (setting == real.settings.end() || setting->second.path) entry.incarnation = 0;
    result.held.emplace(renamed(id), std::move(entry));
  }
  for (const auto& [id, incarnation] : journal.refused) result.refused.emplace(renamed(id), 0);
  for (const auto& [id, incarnation] : journal.yielded) result.yielded.emplace(renamed(id), 0);
  return result;
}

Result<std::optional<Activity>> activity_for_capture(const Options& options, const Source& source,
                                                     const Snapshot& snapshot, const Policy& policy) {
  if (!source.root->is_live() && !source.recorded && !options.observe) return std::nullopt;
  return find_activity(options, source, snapshot, policy.observer);
}

}  // namespace

ExitStatus capture_command(const Options& options) {
  const auto source = open_source(options.root);
  if (!source) return console::refuse(source.error());

  // Whoever needs a capture has trouble already, so a bad policy does not stand in the way.
  std::vector<Error> warnings;
  const auto loaded = load_default_policy(*source->root);
  if (!loaded) warnings.push_back({loaded.error().where, loaded.error().cause + "; the capture has no policy"});
  const Policy policy = loaded ? loaded->policy : Policy{};
  const JournalState journal = without_units(read_journal(*source->root, warnings));
  console::warn(warnings);

  const Recorder recorder{*source->root};
  const Snapshot snapshot = record_machine(recorder, journal);
  console::warn(snapshot.warnings);
  const auto activity = activity_for_capture(options, *source, snapshot, policy);
  if (!activity) return console::refuse(activity.error());

  Pseudonyms pseudonyms;
  MemoryRoot tree = anonymise(recorder.recording(), pseudonyms);
  tree.add_directory("/sys");
  add_manifest(tree, *activity ? std::optional{anonymise(**activity, pseudonyms)} : std::nullopt);
  if (const Policy captured = policy_for_capture(policy, snapshot); captured != Policy{}) {
    tree.add_file("/etc/nvmebalance/policy.yaml", to_yaml(captured));
  }
  if (const JournalState reconciled = reconcile(journal, snapshot).journal; reconciled != JournalState{}) {
    const JournalState captured = journal_for_capture(reconciled, snapshot, read_snapshot(tree), pseudonyms);
    tree.add_file(journal_path, format_journal(captured));
  }

  if (const auto written = write_archive(tree, options.output); !written) return console::fail(written.error());
  if (std::error_code ignored; std::filesystem::is_regular_file(options.output, ignored)) {
    if (const auto again = read_archive(options.output); !again) {
      console::note(fmt::format("{}: unpack it, and give --root the directory", again.error().message()));
      return ExitStatus::Done;
    }
  }
  console::note(fmt::format("saved, with identifiers replaced; to see its plan: nvmebalance plan --root {}",
                            shell_word(options.output)));
  return ExitStatus::Done;
}

}  // namespace nvmebalance
