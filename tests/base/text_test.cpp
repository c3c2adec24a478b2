#include "base/text.hpp"

#include <gmock/gmock.h>

#include "base/time.hpp"

namespace nvmebalance {
namespace {

using namespace std::literals;

TEST(Text, TrimsPaddingOfEveryKind) { EXPECT_EQ(trim("  a b \n\0\0"sv), "a b"); }

TEST(Text, KeepsControlCharactersOffTheTerminal) {
  EXPECT_EQ(printable("caf\xc3\xa9 \x1b[2J\n"), "caf\xc3\xa9 \\x1b[2J\\x0a");
  EXPECT_EQ(printable("\xc2\x9b\xff\xe2\x82"), "\\xc2\\x9b\\xff\\xe2\\x82");
}

TEST(Text, QuotesShellWords) {
  EXPECT_EQ(shell_word("nqn.2020-01.example:db"), "nqn.2020-01.example:db");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("it's $(id)"), R"x('it'\''s $(id)')x");
  EXPECT_EQ(shell_word("a'\\\nb"), R"($'a\'\\\x0ab')");
}

TEST(Duration, NeedsAUnit) {
  EXPECT_EQ(parse_duration("1.5 S"), 1500ms);
  EXPECT_EQ(parse_duration("2min"), 120s);
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_THAT(parse_duration("5").error().cause, testing::HasSubstr("no unit"));
  for (const char* text : {"", "s", "-1s", "nans", "1 fortnight", "25h"}) EXPECT_FALSE(parse_duration(text)) << text;
}

}  // namespace
}  // namespace nvmebalance
