#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "apply/journal.hpp"
#include "apply/journal_store.hpp"
#include "base/text.hpp"
#include "capture/archive.hpp"
#include "examples/fake_host.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"

namespace nvmebalance {
namespace {

class CaptureCommand : public testing::Test {
 protected:
  int run(const std::string& arguments) const {
    const auto line = fmt::format("{} {} >{} 2>{}", NVMEBALANCE_COMMAND, arguments,
                                  shell_word((directory / "out").string()), shell_word((directory / "err").string()));
    const int status = std::system(line.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  int capture(const std::string& root) const {
    return run(fmt::format("capture --root {} -o {}", shell_word(root), shell_word(archive)));
  }

  // The lines of its JSON, but for those with an identifier.
  std::vector<std::string> plan_of(const std::string& root) const {
    EXPECT_EQ(run("plan --json --root " + shell_word(root)), 0) << directory.read("err");
    const std::string json = directory.read("out");
    std::vector<std::string> lines;
    for (const std::string_view line : split(json, "\n")) {
      const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
      if (!has("\"serial\"") && !has("nqn") && !has("traddr=")) lines.emplace_back(line);
    }
    EXPECT_GT(lines.size(), 10U);
    return lines;
  }

  TemporaryDirectory directory;
  std::string archive = directory / "capture.tar.gz";
  std::string machine = directory / "machine";
};

TEST_F(CaptureCommand, PlansAsTheExamplesDo) {
  for (const std::string name : {"cloud-host", "arm-server"}) {
    const std::string example = NVMEBALANCE_BUILD "/examples/" + name + ".tar.gz";
    ASSERT_EQ(capture(example), 0);
    const auto wanted = plan_of(example);
    EXPECT_THAT(wanted, testing::Contains(testing::StartsWith(R"("to":)")));
    EXPECT_EQ(plan_of(archive), wanted) << name;
  }
}

TEST_F(CaptureCommand, NamesNoUnitEvenWhileOneIsHeld) {
  FakeHost host = FakeHost::standard();
  host.write("/sys/fs/cgroup/cgroup.controllers", "cpuset");
  host.write("/sys/fs/cgroup/system.slice/secret.service/cgroup.events", "populated 1");
  host.write("/sys/fs/cgroup/system.slice/secret.service/cpuset.cpus", "4-7");
  host.write("/etc/nvmebalance/policy.yaml", "applications: [{unit: secret.service}]");
  const SettingId held{SettingKind::UnitCpus, "secret.service", ""};
  host.write(std::string{journal_path}, std::string{trim(format_journal({.held = {{held, {.written = "4-7"}}}}))});
  unpack(host.root(), machine);
  ASSERT_EQ(capture(machine), 0);
  EXPECT_THAT(directory.read("err"), testing::Not(testing::HasSubstr("journal")));
  EXPECT_EQ(std::system(fmt::format("zcat {} | grep -q cgroup.controllers", shell_word(archive)).c_str()), 0);
  EXPECT_NE(std::system(fmt::format("zcat {} | grep -q secret", shell_word(archive)).c_str()), 0);
}

TEST_F(CaptureCommand, PlansAsRealMachinesDo) {
  if (!std::filesystem::exists(NVMEBALANCE_CAPTURES)) GTEST_SKIP() << "no captures of real machines";
  for (const auto& file : std::filesystem::directory_iterator{NVMEBALANCE_CAPTURES}) {
    if (file.path().extension() != ".xz") continue;
    ASSERT_EQ(capture(file.path()), 0) << file;
    EXPECT_EQ(plan_of(archive), plan_of(file.path())) << file;
  }
}

TEST_F(CaptureCommand, CarriesThePolicyTheJournalAndIrqbalancesAnswer) {
  FakeHost host;
  host.add_drive({.queues = {{.cpus = "0-3", .affinity = "5"}, {.cpus = "4-7", .affinity = "0"}}, .serial = "private"});
  host.add_nic();
  host.add_tcp_controller({.traddr = "10.99.0.1", .rq_affinity = 0, .nqn = "nqn.private"});
  host.write("/etc/nvmebalance/policy.yaml", "# private\nrules: [{match: {serial: 'priv*'}, cpus: 6-7}]");
  host.write("/run/irqbalance/irqbalance99.sock", "");
  host.write("/run/nvmebalance/captured/irqbalance99", "SLEEP 10 BANNED 00000040");
  host.write("/run/nvmebalance/journal",
             "nvmebalance-journal 1\n"
             "refused irq-affinity device=0000:81:00.0 item=q1\n"
             "yielded rq-affinity device=nvme1,traddr=10.99.0.1,trsvcid=4420,nqn.private item=n1\n"
             "refused io-cpu device=nvme7,traddr=10.99.0.7,trsvcid=4420,nqn.private item=q1\nend");
  unpack(host.root(), machine);
  ASSERT_EQ(capture(machine), 0);

  const auto wanted = plan_of(machine);
  EXPECT_THAT(wanted, testing::Contains(testing::StartsWith(R"("to": "7")")));
  EXPECT_EQ(plan_of(archive), wanted);
  const MemoryRoot tree = read_archive(archive).value();
  unpack(tree, directory / "unpacked");
  EXPECT_EQ(plan_of(directory / "unpacked"), wanted);
  EXPECT_THAT(tree.read("/run/nvmebalance/journal").value(),
              testing::HasSubstr("yielded rq-affinity device=nvme1,traddr=198.18.0.1,"));
  for (const auto& [path, entry] : tree.entries()) {
    for (const auto* telltale : {"priv", "10.99"}) {
      EXPECT_THAT(entry.content, testing::Not(testing::HasSubstr(telltale))) << path;
    }
  }
}

TEST_F(CaptureCommand, GoesOnWithoutABadPolicy) {
  unpack(FakeHost::standard().root(), machine);
  directory.write("machine/etc/nvmebalance/policy.yaml", "mode: maybe");
  EXPECT_EQ(capture(machine), 0);
  EXPECT_THAT(directory.read("err"), testing::HasSubstr("the capture has no policy"));
  EXPECT_EQ(run("plan --root " + shell_word(archive)), 0);
}

TEST_F(CaptureCommand, FailsWithoutHarmToAnOldFile) {
  directory.write("capture.tar.gz", "old");
  EXPECT_EQ(capture(machine), 2);
  EXPECT_EQ(directory.read("capture.tar.gz"), "old");

  unpack(FakeHost::standard().root(), machine);
  archive = directory / "missing/capture.tar.gz";
  EXPECT_EQ(capture(machine), 1);
  EXPECT_THAT(directory.read("err"), testing::HasSubstr(archive + ": No such file"));
}

}  // namespace
}  // namespace nvmebalance
