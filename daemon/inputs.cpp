#include "inputs.hpp"

#include <algorithm>
#include <thread>

#include "history/reconcile.hpp"
#include "observe/observer.hpp"
#include "plan/module_gain.hpp"

namespace nvmebalance {
namespace {

constexpr Duration default_watch = std::chrono::seconds{2};

Activity watch_for(Duration length, const Root& root, const Snapshot& snapshot, ObserverChoice choice) {
  if (length == Duration::zero()) return {};
  const auto observer = make_observer(root, choice);
  if (!observer) return {.limitation = observer.error().message()};
  (*observer)->watch(snapshot, Time::clock::now(), Attention::All);
  if ((*observer)->source() != ActivitySource::None) std::this_thread::sleep_for(length);
  return (*observer)->sample(Time::clock::now());
}

Activity seen_activity(const Options& options, const Source& source, const Snapshot& snapshot, ObserverChoice choice) {
  if (source.root->is_live()) return watch_for(options.observe.value_or(default_watch), *source.root, snapshot, choice);
  // An archive never changes, so there is nothing to watch in one.
  if (options.observe && source.directory != nullptr)
    return watch_for(*options.observe, *source.root, snapshot, choice);
  return source.recorded.value_or(Activity{});
}

}  // namespace

Result<Source> open_chosen_source(const Options& options) {
  return options.host ? open_host_source(*options.host) : open_source(options.root);
}

Result<Source> open_directory_source(const Options& options) {
  auto source = open_chosen_source(options);
  if (source && source->directory == nullptr) {
    return failure(options.root.value_or(""), "this command needs a directory, not an archive: unpack it first");
  }
  return source;
}

Result<LoadedPolicy> load_policy(const std::optional<std::string>& config, const Root& root) {
  return config ? load_policy_file(*config) : load_default_policy(root);
}

Result<Activity> find_activity(const Options& options, const Source& source, const Snapshot& snapshot,
                               ObserverChoice choice) {
  auto supposed = suppose_submitters({}, snapshot, options.submitters);
  if (!supposed) return supposed;
  const bool all_known = std::ranges::all_of(snapshot.controllers, [&](const Controller& controller) {
    return !controller.is_live() || supposed->controllers.contains(controller.name);
  });
  if (all_known && source.root->is_live()) return supposed;
  return suppose_submitters(seen_activity(options, source, snapshot, choice), snapshot, options.submitters);
}

Plan plan_to_show(const Snapshot& snapshot, const Activity& activity, const Policy& policy,
                  const JournalState& journal) {
  const History history{.journal = reconcile(journal, snapshot).journal};
  return with_module_advice(make_plan(snapshot, activity, policy, history), snapshot, activity, policy, history);
}

}  // namespace nvmebalance
