#include "base/text.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "inputs.hpp"

namespace nvmebalance {

ExitStatus check_config_command(const Options& options) {
  const auto source = open_source(options.root);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  if (options.quiet) return ExitStatus::Done;

  std::string text = loaded->files.empty() ? "# There is no policy file, so the defaults apply.\n" : "";
  for (const std::string& file : loaded->files) text += "# " + printable(file) + ": valid\n";
  return console::print(text + to_yaml(loaded->policy));
}

}  // namespace nvmebalance
