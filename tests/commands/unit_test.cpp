#include <gmock/gmock.h>

#include "commands/process.hpp"

namespace nvmebalance {
namespace {

class Units : public testing::Test {
 protected:
  void SetUp() override {
    if (run_program({"systemd-analyze", "--version"}).status != 0) GTEST_SKIP() << "no systemd-analyze";
    // `verify` wants the programs to exist, and they are not installed.
    for (const char* name : {"nvmebalance.service", "nvmebalance-port.socket", "nvmebalance-port@.service"}) {
      std::ifstream file{std::string{NVMEBALANCE_SOURCE "/systemd/"} + name};
      std::string text;
      for (std::string line; std::getline(file, line); text += line + '\n') {
        if (line.starts_with("Exec")) line.replace(line.find('/'), line.find(' ') - line.find('/'), program);
      }
      units.write(name, text);
    }
  }

  TemporaryDirectory units;
};

TEST_F(Units, AreValid) {
  for (const char* name : {"nvmebalance.service", "nvmebalance-port.socket", "nvmebalance-port@.service"}) {
    const Finished run = run_program({"systemd-analyze", "verify", "--man=no", "--recursive-errors=no", units / name});
    EXPECT_EQ(run.status, 0) << name;
    EXPECT_THAT(run.err, testing::Not(testing::HasSubstr("nvmebalance")));
  }
}

TEST_F(Units, AreRatedBelowTwo) {
  for (const char* name : {"nvmebalance.service", "nvmebalance-port@.service"}) {
    const Finished run = run_program({"systemd-analyze", "security", "--offline=true", "--threshold=19", units / name});
    EXPECT_EQ(run.status, 0) << run.out;
  }
}

}  // namespace
}  // namespace nvmebalance
