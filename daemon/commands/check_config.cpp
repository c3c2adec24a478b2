#include <fmt/core.h>

#include "base/text.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "discover/read.hpp"
#include "inputs.hpp"
#include "report/phrases.hpp"

namespace nvmebalance {
namespace {

// A comment for each rule's path, with the controllers behind it. A path that is mistyped, or not mounted yet, is valid
// and may lead to another drive than was meant.
std::string explain_paths(const Policy& policy, const Root& root) {
  std::optional<Snapshot> snapshot;
  std::string comments;
  for (const Rule& rule : policy.rules) {
    if (!rule.match.path) continue;
    if (!snapshot) snapshot = read_snapshot(root);
    const std::string& path = *rule.match.path;
    std::vector<std::string> names;
    for (const Controller& controller : snapshot->controllers) {
      if (Rule::Match{.path = path}.fits(controller, snapshot->volumes)) names.push_back(controller.name);
    }
    const std::string real = path.starts_with("/dev/") ? path : root.resolve(path).value_or(path);
    if (real != path) {
      console::note(fmt::format("warning: the path {} leads through a link, which rules do not follow; write {}",
                                quote(path), quote(real)));
    }
    if (names.empty()) {
      console::note(fmt::format("warning: no NVMe controller is behind the path {} now", quote(path)));
    } else {
      comments += fmt::format("# {} is on {}\n", printable(path), report::name_list(names, Rows::All));
    }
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
  return console::print(text + explain_paths(loaded->policy, *source->root) + to_yaml(loaded->policy));
}

}  // namespace nvmebalance
