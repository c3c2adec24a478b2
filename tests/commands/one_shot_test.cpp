#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "commands/fake_machine.hpp"
#include "commands/process.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;
using testing::Not;

nlohmann::json report_of(const std::string& root, Words words) {
  words.emplace_back("--json");
  const Finished run = run_program(command_on(root, std::move(words)));
  EXPECT_EQ(run.status, 0) << root << ": " << run.err;
  return nlohmann::json::parse(run.out);
}

TEST(PlanCommand, OpensNothingForWriting) {
  const Launch traced{.environment = {"ASAN_OPTIONS=detect_leaks=0"}};
  if (run_program({"strace", "true"}).status != 0) GTEST_SKIP() << "strace does not work here";
  const FakeDirectory root;
  const auto calls_of = [&](const char* command) {
    return run_program({"strace", "-f", "-e", "trace=%file,bpf,perf_event_open,socket", program, "--root", root.path(),
                        command, "--observe", "10ms"},
                       traced)
        .err;
  };
  const auto writes = testing::ContainsRegex("O_WRONLY|O_RDWR|O_CREAT|mkdir|rename|unlink|bpf\\(|perf_event|socket\\(");
  EXPECT_THAT(calls_of("plan"), testing::AllOf(HasSubstr("smp_affinity_list"), Not(writes)));
  EXPECT_THAT(calls_of("apply"), writes);
}

TEST(PlanCommand, GivesAnOrdinaryUserTheSameAnswer) {
  const FakeDirectory root;
  std::filesystem::permissions(root.path(), std::filesystem::perms{0755});
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  const Finished run = run_on(root, {"plan", "--json"}, {.unprivileged = true});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.out, run_on(root, {"plan", "--json"}).out);
}

TEST(PlanCommand, CheckExitsWithThreeUntilApplied) {
  const FakeDirectory root;
  EXPECT_EQ(run_on(root, {"plan"}).status, 0);
  EXPECT_EQ(run_on(root, {"plan", "--check"}).status, 3);
  EXPECT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_EQ(run_on(root, {"plan", "--check"}).status, 0);
}

TEST(PlanCommand, CheckCountsWithheldChanges) {
  const FakeDirectory root;
  root.set_policy("mode: observe\n");
  EXPECT_EQ(run_on(root, {"plan", "--check"}).status, 3);
}

TEST(PlanCommand, EveryCaptureOfARealMachinePlans) {
  if (!std::filesystem::exists(NVMEBALANCE_CAPTURES)) GTEST_SKIP() << "no captures";
  const auto truth = nlohmann::json::parse(std::ifstream{NVMEBALANCE_CAPTURES "/truth.json"});
  int planned = 0;
  for (const auto& entry : std::filesystem::directory_iterator{NVMEBALANCE_CAPTURES}) {
    if (entry.path().extension() != ".xz") continue;
    const auto& online =
        truth.at(entry.path().stem().stem().string()).at("online_cpus");  // null if it has no CPU files
    EXPECT_EQ(report_of(entry.path(), {"plan"})["host"]["cpus"], online.is_null() ? "" : online) << entry.path();
    EXPECT_EQ(run_program(command_on(entry.path(), {"plan"})).status, 0) << entry.path();
    ++planned;
  }
  EXPECT_GT(planned, 0);
}

TEST(PlanCommand, TheBundledExamplesPlanWithTheirRecordedLoad) {
  const auto cloud = report_of(NVMEBALANCE_BUILD "/examples/cloud-host.tar.gz", {"plan"});
  EXPECT_EQ(cloud["changes"].size(), 248);
  EXPECT_EQ(cloud["controllers"][0]["submitters"]["by_node"]["1"], 1.0);

  const auto arm = report_of(NVMEBALANCE_BUILD "/examples/arm-server.tar.gz", {"plan"});
  EXPECT_EQ(arm["controllers"][0]["locality"]["now"], 0.0);
  EXPECT_EQ(arm["controllers"][0]["locality"]["planned"], 1.0);

  const auto piled = report_of(NVMEBALANCE_BUILD "/examples/two-drives.tar.gz", {"plan"});
  EXPECT_EQ(piled["host"]["overloaded_cpus"], "0,4,8,12");
  EXPECT_EQ(piled["advice"].back()["id"], "install-module");
}

TEST(PlanCommand, ObservingADirectoryCountsItsInterrupts) {
  const FakeDirectory root;
  EXPECT_EQ(report_of(root.path(), {"plan"})["controllers"][0]["submitters"]["source"], "none");
  EXPECT_EQ(report_of(root.path(), {"plan", "--observe", "10ms"})["controllers"][0]["submitters"]["source"],
            "interrupts");
}

