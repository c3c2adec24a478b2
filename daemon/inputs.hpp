#pragma once

#include <optional>
#include <string>

#include "capture/source.hpp"
#include "model/snapshot.hpp"
#include "options.hpp"
#include "plan/plan.hpp"
#include "policy/load.hpp"

namespace nvmebalance {

// The machine that --root or --host names, or else this one.
[[nodiscard]] Result<Source> open_chosen_source(const Options& options);
// The same, for the commands that cannot work on an archive.
[[nodiscard]] Result<Source> open_directory_source(const Options& options);

// The file that --config names, or else the root's own policy.
[[nodiscard]] Result<LoadedPolicy> load_policy(const std::optional<std::string>& config, const Root& root);

// Who submits, for a one-shot command: watched, recorded or supposed. Only a bad --submitters fails.
[[nodiscard]] Result<Activity> find_activity(const Options& options, const Source& source, const Snapshot& snapshot,
                                             ObserverChoice choice);

// The plan of a command that runs no engine, with the advice on our kernel module. `journal` is as it was read.
[[nodiscard]] Plan plan_to_show(const Snapshot& snapshot, const Activity& activity, const Policy& policy,
                                const JournalState& journal);

}  // namespace nvmebalance
