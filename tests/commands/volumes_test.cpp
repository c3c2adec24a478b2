#include <gmock/gmock.h>

#include "commands/fake_machine.hpp"
#include "commands/process.hpp"

namespace nvmebalance {
namespace {

TEST(FailOn, ExitsWithThreeForAListedVerdictAndStillPrintsThePlan) {
  const FakeDirectory root;
  const Finished failed = run_on(root, {"plan", "--fail-on", "needs-operator,Fixable"});
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.out, testing::StartsWith("Fixable"));
  EXPECT_EQ(run_on(root, {"plan", "--fail-on", "unknown,optimal"}).status, 0);
  EXPECT_EQ(run_on(root, {"plan", "--fail-on", "unknown", "--check"}).status, 3);
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_EQ(run_on(root, {"plan", "--fail-on=fixable"}).status, 0);
  EXPECT_EQ(run_on(root, {"plan", "--fail-on=optimal", "--json"}).status, 3);
}

TEST(FailOn, RefusesAWordThatIsNoVerdict) {
  const FakeDirectory root;
  for (const char* list : {"fixable,bad", ","}) {
    const Finished run = run_on(root, {"plan", "--fail-on", list});
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, testing::HasSubstr("is none of optimal, unknown, needs-operator, fixable"));
  }
}

TEST(CheckConfig, SaysWhereEachPathLeads) {
  FakeHost host = FakeHost::standard();
  host.mount("nvme0n1", "/data");
  host.root().add_directory("/data/db");
  host.root().add_link("/srv/db", "../data/db");
  const FakeDirectory root{host};
  root.set_policy("rules: [{match: {path: /data/db}}, {match: {path: /srv/db}}]\n");
  const Finished run = run_on(root, {"check-config"});
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, testing::HasSubstr("\n# /data/db is on nvme0\n"));
  EXPECT_THAT(run.err,
              testing::HasSubstr("'/srv/db' leads through a link, which rules do not follow; write '/data/db'"));
  EXPECT_THAT(run.err, testing::HasSubstr("no NVMe controller is behind the path '/srv/db' now"));
}

}  // namespace
}  // namespace nvmebalance
