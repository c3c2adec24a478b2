#include "capture/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "base/handle.hpp"
#include "capture/limits.hpp"
#include "support/temporary_directory.hpp"
#include "support/values.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

struct Member {
  std::string path;
  std::string content;  // or a link's target
  unsigned type = AE_IFREG;
  bool is_hard_link = false;
};

class Archive : public testing::Test {
 protected:
  void pack(const std::vector<Member>& members, int filter = ARCHIVE_FILTER_NONE) const {
    const Handle<archive, archive_write_free> writer{archive_write_new()};
    archive_write_set_format_pax_restricted(writer.get());
    ASSERT_EQ(archive_write_add_filter(writer.get(), filter), ARCHIVE_OK);
    archive_write_set_bytes_in_last_block(writer.get(), 1);
    ASSERT_EQ(archive_write_open_filename(writer.get(), path.c_str()), ARCHIVE_OK);
    for (const Member& member : members) {
      const Handle<archive_entry, archive_entry_free> entry{archive_entry_new()};
      archive_entry_set_pathname(entry.get(), member.path.c_str());
      archive_entry_set_mode(entry.get(), member.type | 0644);
      if (member.type == AE_IFLNK) archive_entry_set_symlink(entry.get(), member.content.c_str());
      if (member.is_hard_link) archive_entry_set_hardlink(entry.get(), member.content.c_str());
      const bool has_data = member.type == AE_IFREG && !member.is_hard_link;
      archive_entry_set_size(entry.get(), has_data ? std::ssize(member.content) : 0);
      ASSERT_GE(archive_write_header(writer.get(), entry.get()), ARCHIVE_WARN);
      if (has_data) archive_write_data(writer.get(), member.content.data(), member.content.size());
    }
  }

  std::string refusal() const {
    const auto tree = read_archive(path);
    if (tree) return "accepted";
    EXPECT_EQ(tree.error().where, path);
    return tree.error().cause;
  }

  TemporaryDirectory directory;
  std::string path = directory / "machine.tar";
};

TEST_F(Archive, KeepsContentModesAndLinks) {
  MemoryRoot tree;
  tree.add_file("/proc/irq/40/smp_affinity", std::string{"f\0\xff", 3}, 0444);
  tree.add_file("/sys/" + std::string(200, 'x') + "/not \xff UTF-8", "");
  tree.add_link("/sys/link", std::string(150, 'y'));
  tree.add_directory("/sys/empty");
  ASSERT_TRUE(write_archive(tree, path));
  EXPECT_TRUE(read_archive(path).value().entries() == tree.entries());
}

TEST_F(Archive, IsReadInEveryCompression) {
  for (const int filter : {ARCHIVE_FILTER_NONE, ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_LZMA,
                           ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_LZIP, ARCHIVE_FILTER_LZ4, ARCHIVE_FILTER_ZSTD}) {
    pack({{"sys/value", std::to_string(filter)}}, filter);
    ASSERT_EQ(refusal(), "accepted") << filter;
    EXPECT_EQ(read_archive(path)->read("/sys/value"), std::to_string(filter));
  }
}

TEST_F(Archive, LosesItsLeadingFolders) {
  for (const std::string folder : {"", "./", "/", "../", "host/", "./report/host-1/", "h\xc3\xb4te/"}) {
    pack({{"README", ""},
          {folder + "proc/sys/kernel/osrelease", "6.1"},
          {folder + "sys/value", "1"},
          {folder + "sys/twin", folder + "sys/value", AE_IFREG, true},
          {folder + "sys/absolute", "/sys/value", AE_IFLNK}});
    const MemoryRoot tree = read_archive(path).value();
    EXPECT_EQ(tree.read("/proc/sys/kernel/osrelease"), "6.1") << folder;
    EXPECT_EQ(tree.read("/sys/twin"), "1") << folder;
    EXPECT_EQ(tree.read("/sys/absolute"), "1") << folder;
  }
}

TEST_F(Archive, WithTwoMachinesIsRefused) {
  pack({{"a/sys/value", ""}, {"b/sys/value", ""}});
  EXPECT_THAT(refusal(), HasSubstr("more than one machine"));
}

TEST_F(Archive, HasNoLinkOutOfItself) {
  directory.write("secret", "outside");
  pack({{"sys/out", directory / "secret", AE_IFLNK}, {"sys/up", "../secret", AE_IFLNK}, {"sys/fifo", "", AE_IFIFO}});
  const MemoryRoot tree = read_archive(path).value();
  for (const auto* name : {"/sys/out", "/sys/up", "/sys/fifo"}) EXPECT_FALSE(tree.read(name)) << name;
}

