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
  const char* example;  // what it is for, and then the command line
  const char* operand = nullptr;
};

constexpr auto commands = std::to_array<CommandSyntax>({
    {Command::Plan, "plan", "Print what would change, and why; writes nothing and needs no root",
     "--root --host --config --observe --submitters --json --format --all --check --fail-on --dry-run",
     "judge ten seconds of the present load\n  nvmebalance plan --observe 10s"},
    {Command::Apply, "apply", "Make the changes that plan shows, once",
     "--root --host --config --observe --submitters --json --all --dry-run",
     "prepare for a load that will run on CPUs 4-7\n  nvmebalance apply --submitters 4-7"},
    {Command::Daemon, "daemon", "Keep following the load; the service runs this",
     "--root --host --config --dry-run --reload-on-change",
     "log what it would do, and change nothing\n  nvmebalance daemon --dry-run"},
    {Command::Restore, "restore", "Undo what apply or the daemon changed", "--root --host --after-crash",
     "put every original value back\n  nvmebalance restore"},
    {Command::Remedy, "remedy", "Carry out advice, one checked step at a time; may reset NVMe-TCP controllers",
     "--root --host --config --observe --submitters --yes --allow-single-path --persist --undo",
     "show the steps and ask, then keep the result across reboots\n  nvmebalance remedy --persist", "ADVICE-ID"},
    {Command::Status, "status", "Ask the daemon what it sees, what it did and why",
     "--root --host --json --all --watch --quiet",
     "keep it on the screen until you press q\n  nvmebalance status --watch"},
    {Command::Trial, "trial", "Measure our placement against the original, under the present load",
     "--root --host --config --observe --submitters --duration --unit --json",
     "with the service stopped and your load running\n  nvmebalance trial --duration 5min"},
    {Command::CheckConfig, "check-config", "Check the policy, or FILE", "--root --config --quiet",
     "check the installed policy, and print it with its defaults\n  nvmebalance check-config", "FILE"},
    {Command::Locate, "locate", "Name the drives, nodes and CPUs behind a file, mount or block device",
     "--root --config --json", "find the drives of a database\n  nvmebalance locate /srv/db", "PATH"},
    {Command::Run, "run", "Start a program beside its drives: run --near PATH -- COMMAND", "--root --config --near",
     "see which CPUs a program would get\n  nvmebalance run --near /srv/db -- numactl --show"},
    {Command::Probe, "probe", "Measure a drive's node, or ask a target's queue cap", "--json",
     "probe the first controller\n  nvmebalance probe nvme0", "DEVICE"},
    {Command::Capture, "capture", "Save this machine for --root, with identifiers removed", "--root --observe --output",
     "save it for plan --root host.tar.gz\n  nvmebalance capture -o host.tar.gz"},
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
    {"--observe", "DURATION", "Watch who submits I/O this long first; 2s on a live host"},
    {"--submitters", "[nvme0=]CPULIST", "Suppose that the load runs on these CPUs; repeatable"},
    {"--json", nullptr, "Print one JSON document"},
    {"--format", "table|json|script", "How to print the plan"},
    {"--all", nullptr, "Show every row and every alternative, with none folded"},
    {"--check", nullptr, "Exit 3 if there is anything to change"},
    {"--fail-on", "VERDICT[,...]", "Exit 3 if the host's verdict is one of these"},
    {"--dry-run", nullptr, "Only report, and write nothing"},
    {"--after-crash", nullptr, "Restore only if a daemon ended before it could"},
    {"--yes", nullptr, "Take the steps without asking"},
    {"--allow-single-path", nullptr, "Reset even a disk's last path, at the risk of losing the disk"},
    {"--persist", nullptr, "Also write the files that keep it after a reboot"},
    {"--undo", nullptr, "Reverse all that remedy has done"},
    {"--quiet", nullptr, "Print only faults"},
    {"--watch", nullptr, "Keep the status up to date"},
    {"--duration", "DURATION", "How long the trial runs; 2min by default"},
    {"--unit", "UNIT", "Measure this service on its drives' node against where it is"},
    {"--reload-on-change", nullptr, "Reload whenever the policy changes"},
    {"--near", "PATH", "The file, mount or block device to be near"},
    {"--output", "FILE", "The archive to write", "-o,"},
});

constexpr auto rival_options = std::to_array<std::pair<std::string_view, std::string_view>>({{"--host", "--root"},
                                                                                             {"--format", "--json"},
                                                                                             {"--watch", "--json"},
                                                                                             {"--watch", "--all"},
                                                                                             {"--quiet", "--json"},
                                                                                             {"--quiet", "--watch"},
                                                                                             {"--undo", "--persist"}});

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
    subcommand->footer(std::string{"Example: "} + command.example);
    if (command.operand != nullptr) {
      CLI::Option* operand = subcommand->add_option(command.operand);
      if (command.command == Command::Remedy) {
        operand->expected(-1)->take_all()->description("The advice to carry out; by default all that it can");
      }
    }
    for (const OptionSyntax& option : known_options) {
      if (takes(command, option.name)) declare(*subcommand, option);
    }
  }
  for (const OptionSyntax& option : known_options) declare(app, option);
  app.footer(
      "Start with nvmebalance plan. Each command takes only some of the options: see nvmebalance COMMAND --help.\n"
      "Exit status: 0 done, 1 failed, 2 bad usage, policy or --root, 3 found by --check or --fail-on.");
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
  if (command.command == Command::Remedy) {
    if (options.undo && !operands.empty()) return failure("--undo", "reverses everything, and takes no ADVICE-ID");
    options.advice_ids = std::move(operands);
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
                  .yes = parsed.has("--yes"),
                  .allow_single_path = parsed.has("--allow-single-path"),
                  .persist = parsed.has("--persist"),
                  .undo = parsed.has("--undo"),
                  .path = parsed.one("--near").value_or(""),
                  .output = parsed.one("--output").value_or("")};
  if (options.command == Command::Apply && options.dry_run) options.command = Command::Plan;
  if (options.command == Command::Capture && options.output.empty()) return failure("capture", "needs -o FILE");
  if (const auto taken = take_values(parsed, options); !taken) return failure(taken);
  if (command.operand != nullptr) {
    const std::vector<std::string> named = parsed.all(command.operand);
    operands.insert(operands.begin(), named.begin(), named.end());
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
