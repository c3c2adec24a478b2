#include <fmt/format.h>

#include <random>
#include <regex>

#include "policy/helpers.hpp"
#include "policy/limits.hpp"

namespace nvmebalance {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

template <typename Text>
std::string encoded(const Text& text, bool big_endian) {
  constexpr std::size_t width = sizeof text.front();
  std::string bytes;
  for (const auto unit : text) {
    for (std::size_t i = 0; i < width; ++i) bytes += static_cast<char>(unit >> 8 * (big_endian ? width - 1 - i : i));
  }
  return bytes;
}

std::string frozen_text() { return source_file("tests/policy/version-1.yaml"); }

TEST(Policy, VersionOneReadsAsItAlwaysHas) {
  const Policy expected{
      .mode = Mode::Observe,
      .strategy = Strategy::Spread,
      .interval = Duration{1500},
      .exclude_cpus = cpus("0-1"),
      .observer = ObserverChoice::Counters,
      .network = NetworkUse::Off,
      .guard = false,
      .restore_on_exit = false,
      .takeover = true,
      .irreversible = true,
      .metrics = {.listen = {{"127.0.0.1", 9887}}, .textfile = "/var/lib/prometheus/node-exporter/nvmebalance.prom"},
      .rules = {{.match = {.transport = "tcp", .nqn = "nqn.2020-01.example:db*"}, .cpus = cpus("64-71")},
                {.match = {.name = "nvme?", .address = "0000:3b:00.0", .serial = "s1*", .model = "example nvme ssd"},
                 .node = NodeId{1},
                 .strategy = Strategy::Device}}};
  EXPECT_EQ(parsed(frozen_text()), expected);
}

TEST(Policy, NothingAndTheShippedFileAreTheDefaults) {
  for (const char* text : {"", "\n", "# a comment", "---\n", "{}", "---\nversion: 1\n...\n"}) {
    EXPECT_EQ(parsed(text), Policy{}) << text;
  }
  EXPECT_EQ(parsed(source_file("config/policy.yaml")), Policy{});
}

TEST(Policy, TheShippedExamplesWorkOnceUncommented) {
  const Policy policy =
      parsed(std::regex_replace(source_file("config/policy.yaml"), std::regex{"\n#([a-z]|  )"}, "\n$1"));
  ASSERT_EQ(policy.rules.size(), 3);
  EXPECT_EQ(policy.rules[0].match.path, "/srv/db");
  EXPECT_TRUE(policy.metrics.listen);
}

TEST(Policy, ReadsBackWhatItWrites) {
  const std::string awkward = R"(
metrics: {listen: "[::1]:80", textfile: "/a #b/\"c\": é"}
rules: [{}, {match: {serial: "null", model: '*\[x'}}])";
  for (const Policy& policy : {Policy{}, parsed(frozen_text()), parsed(awkward)}) {
    EXPECT_EQ(parsed(to_yaml(policy)), policy);
  }
}

TEST(Policy, EncodingAndLineEndsDoNotMatter) {
  const std::string clean = frozen_text();
  const std::string crlf = std::regex_replace(clean, std::regex{"\n"}, "\r\n");
  const std::u16string utf16(crlf.begin(), crlf.end());
  const std::u32string utf32(crlf.begin(), crlf.end());
  std::vector<std::string> saved{"\xef\xbb\xbf" + clean, crlf, std::regex_replace(clean, std::regex{"\n"}, "\r"),
                                 std::regex_replace(clean, std::regex{"\n"}, " \t\n\t\n\t# it's \"caf\xe9\n")};
  for (const bool big_endian : {false, true}) {
    saved.insert(saved.end(), {encoded(utf16, big_endian), encoded(u"\ufeff" + utf16, big_endian),
                               encoded(utf32, big_endian), encoded(U"\ufeff" + utf32, big_endian)});
  }
  for (const std::string& text : saved) EXPECT_EQ(parsed(text), parsed(clean));
}

TEST(Policy, Utf16KeepsCharactersBeyondAscii) {
  const std::u16string text = u"metrics: {textfile: /é€😀}";
  EXPECT_EQ(parsed(encoded(text, false)).metrics.textfile, "/é€😀");
  EXPECT_THAT(refusal(encoded(text, false) + 'x'), HasSubstr("damaged UTF-16"));
  EXPECT_THAT(refusal(encoded(text.substr(0, text.size() - 2) + u"}", false)), HasSubstr("damaged UTF-16"));
}

