#include <fmt/format.h>

#include "base/text.hpp"
#include "policy/helpers.hpp"
#include "support/temporary_directory.hpp"

namespace nvmebalance {
namespace {

TEST(InstallPolicy, GoesToEtcAndKeepsTheOperatorsOwn) {
  const TemporaryDirectory stage;
  const std::string install =
      fmt::format("DESTDIR={} {} -DCMAKE_INSTALL_PREFIX=/usr -P {}", shell_word(stage.path()),
                  shell_word(CMAKE_PROGRAM), shell_word(NVMEBALANCE_BUILD "/config/cmake_install.cmake"));
  ASSERT_EQ(std::system(install.c_str()), 0);
  EXPECT_EQ(stage.read("/etc/nvmebalance/policy.yaml"), source_file("config/policy.yaml"));

  stage.write("/etc/nvmebalance/policy.yaml", "mode: observe");
  ASSERT_EQ(std::system(install.c_str()), 0);
  EXPECT_EQ(stage.read("/etc/nvmebalance/policy.yaml"), "mode: observe");
}

}  // namespace
}  // namespace nvmebalance
