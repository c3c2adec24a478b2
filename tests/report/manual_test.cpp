// Keeps the man pages, the schema, the completions, --help and the parsers in step.

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "arguments.hpp"
#include "base/handle.hpp"
#include "base/text.hpp"
#include "capture/limits.hpp"
#include "policy/helpers.hpp"
#include "policy/limits.hpp"
#include "report/metrics.hpp"
#include "report/scene.hpp"
#include "report/status.hpp"
#include "report/trial.hpp"

namespace nvmebalance {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::IsSupersetOf;
using Words = std::set<std::string>;

// The first group of each match.
Words found(const std::string& text, const std::string& pattern) {
  const std::regex regex{pattern};
  Words words{std::sregex_token_iterator{text.begin(), text.end(), regex, 1}, {}};
  EXPECT_FALSE(words.empty()) << pattern;
  return words;
}

std::string between(const std::string& text, const std::string& start, const std::string& end) {
  const auto first = text.find(start);
  if (first == std::string::npos) return "missing: " + start;
  const std::string rest = text.substr(first + start.size());
  return rest.substr(0, rest.find(end));
}

std::string manual_section(const std::string& heading) {
  return between(source_file("man/nvmebalance.8.scd"), "# " + heading + "\n", "\n#");
}

// The bold words that start a line, or follow one such after a comma.
Words terms_of(const std::string& heading) {
  return found(manual_section(heading), R"((?:\n|, )\*([-a-z_]+)\*(?=\n|, \*|\{| _|[^\n]*\]))");
}

template <typename Enum>
Words names_of_all() {
  Words names;
  for (int value = 0; !name_of(static_cast<Enum>(value)).empty(); ++value)
    names.emplace(name_of(static_cast<Enum>(value)));
  return names;
}

std::string help_for(std::vector<std::string> words) {
  words.emplace_back("--help");
  return std::get<Answer>(parse_arguments(words).value()).text;
}

Words commands_in_help() { return found(between(help_for({}), "Commands:", "\n\n"), R"(\n  ([-a-z]+))"); }
Words options_in_help(const std::string& help) { return found(help, R"(\n +(?:-[a-z], *)?(--[-a-z]+))"); }

Words bash_offers(const std::string& line) {
  const std::string script = fmt::format(
      R"(source "$0"; COMP_WORDS=(nvmebalance {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _nvmebalance; echo "${{COMPREPLY[*]}}")",
      line);
  const std::string command =
      fmt::format("bash -c {} {}", shell_word(script), shell_word(NVMEBALANCE_SOURCE "/completion/nvmebalance.bash"));
  const Handle<FILE, pclose> bash{::popen(command.c_str(), "r")};
  std::string output(4096, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), bash.get()));
  return found(output, "([-a-z]+)");
}

TEST(Manual, CommandsAreTheSameEverywhere) {
  const Words commands = commands_in_help();
  const std::string zsh = source_file("completion/nvmebalance.zsh");
  EXPECT_EQ(found(manual_section("COMMANDS"), R"(\n\*([-a-z]+)\*)"), commands);
  EXPECT_EQ(bash_offers("--root plan ''"), commands);
  EXPECT_EQ(found(between(zsh, "summaries=(", "\n)"), R"(\n  .([-a-z]+):)"), commands);
}

TEST(Manual, EachCommandsOptionsAreTheSameEverywhere) {
  const std::string zsh = source_file("completion/nvmebalance.zsh");
  const std::string option = "(--[-a-z]+)";
  for (const std::string& command : commands_in_help()) {
    Words options = options_in_help(help_for({command}));
    EXPECT_EQ(bash_offers(command + " -"), options) << command;
    options.erase("--help");
    EXPECT_EQ(found(between(manual_section("COMMANDS"), "\n*" + command + "* ", "\n"), option), options) << command;
    EXPECT_EQ(found(between(zsh, "[" + command + "]=", "\n"), option), options) << command;
    EXPECT_THAT(found(between(zsh, "spec=(", "\n)"), "\n  " + option), IsSupersetOf(options));
  }
  EXPECT_EQ(found(manual_section("OPTIONS"), R"(\n(?:\*-[a-z]\*, )?\*)" + option), options_in_help(help_for({})));
}

TEST(Manual, ExplainsEveryWordOfAPlan) {
  EXPECT_EQ(terms_of("Verdicts"), names_of_all<Verdict>());
  EXPECT_EQ(terms_of("Parts of locality"), names_of_all<Part>());
  EXPECT_EQ(terms_of("Reasons"), names_of_all<Reason>());
  EXPECT_EQ(terms_of("Kinds of change"), names_of_all<SettingKind>());
  EXPECT_EQ(terms_of("Advice"), Words(all_advice_ids.begin(), all_advice_ids.end()));
}

