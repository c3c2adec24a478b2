#include "arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

struct CommandSyntax {
  Command command;
  const char* name;
  const char* summary;
  std::string_view options;
  const char* operand = nullptr;
};

constexpr auto commands = std::to_array<CommandSyntax>({
    {Command::Plan, "plan", "Print what would change, and why; writes nothing and needs no root",
     "--root --host --config --observe --submitters --json --format --all --check --fail-on --dry-run"},
    {Command::Apply, "apply", "Plan once and write",
     "--root --host --config --observe --submitters --json --all --dry-run"},
    {Command::Daemon, "daemon", "Keep planning and writing", "--root --host --config --dry-run --reload-on-change"},
    {Command::Restore, "restore", "Undo everything in the journal", "--root --host --after-crash"},
    {Command::Status, "status", "Ask the daemon what it sees, what it did and why",
     "--root --host --json --watch --quiet"},
    {Command::Trial, "trial", "Measure our placement against the original, under the present load",
     "--root --host --config --observe --submitters --duration --unit --json"},
    {Command::CheckConfig, "check-config", "Check the policy, or FILE", "--root --config --quiet", "FILE"},
    {Command::Locate, "locate", "Name the drives, nodes and CPUs behind a file, mount or block device",
     "--root --config --json", "PATH"},
    {Command::Run, "run", "Start a program beside its drives: run --near PATH -- COMMAND", "--root --config --near"},
    {Command::Probe, "probe", "Measure a drive's node, or ask a target's queue cap", "--json", "DEVICE"},
    {Command::Capture, "capture", "Save this machine for --root, with identifiers removed",
     "--root --observe --output"},
});

struct OptionSyntax {
  std::string_view name;
  const char* value;  // null for a flag
  const char* summary;
  std::string_view alias{};
};

constexpr auto known_options = std::to_array<OptionSyntax>({
    {"--root", "DIR|ARCHIVE", "Work on this copy of a machine, and touch nothing outside it"},
    {"--host", "DIR", "In a container: the host's /proc, /sys and /run are below this"},
    {"--config", "FILE", "The policy, in place of /etc/nvmebalance"},
    {"--observe", "DURATION", "Watch submitters this long first; 2s on a live host"},
    {"--submitters", "[nvme0=]CPULIST", "Suppose that the load runs here; repeatable"},
    {"--json", nullptr, "Print one JSON document"},
    {"--format", "table|json|script", "With plan: how to print it"},
    {"--all", nullptr, "Unfold like rows"},
    {"--check", nullptr, "With plan: exit 3 if there is anything to change"},
    {"--fail-on", "VERDICT[,...]", "With plan: exit 3 if the host's verdict is one of these"},
    {"--dry-run", nullptr, "Only report; without a command, the same as plan"},
    {"--after-crash", nullptr, "With restore: only if a daemon ended before it could restore"},
    {"--quiet", nullptr, "With check-config or status: print only faults"},
    {"--watch", nullptr, "With status: keep it up to date"},
    {"--duration", "DURATION", "With trial: how long it runs; 2min by default"},
    {"--unit", "UNIT", "With trial: measure this service on its drives' node instead"},
    {"--reload-on-change", nullptr, "With daemon: reload whenever the policy changes"},
    {"--near", "PATH", "With run: the file, mount or block device to be near"},
    {"--output", "FILE", "With capture: the archive to write", "-o,"},
});

constexpr auto rival_options = std::to_array<std::pair<std::string_view, std::string_view>>({{"--host", "--root"},
                                                                                             {"--format", "--json"},
                                                                                             {"--watch", "--json"},
                                                                                             {"--quiet", "--json"},
                                                                                             {"--quiet", "--watch"}});

bool takes(const CommandSyntax& command, std::string_view option) {
  return std::ranges::count(split(command.options), option) > 0;
}

void declare(CLI::App& app, const OptionSyntax& option) {
  const std::string names = std::string{option.alias}.append(option.name);
  if (option.value == nullptr) {
    app.add_flag(names)->description(option.summary)->disable_flag_override();
  } else {
    app.add_option(names)->description(option.summary)->type_name(option.value)->take_all();
  }
}

// An option may come before its command or after it, so it is declared in both places.
void declare_all(CLI::App& app) {
  app.get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", "nvmebalance " NVMEBALANCE_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  for (const CommandSyntax& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary)->group("Commands")->fallthrough();
    if (command.operand != nullptr) subcommand->add_option(command.operand);
    for (const OptionSyntax& option : known_options) {
      if (takes(command, option.name)) declare(*subcommand, option);
    }
  }
  for (const OptionSyntax& option : known_options) declare(app, option);
  app.footer("Exit status: 0 done, 1 failed, 2 bad usage, policy or --root, 3 found by --check or --fail-on.");
}

class Parsed {
 public:
  Parsed(const CLI::App& app, const CommandSyntax& command) : places_{&app, app.get_subcommand(command.name)} {}

  [[nodiscard]] std::vector<std::string> all(std::string_view option) const {
    std::vector<std::string> values;
    for (const CLI::App* place : places_) {
      const CLI::Option* found = place->get_option_no_throw(std::string{option});
      if (found != nullptr) values.insert(values.end(), found->results().begin(), found->results().end());
    }
    return values;
  }
  [[nodiscard]] bool has(std::string_view option) const { return !all(option).empty(); }
  [[nodiscard]] std::optional<std::string> one(std::string_view option) const {
    return has(option) ? std::optional{all(option).front()} : std::nullopt;
  }

