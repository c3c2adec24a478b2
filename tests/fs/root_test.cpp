#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "fs/directory_root.hpp"
#include "fs/memory_root.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"
#include "support/values.hpp"

namespace nvmebalance {
namespace {

using testing::ElementsAre;

template <typename T>
int errno_of(const Result<T>& result) {
  return result ? 0 : result.error().code.value();
}

MemoryRoot tangled_tree() {
  MemoryRoot tree;
  tree.add_file("/sys/devices/a/value", "1\n", 0444);
  tree.add_file("/sys/devices/a-b", "");
  tree.add_file("/sys/devices/a0", "");
  tree.add_file("/sys/devices/write-only", "x", 0200);
  tree.add_file("/secret", "inside");
  tree.add_link("/sys/class/relative", "../devices/a");
  tree.add_link("/sys/class/chain", "relative");
  tree.add_link("/sys/class/absolute", "/secret");
  tree.add_link("/sys/class/climber", "../../../secret");
  tree.add_link("/sys/class/loop", "loop");
  tree.add_link("/sys/class/dangling", "nowhere");
  return tree;
}

// The same tree in memory and on disk, where a file of the same name waits just outside.
class EitherRoot : public testing::TestWithParam<bool> {
 protected:
  EitherRoot() {
    outside.write("secret", "outside");
    unpack(memory, outside / "root");
    directory = DirectoryRoot::open(outside / "root").value();
  }
  const Root& root() const { return GetParam() ? static_cast<const Root&>(*directory) : memory; }

  TemporaryDirectory outside;
  MemoryRoot memory = tangled_tree();
  std::optional<DirectoryRoot> directory;
};

TEST_P(EitherRoot, FollowsLinks) {
  EXPECT_EQ(root().read("/sys/class/chain/value"), "1\n");
  EXPECT_EQ(root().resolve("/sys//class/./chain/"), "/sys/devices/a");
  EXPECT_EQ(root().resolve("/sys/class/chain/.."), "/sys/devices");
  EXPECT_EQ(root().resolve("/sys/.."), "/");
}

TEST_P(EitherRoot, NeverLeavesTheRoot) {
  for (const auto* path : {"/sys/class/absolute", "/sys/class/climber", "/../secret", "../secret"}) {
    EXPECT_EQ(root().read(path), "inside") << path;
  }
}

TEST_P(EitherRoot, ListsNamesInOrder) {
  EXPECT_THAT(root().list("/sys/devices").value(), ElementsAre("a", "a-b", "a0", "write-only"));
  EXPECT_THAT(root().list("/").value(), ElementsAre("secret", "sys"));
  EXPECT_THAT(root().list("/sys/class/chain").value(), ElementsAre("value"));
}

TEST_P(EitherRoot, GivesTheStatusOfALinksTarget) {
  EXPECT_EQ(root().status("/sys/class/chain/value").value().permissions, 0444U);
  EXPECT_TRUE(root().status("/sys/class/chain").value().is_directory);
  EXPECT_FALSE(root().exists("/sys/class/dangling"));
}

TEST_P(EitherRoot, FailsAsTheKernelWould) {
  EXPECT_EQ(errno_of(root().read("/sys/class/loop")), ELOOP);
  EXPECT_EQ(errno_of(root().read("/sys/class/dangling")), ENOENT);
  EXPECT_EQ(errno_of(root().read("/missing/../secret")), ENOENT);
  EXPECT_EQ(errno_of(root().read("")), ENOENT);
  EXPECT_EQ(errno_of(root().read("/sys")), EISDIR);
  EXPECT_EQ(errno_of(root().read("/secret/")), ENOTDIR);
  EXPECT_EQ(errno_of(root().list("/secret")), ENOTDIR);
  EXPECT_EQ(errno_of(root().read("/sys/devices/write-only")), EACCES);
  EXPECT_EQ(errno_of(root().read(std::string_view{"/secret\0x", 9})), EINVAL);
}

TEST_P(EitherRoot, NamesThePathAsTheUserWouldFindIt) {
  const std::string top = GetParam() ? outside.path() + "/root" : "";
  EXPECT_EQ(root().read("/sys/class/chain/missing").error().where, top + "/sys/class/chain/missing");
}

INSTANTIATE_TEST_SUITE_P(, EitherRoot, testing::Bool(),
                         [](const auto& which) { return which.param ? "Directory" : "Memory"; });

TEST(MemoryRoot, ReplacesWhatIsInTheWay) {
  MemoryRoot tree = tangled_tree();
  tree.add_file("/sys/devices/a", "now a file");
  tree.add_file("/secret/below", "");
  tree.add_directory("/sys/devices");
  EXPECT_FALSE(tree.entries().contains("/sys/devices/a/value"));
  EXPECT_THAT(tree.list("/secret").value(), ElementsAre("below"));
  EXPECT_EQ(tree.read("/sys/devices/a"), "now a file");
}

TEST(MemoryRoot, RemovesADirectoryButNotItsNamesakes) {
  MemoryRoot tree = tangled_tree();
  tree.remove("/sys/devices/a/");
  EXPECT_THAT(tree.list("/sys/devices").value(), ElementsAre("a-b", "a0", "write-only"));
  EXPECT_FALSE(tree.entries().contains("/sys/devices/a/value"));
}

TEST(DirectoryRoot, CreatesFilesInsideItselfOnly) {
  const TemporaryDirectory outside;
  std::filesystem::create_directory(outside / "root");
  std::filesystem::create_symlink("../made", outside / "root/link");
  const auto root = DirectoryRoot::open(outside / "root/").value();

  EXPECT_EQ(errno_of(root.open_file("/link", O_WRONLY | O_CREAT | O_EXCL, 0644)), EEXIST);
  EXPECT_EQ(errno_of(root.open_file("/link", O_WRONLY | O_CREAT | O_NOFOLLOW, 0644)), ELOOP);
  ASSERT_TRUE(root.open_file("/link", O_WRONLY | O_CREAT, 0644));
  EXPECT_TRUE(exists(outside / "root/made"));
  EXPECT_FALSE(exists(outside / "made"));
  EXPECT_EQ(root.host_path("/../socket"), outside.path() + "/root/socket");
  EXPECT_EQ(errno_of(root.host_path("/missing/socket")), ENOENT);
}

TEST(DirectoryRoot, RefusesAFifoAndAHugeFile) {
  const TemporaryDirectory directory;
  ASSERT_EQ(::mkfifo((directory / "fifo").c_str(), 0644), 0);
  directory.write("huge", "");
  std::filesystem::resize_file(directory / "huge", largest_file + 1);
  const auto root = DirectoryRoot::open(directory.path()).value();

  EXPECT_EQ(root.read("/fifo").error().cause, "not a regular file");
  EXPECT_EQ(errno_of(root.list("/fifo")), ENOTDIR);
  EXPECT_EQ(root.read("/huge").error().cause, "larger than 64 MiB");
}

TEST(DirectoryRoot, IsLiveOnlyWhenAskedToBe) {
  const auto live = DirectoryRoot::live().value();
  EXPECT_TRUE(live.is_live());
  EXPECT_FALSE(DirectoryRoot::open("/").value().is_live());
  EXPECT_THAT(live.read("/proc/self/status").value(), testing::HasSubstr("Pid:"));
  EXPECT_EQ(live.read("/no/such/file").error().where, "/no/such/file");
}

}  // namespace
}  // namespace nvmebalance
