#include "restoration.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "inputs.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view promise_file = "/run/nvmebalance/restore-on-exit";
constexpr Duration longest_restore = std::chrono::seconds{10};
constexpr Duration quick_reconnect = std::chrono::seconds{2};
constexpr Duration pause_between_restores{250};

std::string label_of(const SettingId& setting) {
  return printable(trim(fmt::format("{} of {} {}", name_of(setting.kind), setting.device, setting.item)));
}

// A controller that has lost its target, or a NIC that is down, may stay so for minutes: too long to hold up a
// shutdown.
bool may_stay_away(const SettingId& id, const Snapshot& snapshot) {
  const Controller* controller = snapshot.controller_of(id);
  if (controller != nullptr) return !controller->is_live() && controller->transport != "pcie";
  return id.kind == SettingKind::NicIrqAffinity && !snapshot.settings.contains(id);
}

// How long what is left is worth waiting for, from the start.
Duration patience_for(const JournalState& journal, const Snapshot& snapshot,
                      const std::map<SettingId, Outcome>& outcomes) {
  Duration patience{};
  for (const auto& [id, holding] : journal.held) {
    const auto tried = outcomes.find(id);
    if (tried != outcomes.end() && tried->second.status == Outcome::Status::Failed) continue;
    patience = std::max(patience, may_stay_away(id, snapshot) ? quick_reconnect : longest_restore);
  }
  return patience;
}

}  // namespace

Restoration restore_all(const DirectoryRoot& root, Writer& writer, const Disturbances& disturbances) {
  const Time start = Time::clock::now();
  Restoration done;
  std::map<SettingId, Outcome> latest;
  for (int round = 1; !writer.journal().held.empty(); ++round) {
    const Snapshot snapshot = read_machine(root, writer);
    for (const Outcome& outcome : writer.finished()) {
      if (latest.contains(outcome.change.setting)) latest.at(outcome.change.setting) = outcome;
    }
    Reconciliation reconciled = reconcile(writer.journal(), snapshot, round == 1 ? disturbances : Disturbances{});
    done.yielded.insert(done.yielded.end(), reconciled.newly_yielded.begin(), reconciled.newly_yielded.end());
    if (const auto stored = writer.adopt(std::move(reconciled.journal)); !stored) done.error = stored.error();
    for (const Outcome& outcome : writer.restore(snapshot)) latest.insert_or_assign(outcome.change.setting, outcome);
    const bool lost_a_race =
        round < 3 &&
        std::ranges::any_of(latest, [](const auto& entry) { return entry.second.status == Outcome::Status::Stale; });
    const Duration patience = patience_for(writer.journal(), snapshot, latest);
    const bool waits = root.is_live() && Time::clock::now() < start + patience;
    if (patience == Duration::zero() || (!waits && !lost_a_race)) break;
    std::this_thread::sleep_for(pause_between_restores);
  }
  for (auto& [setting, outcome] : latest) done.outcomes.push_back(std::move(outcome));

  if (const auto& left = writer.journal().held; !left.empty()) {
    const std::string others = left.size() > 1 ? fmt::format(" and {} more", left.size() - 1) : "";
    done.error = {.cause = fmt::format("the {}{} cannot be restored just now: run `nvmebalance restore` later",
                                       label_of(left.begin()->first), others)};
  } else if (const auto kept = promise_restore(root, false); !kept) {
    done.error = kept.error();
  }
  return done;
}

std::string describe_yield(const SettingId& setting) {
  return fmt::format("somebody else changed the {}, so it is left to them", label_of(setting));
}

Result<void> promise_restore(const DirectoryRoot& root, bool promised) {
  if (promised) return root.open_file(promise_file, O_WRONLY | O_CREAT, 0644).map([](const FileDescriptor&) {});
  const auto path = root.host_path(promise_file);
  if (!path) return failure(path);
  if (::unlink(path->c_str()) != 0 && errno != ENOENT) return system_failure(promise_file, errno);
  return {};
}

bool is_restore_promised(const Root& root) { return root.exists(promise_file); }

}  // namespace nvmebalance