TEST(ApplyCommand, WritesThePlanAndThenHasNothingToDo) {
  const FakeDirectory root;
  const Words load{"--submitters", "nvme0=2,5"};
  const auto planned = report_of(root.path(), {"plan", load[0], load[1]})["changes"];
  const auto applied = report_of(root.path(), {load[0], load[1], "apply"})["changes"];
  ASSERT_EQ(planned.size(), 2);
  ASSERT_EQ(applied.size(), 2);
  EXPECT_EQ(applied[0]["to"], planned[0]["to"]);
  EXPECT_EQ(root.affinity(41), "2");
  EXPECT_EQ(root.affinity(42), "5");

  const std::string journal = root.read("/run/nvmebalance/journal");
  EXPECT_EQ(report_of(root.path(), {"apply", load[0], load[1]})["changes"].size(), 0);
  EXPECT_EQ(root.read("/run/nvmebalance/journal"), journal);
}

TEST(ApplyCommand, LeavesManagedVectorsWithoutAnError) {
  const FakeDirectory root{crossed_host(FakeVectors::Managed)};
  EXPECT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_TRUE(root.is_crossed());
}

TEST(ApplyCommand, DoesNotBlameTheKernelForAThreadInADirectory) {
  FakeHost host;
  host.add_drive({.queues = {{"0-7", "1"}}, .vectors = FakeVectors::Managed, .threaded = true});
  const FakeDirectory root{host};
  const Finished applied = run_program({program, "apply", "--root", root.path(), "--submitters", "5"});
  EXPECT_THAT(applied.out, HasSubstr("only on the live host"));
  EXPECT_THAT(applied.out, testing::Not(HasSubstr("the kernel manages it")));
}

TEST(ApplyCommand, WritesNothingWithoutAJournal) {
  const FakeDirectory root;
  root.write("/run/nvmebalance", "a file in the folder's place");
  const Finished run = run_on(root, {"apply"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("/run/nvmebalance"));
  EXPECT_TRUE(root.is_crossed());
}

TEST(RestoreCommand, UndoesSeveralAppliesEvenWithABrokenPolicy) {
  const FakeDirectory root;
  ASSERT_EQ(run_on(root, {"apply", "--submitters", "0,4"}).status, 0);
  root.set_policy("exclude_cpus: 0-2,4-6");
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  ASSERT_EQ(root.affinity(42), "7");
  root.set_policy("broken: [");

  const Finished run = run_on(root, {"restore"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("7 -> 1"));
  EXPECT_TRUE(root.is_crossed());
  EXPECT_EQ(run_on(root, {"restore"}).out, "Nothing to restore.\n");
}

TEST(RestoreCommand, LeavesWhatSomebodyElseSet) {
  const FakeDirectory root;
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  root.set_affinity(42, "4-5");
  EXPECT_THAT(run_on(root, {"restore"}).out, HasSubstr("somebody else"));
  EXPECT_EQ(root.affinity(41), "6");
  EXPECT_EQ(root.affinity(42), "4-5");
}

TEST(RestoreCommand, FailsAndKeepsTheJournalWhileAControllerResets) {
  const FakeDirectory root;
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  root.write("/sys/class/nvme/nvme0/state", "resetting\n");
  EXPECT_EQ(run_on(root, {"restore"}).status, 1);
  EXPECT_TRUE(root.is_placed());
  root.write("/sys/class/nvme/nvme0/state", "live\n");
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
  EXPECT_TRUE(root.is_crossed());
}

TEST(RestoreCommand, FailsIfItCannotReadAnEntryButRestoresTheRest) {
  const FakeDirectory root;
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  std::string journal = root.read("/run/nvmebalance/journal");
  root.write("/run/nvmebalance/journal", journal.replace(journal.find("held"), 4, "junk"));
  EXPECT_EQ(run_on(root, {"restore"}).status, 1);
  EXPECT_EQ(root.affinity(42), "1");
}

TEST(RestoreCommand, FailsIfAChoiceCannotBeHandedBack) {
  FakeHost host;
  host.add_nic();
  host.add_tcp_controller({.queues = {"0-7"}, .io_cpu = {"0"}});
  const FakeDirectory root{host};
  root.set_policy("irreversible: true\n");
  ASSERT_EQ(run_on(root, {"apply", "--submitters", "5"}).status, 0);
  const Finished run = run_on(root, {"restore"});
  EXPECT_THAT(run.out, HasSubstr("cannot be handed back"));
  EXPECT_EQ(run.status, 1);
}

TEST(OneShotCommands, AHostWithNoNvmeIsNoError) {
  const FakeDirectory root{FakeHost{}};
  EXPECT_EQ(report_of(root.path(), {"plan", "--check"})["controllers"].size(), 0);
  EXPECT_EQ(report_of(root.path(), {"apply"})["changes"].size(), 0);
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
}

}  // namespace
}  // namespace nvmebalance