 private:
  std::array<const CLI::App*, 2> places_;
};

Result<void> check_options(const Parsed& parsed, const CommandSyntax& command) {
  for (const OptionSyntax& option : known_options) {
    const std::vector<std::string> values = parsed.all(option.name);
    if (values.empty()) continue;
    if (!takes(command, option.name)) return failure(option.name, std::string{"not an option of "} + command.name);
    if (option.value == nullptr) continue;
    if (std::ranges::count(values, "") > 0) return failure(option.name, "the value is empty");
    if (values.size() > 1 && option.name != "--submitters") return failure(option.name, "given more than once");
  }
  for (const auto& [one, other] : rival_options) {
    if (parsed.has(one) && parsed.has(other)) return failure(one, std::string{"cannot go with "}.append(other));
  }
  return {};
}

Result<void> take_values(const Parsed& parsed, Options& options) {
  for (const auto& [name, value] : {std::pair{"--observe", &options.observe}, {"--duration", &options.duration}}) {
    if (!parsed.has(name)) continue;
    const auto duration = parse_duration(*parsed.one(name));
    if (!duration) return failure(name, duration.error().message());
    *value = *duration;
  }

  options.unit = parsed.one("--unit");
  const std::string format = lower_case(parsed.one("--format").value_or(parsed.has("--json") ? "json" : "table"));
  if (format == "json") {
    options.format = Format::Json;
  } else if (format == "script") {
    options.format = Format::Script;
  } else if (format != "table") {
    return failure("--format", quote(format) + " is none of table, json and script");
  }
  return {};
}

Result<void> take_operands(const CommandSyntax& command, std::vector<std::string> operands, Options& options) {
  if (command.command == Command::Run) {
    if (options.path.empty() || operands.empty()) return failure("run", "needs --near PATH -- COMMAND");
    options.program = std::move(operands);
    return {};
  }
  if (operands.size() > (command.operand == nullptr ? 0U : 1U)) {
    return failure(command.name, "does not expect " + quote(operands.back()));
  }
  if (command.operand == nullptr || (operands.empty() && command.command == Command::CheckConfig)) return {};
  if (operands.empty() || operands.front().empty()) {
    return failure(command.name, std::string{"needs a "} + command.operand);
  }
  if (command.command != Command::CheckConfig) {
    options.path = operands.front();
  } else if (std::exchange(options.config, operands.front())) {
    return failure(command.name, "takes FILE or --config, not both");
  }
  return {};
}

Result<Options> to_options(const Parsed& parsed, const CommandSyntax& command, std::vector<std::string> operands) {
  if (const auto checked = check_options(parsed, command); !checked) return failure(checked);
  Options options{.command = command.command,
                  .root = parsed.one("--root"),
                  .host = parsed.one("--host"),
                  .config = parsed.one("--config"),
                  .submitters = parsed.all("--submitters"),
                  .dry_run = parsed.has("--dry-run"),
                  .check = parsed.has("--check"),
                  .fail_on = parsed.one("--fail-on"),
                  .all = parsed.has("--all"),
                  .after_crash = parsed.has("--after-crash"),
                  .quiet = parsed.has("--quiet"),
                  .watch = parsed.has("--watch"),
                  .reload_on_change = parsed.has("--reload-on-change"),
                  .path = parsed.one("--near").value_or(""),
                  .output = parsed.one("--output").value_or("")};
  if (options.command == Command::Apply && options.dry_run) options.command = Command::Plan;
  if (options.command == Command::Capture && options.output.empty()) return failure("capture", "needs -o FILE");
  if (const auto taken = take_values(parsed, options); !taken) return failure(taken);
  if (command.operand != nullptr && parsed.has(command.operand)) {
    operands.insert(operands.begin(), *parsed.one(command.operand));
  }
  if (const auto taken = take_operands(command, std::move(operands), options); !taken) return failure(taken);
  return options;
}

}  // namespace

Result<Request> parse_arguments(std::vector<std::string> words) {
  // CLI11 would take a word such as "[a,b]" apart, so it never sees what follows "--".
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string> operands{dashes == words.end() ? dashes : dashes + 1, words.end()};
  words.erase(dashes, words.end());
  std::ranges::reverse(words);

  CLI::App app{"Keeps NVMe interrupts and workers beside the CPUs that submit I/O.", "nvmebalance"};
  declare_all(app);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return Answer{app.help()};
  } catch (const CLI::CallForVersion&) {
    return Answer{app.version() + '\n'};
  } catch (const CLI::ParseError& error) {
    return failure("", error.what());
  }

  const auto* command = std::ranges::find_if(commands, [&](const auto& each) { return app.got_subcommand(each.name); });
  if (command == commands.end()) {
    if (app.count("--dry-run") == 0) return Answer{app.help(), ExitStatus::BadUsage};
    command = std::ranges::find(commands, Command::Plan, &CommandSyntax::command);
  }
  return to_options(Parsed{app, *command}, *command, std::move(operands));
}

}  // namespace nvmebalance
