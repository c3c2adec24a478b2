#include <gmock/gmock.h>

#include "commands/running_daemon.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* journal_file = "/run/nvmebalance/journal";

// `apply` has switched RFS on, to bring the receive path from node 1 to the worker on node 0.
class SteeredHost : public testing::Test {
 protected:
  static constexpr const char* table = "/proc/sys/net/core/rps_sock_flow_entries";

  SteeredHost() {
    nic = host.add_nic({.affinity = {"4", "5"}}) + "/net/";
    host.add_tcp_controller({});
    unpack(host.root(), root.path());
    EXPECT_EQ(run_on(root, {"apply", "--submitters", "5"}).status, 0);
    EXPECT_EQ(rfs_of("eth0"), "32768\n4096\n");
  }

  std::string rfs_of(const std::string& name) const {
    return root.read(table) + root.read(nic + name + "/queues/rx-0/rps_flow_cnt");
  }
  void move(const std::string& from, const std::string& to) const { std::filesystem::rename(root / from, root / to); }

  FakeHost host;
  std::string nic;
  TemporaryDirectory root;
};

TEST_F(SteeredHost, IsRestoredAfterItsNicWasRenamed) {
  move(nic + "eth0", nic + "data0");
  std::filesystem::remove(root / "/sys/class/net/eth0");
  std::filesystem::create_symlink(nic + "data0", root / "/sys/class/net/data0");
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
  EXPECT_EQ(rfs_of("data0"), "0\n0\n");
}

TEST_F(SteeredHost, IsNotForgottenInAnotherNetworkNamespace) {
  move("/sys/class/net/eth0", "/hidden-nic");
  move(table, "/hidden-table");
  const Finished elsewhere = run_on(root, {"restore"});
  EXPECT_EQ(elsewhere.status, 1);
  EXPECT_THAT(elsewhere.err, HasSubstr("cannot be restored just now"));

  move("/hidden-nic", "/sys/class/net/eth0");
  move("/hidden-table", table);
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
  EXPECT_EQ(rfs_of("eth0"), "0\n0\n");
}

TEST_F(SteeredHost, IsNotForgottenWhileASettingCannotBeRead) {
  std::filesystem::permissions(root / table, std::filesystem::perms::owner_write);
  EXPECT_EQ(run_on(root, {"restore"}).status, 1);
  std::filesystem::permissions(root / table, std::filesystem::perms{0644});
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
  EXPECT_EQ(rfs_of("eth0"), "0\n0\n");
}

TEST(Recovery, NothingIsForgottenWhereSysfsIsNotMounted) {
  const FakeDirectory root;
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  std::filesystem::rename(root / "sys", root / "unmounted");
  std::filesystem::create_directory(root / "sys");
  EXPECT_EQ(run_on(root, {"restore"}).status, 1);
  std::filesystem::rename(root / "unmounted", root / "sys");
  EXPECT_EQ(run_on(root, {"restore"}).status, 0);
  EXPECT_TRUE(root.is_crossed());
}

TEST(Recovery, ARefusalEndsWithTheVectorThatItWasLearnedFrom) {
  const FakeDirectory root;
  const auto descriptor = root / "/sys/kernel/irq/42";
  const std::string refusal = "refused irq-affinity device=0000:81:00.0 item=q2";
  root.write(journal_file, "nvmebalance-journal 1\n" + refusal + "\nend\n");
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_EQ(root.affinity(42), "1");

  std::filesystem::rename(descriptor, root / "freed");
  std::filesystem::copy(root / "freed", descriptor);
  ASSERT_EQ(run_on(root, {"apply"}).status, 0);
  EXPECT_TRUE(root.is_placed());
}

TEST(Recovery, ALineOfAnUnknownKindIsKeptAndReported) {
  const FakeDirectory root;
  const std::string line = "held later-kind device=eth0 item=7 original= written=q3 novelty=1\n";
  root.write(journal_file, "nvmebalance-journal 1\n" + line + "end\n");
  EXPECT_THAT(run_on(root, {"plan"}).err, HasSubstr("later-kind"));
  EXPECT_THAT(run_on(root, {"apply"}).err, HasSubstr("later-kind"));
  const Finished restored = run_on(root, {"restore"});
  EXPECT_EQ(restored.status, 1);
  EXPECT_THAT(restored.err, testing::AllOf(HasSubstr("later-kind"), Not(HasSubstr("damaged"))));
  EXPECT_TRUE(root.is_crossed());
  EXPECT_EQ(root.read(journal_file), "nvmebalance-journal 1\n" + line + "end\n");
}

TEST(Recovery, ClosedStandardDescriptorsLeadIntoNoFileOfOurs) {
  const FakeDirectory root;
  for (const char* closed : {"<&- >&- 2>&-", ">&- 2>&-", "2>&-"}) {
    Process daemon{{"sh", "-c", std::string{R"(exec "$0" --root "$1" daemon )"} + closed, program, root.path()}};
    ASSERT_TRUE(eventually([&] { return root.is_placed(); }));
    daemon.signal(SIGTERM);
    EXPECT_EQ(daemon.wait(), 0);
    EXPECT_EQ(root.read("/run/nvmebalance/lock"), "") << closed;
  }
}

class DeletedUnderTheDaemon : public RunningDaemon, public testing::WithParamInterface<const char*> {};

TEST_P(DeletedUnderTheDaemon, IsWrittenAgainAndServesAfterACrash) {
  start();
  ASSERT_TRUE(eventually([&] { return root.is_placed(); }));
  std::filesystem::remove_all(root / GetParam());
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(root / journal_file); }));
  EXPECT_TRUE(eventually([&] { return run_on(root, {"status", "--quiet"}).status == 0; }));
  EXPECT_THAT(run_on(root, {"apply"}).err, HasSubstr("already running"));

  stop(SIGKILL);
  EXPECT_EQ(run_on(root, {"restore", "--after-crash"}).status, 0);
  EXPECT_TRUE(root.is_crossed());
}

INSTANTIATE_TEST_SUITE_P(Recovery, DeletedUnderTheDaemon, testing::Values(journal_file, "/run/nvmebalance"),
                         [](const auto& path) { return path.index == 0 ? "Journal" : "Directory"; });

}  // namespace

}  // namespace nvmebalance