TEST_F(Archive, ThatIsDamagedIsRefused) {
  for (const int filter : {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_XZ}) {
    pack({{"sys/value", "1"}}, filter);
    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 12);
    EXPECT_THAT(refusal(), HasSubstr("not a readable tar archive")) << filter;
  }
  pack({{"sys/value", std::string(2000, 'x')}});
  std::filesystem::resize_file(path, 1500);
  EXPECT_THAT(refusal(), HasSubstr("not a readable tar archive"));
  directory.write("machine.tar", "mode: observe\n");
  EXPECT_THAT(refusal(), HasSubstr("not a readable tar archive"));
  directory.write("machine.tar", "");
  EXPECT_EQ(refusal(), "the file is empty");
  std::filesystem::remove(path);
  ASSERT_EQ(::mkfifo(path.c_str(), 0644), 0);
  EXPECT_EQ(refusal(), "not a regular file");
}

TEST_F(Archive, WithTooMuchContentIsRefused) {
  pack({{"sys/huge", std::string(archive_limit::content_size + 1, '\0')}}, ARCHIVE_FILTER_ZSTD);
  EXPECT_THAT(refusal(), HasSubstr("64 MiB of content"));

  std::vector<Member> twins{{"sys/large", std::string(archive_limit::content_size / 8, '\0')}};
  for (int twin = 0; twin < 8; ++twin) twins.push_back({fmt::format("sys/{}", twin), "sys/large", AE_IFREG, true});
  pack(twins, ARCHIVE_FILTER_ZSTD);
  EXPECT_THAT(refusal(), HasSubstr("64 MiB of content"));
}

TEST_F(Archive, WithEndlessPaddingIsRefused) {
  pack({{"sys/value", "1"}}, ARCHIVE_FILTER_ZSTD);
  std::string frames = directory.read("machine.tar");
  pack({{"padding", std::string(archive_limit::tar_size / 16, '\0')}}, ARCHIVE_FILTER_ZSTD);
  for (int frame = 0; frame < 16; ++frame) frames += directory.read("machine.tar");
  directory.write("machine.tar", frames);
  EXPECT_THAT(refusal(), HasSubstr("limit of 128 MiB"));
}

TEST_F(Archive, WithTooManyEntriesIsRefused) {
  std::vector<Member> members;
  members.reserve(archive_limit::entries / 10);
  for (std::size_t branch = 0; branch < archive_limit::entries / 10; ++branch) {
    members.push_back({fmt::format("sys/{}/2/3/4/5/6/7/8/9/10", branch), ""});
  }
  pack(members, ARCHIVE_FILTER_ZSTD);
  EXPECT_THAT(refusal(), HasSubstr("100000 entries"));
}

TEST_F(Archive, WithTooLongAPathIsRefused) {
  pack({{std::string(archive_limit::path_length, 'x'), ""}});
  EXPECT_EQ(refusal(), "accepted");
  pack({{std::string(archive_limit::path_length + 1, 'x'), ""}});
  EXPECT_THAT(refusal(), HasSubstr("1024 bytes in a path"));
  pack({{"sys/link", std::string(archive_limit::path_length + 1, 'x'), AE_IFLNK}});
  EXPECT_THAT(refusal(), HasSubstr("1024 bytes in a path"));
}

TEST_F(Archive, ReplacesAnOldFileWholeAndReproducibly) {
  MemoryRoot tree;
  tree.add_file("/sys/value", "1");
  directory.write("machine.tar", "old");
  std::filesystem::create_hard_link(path, directory / "old");
  std::filesystem::create_symlink(path, directory / "link");
  ASSERT_TRUE(write_archive(tree, directory / "link"));

  EXPECT_EQ(directory.read("old"), "old");
  EXPECT_TRUE(is_symlink(directory / "link"));
  EXPECT_EQ(refusal(), "accepted");
  EXPECT_EQ(directory.read("machine.tar").substr(4, 4), std::string(4, '\0')) << "gzip's time stamp";
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{directory.path()}, {}), 3);
}

TEST_F(Archive, ThatCannotBeWrittenNamesTheCause) {
  EXPECT_EQ(write_archive({}, directory / "missing/out").error().code, std::errc::no_such_file_or_directory);
  EXPECT_EQ(write_archive({}, directory.path()).error().code, std::errc::is_a_directory);
}

}  // namespace
}  // namespace nvmebalance