TEST(Policy, AFaultInUtf16IsNamedToo) {
  const std::pair<std::u16string, const char*> cases[] = {
      {u"rules:\r\n- match:\r\n    nqn: \"db*\r\n  node: 1\r\n", "p.yaml:3: a quote is not closed"},
      {u"rules:\r\n- match: {nqn: “db*”}\r\n", "p.yaml:2: a typographic quote"},
      {u"mode: observe\n---\nmode: enforce\n", "p.yaml:2: a second document"},
      {u"# 上\nmode: obsreve\n", "p.yaml:2: mode: unknown value"},
      {u"# a comment\rmode: observe\r", "p.yaml:1: the lines end in CR"},
      {std::u16string(64, 0), "p.yaml:1: "},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(encoded(text, false)), StartsWith(message));
}

TEST(Policy, OtherSpellingsMeanTheSame) {
  const std::pair<const char*, const char*> cases[] = {
      {"mode: OBSERVE", "mode: observe"},
      {"mode:\t'Observe'", "mode: observe"},
      {"mode:\u00a0observe", "mode: observe"},
      {"interval: 0.5 S", "interval: 500ms"},
      {"takeover: Yes", "takeover: true"},
      {"guard: OFF", "guard: false"},
      {"observer: false", "observer: off"},
      {"exclude_cpus: 0, 1, 2", "exclude_cpus: 0-2"},
      {"exclude_cpus: [0, 1, 2]", "exclude_cpus: 0-2"},
      {"exclude_cpus:\n- 0\n- 1-2", "exclude_cpus: 0-2"},
      {"exclude_cpus: 010", "exclude_cpus: 10"},
      {"rules: [node: 010]", "rules: [node: 10]"},
      {"metrics: {listen: LocalHost:1}", "metrics: {listen: '127.0.0.1:1'}"},
      {"rules: [match: {transport: PCIe, address: '0000:3B:*'}]",
       "rules: [match: {transport: pcie, address: '0000:3b:*'}]"},
      {"rules: [cpus: &a '4-7', cpus: *a]", "rules: [cpus: 4-7, cpus: 4-7]"},
      {"rules:\n- match:\n    model: it's # \"", "rules: [match: {model: 'it''s'}]"},
  };
  for (const auto& [other, usual] : cases) {
    EXPECT_EQ(parsed(other), parsed(usual)) << other;
    EXPECT_NE(parsed(other), Policy{}) << other;
  }
}

TEST(Policy, AnEmptySetIsNeverCpuZero) {
  for (const char* text : {"exclude_cpus: ''", "exclude_cpus: []", "exclude_cpus: None"}) {
    EXPECT_EQ(parse_policy(text, "p.yaml", {.exclude_cpus = cpus("3")}).value().exclude_cpus, CpuSet{}) << text;
  }
  for (const char* text : {"exclude_cpus:", "exclude_cpus: ['']", "rules: [cpus: '']", "rules: [node: '']"}) {
    EXPECT_THAT(refusal(text), HasSubstr("is empty")) << text;
  }
}

