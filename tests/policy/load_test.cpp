#include <fmt/format.h>

#include "fs/memory_root.hpp"
#include "policy/helpers.hpp"
#include "support/temporary_directory.hpp"

namespace nvmebalance {
namespace {

TEST(LoadPolicy, NoFileIsNeeded) {
  const LoadedPolicy loaded = load_default_policy(MemoryRoot{}).value();
  EXPECT_EQ(loaded.policy, Policy{});
  EXPECT_THAT(loaded.files, testing::IsEmpty());
}

TEST(LoadPolicy, LaterValuesWinAndRulesAppend) {
  MemoryRoot root;
  root.add_file("/etc/nvmebalance/policy.yaml",
                "mode: observe\ninterval: 2s\nmetrics: {textfile: /a}\nrules: [node: 0]");
  root.add_file("/etc/nvmebalance/policy.d/20-b.yaml", "interval: 4s\nrules: [node: 2]");
  root.add_file("/etc/nvmebalance/policy.d/10-a.yaml", "interval: 3s\nmetrics: {listen: '[::]:1'}\nrules: [node: 1]");
  root.add_file("/etc/nvmebalance/policy.d/30-c.yaml.dpkg-old", "not read");
  root.add_file("/etc/nvmebalance/policy.d/.#20-b.yaml", "not read");
  const LoadedPolicy loaded = load_default_policy(root).value();
  EXPECT_EQ(loaded.policy, parsed("mode: observe\ninterval: 4s\nmetrics: {textfile: /a, listen: '[::]:1'}\n"
                                  "rules: [node: 0, node: 1, node: 2]"));
  EXPECT_EQ(loaded.files.size(), 3);
}

TEST(LoadPolicy, AFaultInADropInNamesThatFile) {
  MemoryRoot root;
  root.add_file("/etc/nvmebalance/policy.d/a.yaml", "\nmode: on");
  EXPECT_EQ(load_default_policy(root).error().where, "/etc/nvmebalance/policy.d/a.yaml:2");
}

TEST(LoadPolicy, TheFilesTogetherHaveALimit) {
  MemoryRoot root;
  const std::string largest(256 << 10, '#');
  root.add_file("/etc/nvmebalance/policy.yaml", largest);
  for (const char* name : {"a", "b", "c"})
    root.add_file(fmt::format("/etc/nvmebalance/policy.d/{}.yaml", name), largest);
  EXPECT_TRUE(load_default_policy(root));
  root.add_file("/etc/nvmebalance/policy.d/d.yaml", "#");
  const auto loaded = load_default_policy(root);
  ASSERT_FALSE(loaded);
  EXPECT_EQ(loaded.error().message(),
            "/etc/nvmebalance/policy.d/d.yaml: with this file, the policy is larger than 1024 KiB in all");
}

TEST(LoadPolicy, TheNumberOfDropInsHasALimit) {
  MemoryRoot root;
  root.add_file("/etc/nvmebalance/policy.yaml", "");
  for (int i = 0; i < 256; ++i) root.add_file(fmt::format("/etc/nvmebalance/policy.d/{}.yaml", i), "");
  root.add_file("/etc/nvmebalance/policy.d/README", "");
  EXPECT_TRUE(load_default_policy(root));
  root.add_file("/etc/nvmebalance/policy.d/more.yaml", "");
  const auto loaded = load_default_policy(root);
  ASSERT_FALSE(loaded);
  EXPECT_EQ(loaded.error().message(), "/etc/nvmebalance/policy.d: holds more than 256 .yaml files");
}

TEST(LoadPolicy, AnUnreadableFileIsNotTakenForAnAbsentOne) {
  MemoryRoot root;
  root.add_file("/etc/nvmebalance/policy.yaml/inside", "");
  EXPECT_FALSE(load_default_policy(root));
}

TEST(LoadPolicy, ANamedFileMustExistAndEnd) {
  const TemporaryDirectory directory;
  directory.write("p.yaml", "takeover: true");
  EXPECT_TRUE(load_policy_file(directory / "p.yaml").value().policy.takeover);
  EXPECT_EQ(load_policy_file(directory / "q.yaml").error().code, std::errc::no_such_file_or_directory);
  EXPECT_EQ(load_policy_file(directory.path()).error().code, std::errc::is_a_directory);
  EXPECT_THAT(load_policy_file("/dev/zero").error().cause, testing::HasSubstr("larger than"));
}

TEST(LoadPolicy, ADanglingLinkIsNotTakenForAnAbsentFile) {
  for (const char* path : {"/etc/nvmebalance", "/etc/nvmebalance/policy.yaml", "/etc/nvmebalance/policy.d"}) {
    MemoryRoot root;
    root.add_link(path, "/gone");
    const auto loaded = load_default_policy(root);
    ASSERT_FALSE(loaded) << path;
    EXPECT_EQ(loaded.error().where, path);
  }
}

}  // namespace
}  // namespace nvmebalance
