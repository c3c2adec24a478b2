#include <fmt/format.h>

#include "base/text.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "discover/read.hpp"
#include "inputs.hpp"
#include "policy/warnings.hpp"
#include "report/phrases.hpp"

namespace nvmebalance {
namespace {

// A comment for each rule's path, with the controllers behind it. A path that is mistyped, or not mounted yet, is valid
// and may lead to another drive than was meant.
std::string explain_paths(const Policy& policy, const Root& root, const Snapshot& snapshot) {
  std::string comments;
  for (const Rule& rule : policy.rules) {
    if (!rule.match.path) continue;
    const std::string& path = *rule.match.path;
    std::vector<std::string> names;
    for (const Controller& controller : snapshot.controllers) {
      if (Rule::Match{.path = path}.fits(controller, snapshot.volumes)) names.push_back(controller.name);
    }
    const std::string real = path.starts_with("/dev/") ? path : root.resolve(path).value_or(path);
    if (real != path) {
      console::note(fmt::format("warning: the path {} leads through a link, which rules do not follow; write {}",
                                quote(path), quote(real)));
    }
    if (!names.empty())
      comments += fmt::format("# {} is on {}\n", printable(path), report::name_list(names, Rows::All));
  }
  return comments;
}

}  // namespace

ExitStatus check_config_command(const Options& options) {
  const auto source = open_source(options.root);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  if (options.quiet) return ExitStatus::Done;

  std::string text = loaded->files.empty() ? "# There is no policy file, so the defaults apply.\n" : "";
  for (const std::string& file : loaded->files) text += "# " + printable(file) + ": valid\n";
  const Policy& policy = loaded->policy;
  if (!policy.rules.empty() || !policy.exclude_cpus.empty()) {
    const Snapshot snapshot = read_snapshot(*source->root);
    text += explain_paths(policy, *source->root, snapshot);
    console::warn(policy_warnings(policy, snapshot));
  }
  return console::print(text + to_yaml(policy));
}

}  // namespace nvmebalance