TEST(Manual, NamesEveryJsonFieldAndMetric) {
  Scene scene = Scene::full();
  scene.outcomes = {{scene.plan.changes[0]}};
  Words documented = found(manual_section("JSON"), R"(\*([a-z_]+)\*)");
  documented.merge(terms_of("Parts of locality"));
  const SettingId& setting = scene.plan.changes[0].setting;
  scene.activity.controllers["nvme0"] = {.source = ActivitySource::Bpf, .processes = {{"fio", 1}}};
  scene.activity.controllers["nvme0"].units["fio.service"].submitted = {{CpuId{5}, 1}};
  scene.snapshot.volumes.all.push_back({.name = "md0"});
  scene.plan.overloaded.emplace_back();
  const std::string documents =
      to_json(scene.report()) +
      to_status_json(scene.report(), {{.yielded = {{setting, 0}}}, {{{}, {scene.plan.changes[0]}}}}, {true, true}) +
      to_json(TrialReport{.comparison = {.findings = {{}}}});
  EXPECT_THAT(documented, IsSupersetOf(found(documents, R"re("([a-z_]+)":)re")));
  EXPECT_EQ(terms_of("METRICS"), found(to_metrics(scene.report(), {}), "# TYPE ([a-z_]+)"));
}

TEST(Manual, StatesTheRealLimits) {
  using archive_limit::mebibyte;
  for (const std::string& statement : {
           fmt::format("{} KiB, {} levels of nesting and {} aliases", policy_limits::kibibytes, policy_limits::nesting,
                       policy_limits::aliases),
           fmt::format("{} files in _policy.d_, and {} KiB", policy_limits::drop_in_files,
                       policy_limits::total_kibibytes),
           fmt::format("{} MiB, before and after decompression; {} entries; {} MiB of content; paths of {} bytes",
                       archive_limit::tar_size / mebibyte, archive_limit::entries,
                       archive_limit::content_size / mebibyte, archive_limit::path_length),
           fmt::format("CPUs up to {}, and nodes up to {}", number(highest_cpu), number(highest_node)),
       }) {
    EXPECT_THAT(manual_section("LIMITS"), HasSubstr(statement));
  }
}

// Given a word that is like none of them, the parser lists those that it knows. JSON is YAML.
Words parser_offers(const json& policy) {
  return found(between(refusal(policy.dump()), "use one of:", "\n"), " ([a-z_]+)");
}

json policy_with(const json::json_pointer& place, const json& value) {
  json policy;
  policy[place] = value;
  return policy;
}

void check_choices(const json& schema, const json::json_pointer& place, const std::string& entry) {
  Words words;
  for (const json& choice : schema["enum"]) {
    if (choice.is_string()) words.insert(choice);
    parsed(policy_with(place, choice).dump());
  }
  EXPECT_EQ(parser_offers(policy_with(place, "qqqqqq")), words) << place;
  EXPECT_EQ(found(entry, "([a-z]+)"), words) << place;
}

// The page indents a key as deep as it is nested.
void check_keys(const json& schema, const json::json_pointer& place, const std::string& page,
                const std::string& indent) {
  if (schema.contains("items")) return check_keys(schema["items"], place / 0, page, indent);
  if (!schema.contains("properties")) return;
  Words keys;
  for (const auto& [key, property] : schema["properties"].items()) {
    keys.insert(key);
    const std::string entry = between(page, fmt::format("\n{}*{}*:", indent, key), "\n" + indent + "*");
    if (property.contains("enum")) check_choices(property, place / key, entry.substr(0, entry.find('\n')));
    if (property.contains("default")) {
      EXPECT_EQ(parsed(policy_with(place / key, property["default"]).dump()), Policy{}) << key;
    }
    check_keys(property, place / key, entry, indent + '\t');
  }
  EXPECT_EQ(schema["additionalProperties"], false) << place;
  EXPECT_EQ(parser_offers(policy_with(place / "qqqqqq", 1)), keys) << place;
  EXPECT_EQ(found(page, "\n" + indent + R"(\*([a-z_]+)\*:)"), keys) << place;
  EXPECT_THAT(found(source_file("config/policy.yaml"), "([a-z_]+)"), IsSupersetOf(keys));
}

TEST(Manual, PolicyKeysChoicesAndDefaultsAreTheSameEverywhere) {
  const std::string page = source_file("man/nvmebalance.yaml.5.scd");
  check_keys(json::parse(source_file("config/policy.schema.json")), json::json_pointer{},
             between(page, "# KEYS", "\n#"), "");
  EXPECT_EQ(parsed(between(page, "```\n", "```")).rules.size(), 2);
}

}  // namespace
}  // namespace nvmebalance
