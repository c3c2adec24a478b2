#include "apply/journal.hpp"

#include <sys/stat.h>

#include "base/runtime_directory.hpp"
#include "bench.hpp"

namespace nvmebalance {
namespace {

// Every later release must read this as it stands.
constexpr std::string_view journal_version_1 =
    "nvmebalance-journal 1\n"
    "held irqbalance-ban device=irqbalance item= original=30 written=30,41-42,70000 incarnation=812 exposed=0 "
    "reason=keep-from-irqbalance\n"
    "held irq-affinity device=0000:81:00.0 item=q2 original=0-127 written=5 intended=6 incarnation=9120 exposed=1 "
    "reason=follow-submitters\n"
    "held rps device=a%20b%0A%25%FF item=rx-0 original= written=4-7 incarnation=0 exposed=0 reason=follow-worker\n"
    "refused irq-affinity device=0000:81:00.0 item=q1\n"
    "yielded rq-affinity device=0000:81:00.0 item=n1\n"
    "end\n";

TEST(Journal, ReadsAndWritesVersionOne) {
  const JournalState journal{.held = {{ban_list, {"30", "30,41-42,70000", 812, "keep-from-irqbalance"}},
                                      {second_vector, {"0-127", "5", 9120, "follow-submitters", "6", true}},
                                      {{SettingKind::Rps, "a b\n%\xff", "rx-0"}, {"", "4-7", 0, "follow-worker"}}},
                             .refused = {{first_vector, 0}},
                             .yielded = {{completions, 0}}};
  const ParsedJournal parsed = parse_journal(journal_version_1).value();
  EXPECT_EQ(parsed.damage, std::nullopt);
  EXPECT_EQ(parsed.journal, journal);
  EXPECT_EQ(format_journal(journal), journal_version_1);
}

TEST(Journal, KeepsWhereAVectorFiredAndWhatEachFactIsAbout) {
  const JournalState journal{.held = {{second_vector, {.original = "4-7", .written = "5", .effective = "6"}}},
                             .refused = {{first_vector, 12}},
                             .yielded = {{{SettingKind::Rps, "eth 0", "rx-0"}, 13}},
                             .interfaces = {{"eth 0", 14}},
                             .unknown_lines = {"held later-kind unit=u", "created rps device=d item=i"}};
  const ParsedJournal parsed = parse_journal(format_journal(journal)).value();
  EXPECT_EQ(parsed.damage, std::nullopt);
  EXPECT_EQ(parsed.journal, journal);
}

TEST(Journal, CutAnywhereIsDamagedAndInventsNoValue) {
  const JournalState whole = parse_journal(journal_version_1).value().journal;
  for (std::size_t size = 0; size + 1 < journal_version_1.size(); ++size) {
    const ParsedJournal parsed = parse_journal(journal_version_1.substr(0, size)).value();
    EXPECT_TRUE(parsed.damage) << size;
    for (const auto& [id, holding] : parsed.journal.held)
      EXPECT_EQ(holding.original, whole.held.at(id).original) << size;
  }
}

TEST(Journal, RejectsValuesThatNoFileCouldHaveHeld) {
  for (const std::string original : {"", "7-0", "x", "1%0A2", "%G1", "%4"}) {
    const auto parsed = parse_journal("nvmebalance-journal 1\nheld irq-affinity device=d item=q1 original=" + original +
                                      " written=5 incarnation=1 exposed=0 reason=r\nend\n");
    EXPECT_EQ(parsed.value().journal, JournalState{}) << original;
    EXPECT_EQ(parsed.value().damage.value().where, "/run/nvmebalance/journal:2");
  }
}

TEST(Journal, DamagedIsKeptAsideAndTheRestRestored) {
  Bench bench;
  bench.write({{first_vector, "2"}, {second_vector, "5"}});
  std::string text = bench.directory.read(journal_path);
  text.replace(0, 4, 4, '\0').replace(text.find("item=q1"), 4, "\xff\xfe");
  bench.directory.write(journal_path, text);

  bench.restart();
  ASSERT_EQ(bench.warnings.size(), 1U);
  const std::string aside = bench.run_files().at(1);
  EXPECT_THAT(bench.warnings[0].message(), testing::HasSubstr("is kept as /run/nvmebalance/" + aside));
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Written));
  EXPECT_EQ(bench.value(second_vector), "4-7");
  EXPECT_EQ(bench.directory.read("/run/nvmebalance/" + aside), text);
  bench.restart();
  EXPECT_EQ(bench.warnings.size(), 1U);
}

TEST(Journal, OfALaterVersionIsRefusedUntouched) {
  Bench bench;
  bench.writer.reset();
  bench.directory.write(journal_path, "nvmebalance-journal 2\nnew things\n");
  const auto writer = Writer::open(bench.root, bench.warnings);
  ASSERT_FALSE(writer);
  EXPECT_THAT(writer.error().message(), testing::HasSubstr("has version 2"));
  EXPECT_EQ(bench.directory.read(journal_path), "nvmebalance-journal 2\nnew things\n");
  EXPECT_THAT(bench.run_files(), testing::ElementsAre("journal", "lock"));
}

TEST(Journal, CannotNameAFileToWrite) {
  Bench bench;
  bench.directory.write("/etc/rps_cpus", "1\n");
  bench.directory.write(journal_path,
                        format_journal({.held = {{{SettingKind::Rps, "../../../etc", "../.."}, {"1", "0"}}}}));
  bench.restart();
  EXPECT_THAT(bench.restore(), testing::IsEmpty());
  EXPECT_EQ(bench.directory.read("/etc/rps_cpus"), "1\n");
}

TEST(Journal, IsForAllToReadWhateverTheUmask) {
  const mode_t before = ::umask(077);
  Bench bench;
  bench.change(second_vector, "5");
  ::umask(before);
  EXPECT_EQ(bench.root.status(runtime_directory).value().permissions, 0755U);
  EXPECT_EQ(bench.root.status(journal_path).value().permissions, 0644U);
  EXPECT_EQ(bench.root.status("/run/nvmebalance/lock").value().permissions, 0600U);
}

}  // namespace
}  // namespace nvmebalance
