#include <gmock/gmock.h>

#include "commands/fake_machine.hpp"
#include "commands/process.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

TEST(Usage, NoCommandPrintsHelpAndFails) {
  const Finished run = run_program({program});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("check-config"));
  EXPECT_EQ(run.out, "");
}

TEST(Usage, HelpAndVersionGoToStandardOutput) {
  const Finished help = run_program({program, "restore", "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, testing::AllOf(HasSubstr("--root"), testing::Not(HasSubstr("--json"))));
  const Finished version = run_program({program, "--version"});
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out, testing::MatchesRegex("nvmebalance [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Usage, MistakesNameTheirCauseAndWriteNothing) {
  const FakeDirectory root;
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"aply"}, "aply"},
      {{"apply", "--force"}, "--force"},
      {{"apply", "--check"}, "--check: not an option of apply"},
      {{"--json", "daemon"}, "--json: not an option of daemon"},
      {{"restore", "--dry-run"}, "--dry-run: not an option of restore"},
      {{"--dry-run", "restore"}, "--dry-run: not an option of restore"},
      {{"daemon", "--dry-run=false"}, "dry-run"},
      {{"apply", "--", "extra"}, "extra"},
      {{"apply", "--root", "/nonexistent"}, "--root: given more than once"},
      {{"apply", "--observe", "5"}, "no unit"},
      {{"apply", "--observe", ""}, "--observe: the value is empty"},
      {{"apply", "--config", ""}, "--config: the value is empty"},
      {{"apply", "--submitters", ""}, "--submitters: the value is empty"},
      {{"apply", "--submitters", "nvme0="}, "--submitters"},
      {{"apply", "--submitters", "nvme7=1"}, "nvme7"},
      {{"apply", "--config", "/nonexistent.yaml"}, "/nonexistent.yaml"},
      {{"check-config", "a.yaml", "--config", "b.yaml"}, "not both"},
      {{"locate"}, "needs a PATH"},
      {{"run", "--near", "/"}, "needs --near PATH -- COMMAND"},
      {{"capture"}, "needs -o FILE"},
  };
  for (const auto& [words, cause] : mistakes) {
    SCOPED_TRACE(testing::PrintToString(words));
    const Finished run = run_on(root, words);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(run.out, "");
  }
  EXPECT_TRUE(root.is_crossed());
}

TEST(Usage, AnEmptyOrMissingRootIsNeverTheLiveHost) {
  for (const char* root : {"", "/nonexistent"}) {
    EXPECT_EQ(run_program({program, "plan", "--observe", "0", "--root", root}).status, 2) << root;
  }
}

TEST(Usage, EverySpellingOfADryRunIsPlan) {
  const FakeDirectory root;
  const Finished plan = run_program({program, "plan", "--json", "--root=" + root.path()});
  ASSERT_THAT(plan.out, HasSubstr("irq-affinity"));
  for (const Words& words : {Words{"--json", "plan"}, {"--dry-run", "--json"}, {"--json", "apply", "--dry-run"}}) {
    EXPECT_EQ(run_on(root, words).out, plan.out);
  }
  EXPECT_TRUE(root.is_crossed());
}

TEST(Usage, CommandsThatWriteRefuseAnArchive) {
  for (const char* command : {"apply", "restore", "daemon"}) {
    const Finished run = run_program(command_on(NVMEBALANCE_BUILD "/examples/cloud-host.tar.gz", {command}));
    EXPECT_EQ(run.status, 2) << command;
    EXPECT_THAT(run.err, HasSubstr("needs a directory"));
  }
}

TEST(Usage, ABadPolicyNamesFileLineAndTheNearestKey) {
  const FakeDirectory root;
  root.set_policy("version: 1\nstratgy: spread\n");
  for (const char* command : {"plan", "apply", "daemon", "check-config"}) {
    const Finished run = run_on(root, {command});
    EXPECT_EQ(run.status, 2) << command;
    EXPECT_THAT(run.err, testing::ContainsRegex("policy.yaml:2.*stratgy.*strategy"));
  }
  EXPECT_TRUE(root.is_crossed());
}

TEST(Usage, CheckConfigPrintsThePolicyOfTheFileGiven) {
  const FakeDirectory root;
  root.set_policy("broken");
  root.write("other.yaml", "strategy: spread\n");
  const Finished run = run_on(root, {"check-config", root / "other.yaml"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("other.yaml: valid"), HasSubstr("strategy: spread")));
}

TEST(Usage, AQuietCheckConfigPrintsOnlyFaults) {
  const FakeDirectory root;
  const Finished good = run_on(root, {"check-config", "--quiet"});
  EXPECT_EQ(good.status, 0);
  EXPECT_EQ(good.out + good.err, "");
  root.set_policy("moed: observe\n");
  const Finished bad = run_on(root, {"check-config", "--quiet"});
  EXPECT_EQ(bad.status, 2);
  EXPECT_THAT(bad.err, HasSubstr("policy.yaml:1"));
}

TEST(Usage, OutputThatCannotBeWrittenIsAFailure) {
  const FakeDirectory root;
  const FileDescriptor full{::open("/dev/full", O_WRONLY)};
  const Finished run = run_on(root, {"plan"}, {.output = full.get()});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("standard output: No space left"));

  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  ::close(ends[0]);
  const FileDescriptor unread{ends[1]};
  EXPECT_EQ(run_on(root, {"apply"}, {.output = unread.get()}).status, 1);
  EXPECT_TRUE(root.is_placed());
}

}  // namespace
}  // namespace nvmebalance
