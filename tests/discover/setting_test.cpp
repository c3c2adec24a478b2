#include "discover/helpers.hpp"

namespace nvmebalance {
namespace {

TEST(Setting, EachKindHasOneLastingName) {
  const std::vector<std::string_view> names{"irqbalance-ban",
                                            "irq-affinity",
                                            "thread-affinity",
                                            "rq-affinity",
                                            "workqueue-scope",
                                            "workqueue-strict",
                                            "workqueue-cpumask",
                                            "io-cpu",
                                            "cpu-affinity-list",
                                            "nic-irq-affinity",
                                            "rfs-table",
                                            "rfs-flows",
                                            "rps",
                                            "xps",
                                            "managed-irq-cpu",
                                            "worker-cpu"};
  for (std::size_t index = 0; index < names.size(); ++index) {
    EXPECT_EQ(name_of(static_cast<SettingKind>(index)), names[index]);
    EXPECT_EQ(setting_kind_named(names[index]), static_cast<SettingKind>(index));
  }
  EXPECT_EQ(setting_kind_named("RPS"), std::nullopt);
}

TEST(Setting, OneSetHasOneValueHoweverItIsSpelt) {
  for (const char* mask : {"00000000,000000f0\n", "00,000000f0\n", "F0"}) {
    EXPECT_EQ(value_from_file(SettingKind::Rps, mask), "4-7");
    EXPECT_EQ(value_from_file(SettingKind::IrqAffinity, mask, "/proc/irq/42/smp_affinity"), "4-7");
  }
  EXPECT_EQ(value_from_file(SettingKind::IrqAffinity, "4,5,6-7\n", "/proc/irq/42/smp_affinity_list"), "4-7");
  EXPECT_EQ(value_from_file(SettingKind::WorkqueueScope, "default (cache)\n"), "default");
  EXPECT_EQ(value_from_file(SettingKind::IoCpu, "-1\n"), "unbound");
  EXPECT_EQ(value_from_file(SettingKind::CpuAffinityList, "(null)\n"), "");
}

TEST(Setting, AWideMaskIsWrittenWithNoEmptyGroup) {
  EXPECT_EQ(value_to_file(SettingKind::IrqAffinity, "100", "/proc/irq/42/smp_affinity_list"), "100\n");
  EXPECT_EQ(value_to_file(SettingKind::IrqAffinity, "100", "/proc/irq/42/smp_affinity"),
            "10,00000000,00000000,00000000\n");
  EXPECT_EQ(value_to_file(SettingKind::Xps, ""), "0\n");
  EXPECT_EQ(value_to_file(SettingKind::CpuAffinityList, ""), "\n");
}

TEST(Setting, GarbageIsNoValue) {
  EXPECT_FALSE(value_from_file(SettingKind::RqAffinity, ""));
  EXPECT_FALSE(value_from_file(SettingKind::RfsFlows, "-4"));
  EXPECT_FALSE(value_from_file(SettingKind::Rps, "0-3"));
  EXPECT_FALSE(value_from_file(SettingKind::WorkqueueScope, "\x1b[2J"));
}

}  // namespace
}  // namespace nvmebalance