TEST(Policy, AFaultNamesItsFileLineAndCause) {
  const struct {
    std::string text;
    int line;
    const char* cause;
  } cases[] = {
      {"mode: enforce\nstratgy: device", 2, "unknown key 'stratgy'; did you mean 'strategy'?"},
      {"Mode: observe", 1, "did you mean 'mode'?"},
      {"exclude: 1", 1, "did you mean 'exclude_cpus'?"},
      {"rules:\n  - match:\n      serail: x", 3, "did you mean 'serial'?"},
      {"metrics:\n  frequency: 1", 2, "use one of: listen, textfile"},
      {"rules:\n  - {cpus: 1, 2}", 2, "in quotes or in [ ]"},
      {"rules:\n  - &a {node: 1}\n  - <<: *a", 3, "merge keys"},
      {"\r\n\r\nmode: obsreve\r\n", 3, "mode: unknown value 'obsreve'; did you mean 'observe'?"},
      {"takeover: ture", 1, "did you mean 'true'?"},
      {"takeover: 1", 1, "use one of: true, false"},
      {"rules: [match: {transport: pci}]", 1, "did you mean 'pcie'?"},
      {"metrics:\n\tlisten: x", 2, "a tab"},
      {"mode: observe\n\nmode: enforce", 3, "duplicate key 'mode'; it is also on line 1"},
      {"rules: [{node: 1, node: 1}]", 1, "duplicate key 'node'"},
      {"interval: 5", 1, "has no unit"},
      {"interval: 0", 1, "shorter than 10ms"},
      {"mode: observe\n---\nmode: enforce", 2, "a second document"},
      {"mode:\n\n\nguard: true", 1, "mode: the value is empty"},
      {"mode: null", 1, "mode: the value is empty"},
      {"rules:\n  - match:\n    nqn: x", 2, "match: the value is empty"},
      {"rules:\n- match:\n    nqn: \"db*\n  node: 1\n", 3, "is not closed"},
      {"rules:\n- match: {nqn: “db*”}", 2, "typographic quote"},
      {"```yaml\nmode: observe\n```", 1, "Markdown"},
      {"rules:\n- match: {nqn: *db}", 2, "quote a value that starts with *"},
      {"rules: [match: {name: nvme?}]", 1, "quote a value that holds ?"},
      {"rules: &a [*a]", 1, "an alias inside"},
      {"exclude_cpus: [1, 2\n", 1, "'[' is not closed"},
      {"mode: observe\n  guard: true", 2, "check the indentation"},
      {"mode: !x observe", 1, "tag"},
      {"[a]: b", 1, "a key must be a word"},
      {"mode=observe", 1, "expected 'key: value' pairs"},
      {"rules: {node: 1}", 1, "expected a list of rules"},
      {"mode: [observe]", 1, "not a list"},
      {"mode: observe\n\x1b[0m", 2, "control character 0x1b"},
      {"rules: [match: {nqn: \"a\\0b\"}]", 1, "'a\\x00b' holds a control character"},
      {"exclude_cpus:\n- 1\n- 3-2", 3, "exclude_cpus: "},
      {"exclude_cpus: 16384", 1, "16383"},
      {"rules: [node: -1]", 1, "not a whole number"},
      {"rules: [node: 4096]", 1, "4095"},
      {"metrics: {listen: 9887}", 1, "an IP address and a port"},
      {"metrics: {listen: 'example.com:1'}", 1, "an IP address and a port"},
      {"metrics: {listen: '127.0.0.1:65536'}", 1, "from 1 to 65535"},
      {"metrics: {textfile: a.prom}", 1, "absolute path"},
      {"new_key: 1\nmode: new\nversion: 2", 3, "reads version 1, not 2; upgrade"},
  };
  for (const auto& [text, line, cause] : cases) {
    EXPECT_THAT(refusal(text), AllOf(StartsWith(fmt::format("p.yaml:{}: ", line)), HasSubstr(cause))) << text;
  }
  // yaml-cpp 0.7 would loop on this, and its newest releases refuse it themselves.
  EXPECT_THAT(refusal(","),
              AllOf(StartsWith("p.yaml:1: "), testing::ContainsRegex("',' is outside the document|flow indicator")));
}

TEST(Policy, InputPastTheLimitsIsRefused) {
  EXPECT_EQ(refusal(std::string(policy_limits::bytes, '#')), "accepted");
  EXPECT_THAT(refusal(std::string(policy_limits::bytes + 1, '#')), HasSubstr("larger than 256 KiB"));
  for (const char* opening : {"[", "{a: ", "- "}) {
    EXPECT_THAT(refusal(repeated(opening, 60'000)), HasSubstr("nested more than 16")) << opening;
  }
  const auto aliases = [](std::size_t count) { return "exclude_cpus: [&a 1" + repeated(", *a", count) + "]"; };
  EXPECT_EQ(refusal(aliases(policy_limits::aliases)), "accepted");
  EXPECT_THAT(refusal(aliases(policy_limits::aliases + 1)), HasSubstr("more than 1000 aliases"));

  std::string doubling = "- &a0 [x]\n";
  for (int i = 0; i < 12; ++i) doubling += fmt::format("- &a{} [{}]\n", i + 1, repeated(fmt::format("*a{},", i), 9));
  EXPECT_THAT(refusal(doubling), HasSubstr("expand to more than 256 KiB"));
}

TEST(Policy, DamagedTextIsReadOrRefusedInOnePrintableLine) {
  constexpr std::string_view letters{"\0\t\n \"'#&*!,-:?[]{}|>%\\\xff", 23};
  const std::string clean = frozen_text();
  std::mt19937 random{1};
  for (int round = 0; round < 1000; ++round) {
    std::string text = clean;
    for (int i = 0; i <= round % 3; ++i) text[random() % text.size()] = letters[random() % letters.size()];
    if (const auto policy = parse_policy(text, "p.yaml")) {
      EXPECT_EQ(parsed(to_yaml(*policy)), *policy) << text;
    } else {
      EXPECT_THAT(policy.error().message(), testing::MatchesRegex("p.yaml:[0-9]+: [ -~]+")) << text;
    }
  }
}

}  // namespace
}  // namespace nvmebalance
