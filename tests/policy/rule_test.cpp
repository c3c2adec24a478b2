#include "policy/helpers.hpp"

namespace nvmebalance {
namespace {

Controller drive() {
  return {.name = "nvme0", .transport = "pcie", .address = "0000:3b:00.0", .serial = "S1A", .model = "Fast SSD"};
}

Controller target() {
  return {.name = "nvme12",
          .transport = "tcp",
          .address = "traddr=192.0.2.10,trsvcid=4420",
          .nqn = "nqn.2020-01.example:db/1",
          .connection = Connection{.traddr = "192.0.2.10"}};
}

TEST(Rule, EveryGlobMustFit) {
  const struct {
    std::string match;
    bool fits_drive, fits_target;
  } cases[] = {
      {"", true, true},
      {"name: 'nvme?'", true, false},
      {"name: nvme1", false, false},
      {"transport: TCP", false, true},
      {"transport: PCI*", true, false},
      {"address: '0000:3B:00.0'", true, false},
      {"address: '3b:00.0'", true, false},
      {"address: 192.0.2.10", false, true},
      {"address: 192.0.2.1", false, false},
      {"address: '*trsvcid=4420*'", false, true},
      {"serial: 'S[0-9]A'", true, false},
      {"model: Fast *", true, false},
      {"nqn: '*:db*'", false, true},
      {"transport: pcie, name: nvme12", false, false},
  };
  for (const auto& [match, fits_drive, fits_target] : cases) {
    const Policy policy = parsed("rules: [match: {" + match + "}]");
    EXPECT_EQ(policy.rule_for(drive(), {}) != nullptr, fits_drive) << match;
    EXPECT_EQ(policy.rule_for(target(), {}) != nullptr, fits_target) << match;
  }
}

TEST(Rule, TheFirstMatchWins) {
  const Policy policy = parsed("rules: [{match: {transport: tcp}, node: 1}, {node: 2}, {node: 3}]");
  EXPECT_EQ(policy.rule_for(target(), {})->node, NodeId{1});
  EXPECT_EQ(policy.rule_for(drive(), {})->node, NodeId{2});
}

}  // namespace
}  // namespace nvmebalance
