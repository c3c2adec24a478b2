#include <gmock/gmock.h>

#include "capture/recorder.hpp"
#include "discover/pci/read_pci.hpp"
#include "hosts.hpp"

namespace nvmebalance {
namespace {

PciTree tree_without_warnings(const Root& root) {
  std::vector<Error> warnings;
  PciTree tree = read_pci_tree(root, warnings);
  EXPECT_THAT(warnings, testing::IsEmpty());
  return tree;
}

TEST(PciTree, ReadsADriveWithOrWithoutTheBusDirectory) {
  FakeHost host;
  const std::string path = host.add_drive();
  host.write(path + "/current_link_speed", "2.5 GT/s");
  host.write(path + "/max_link_speed", "Unknown");
  for (const char* removed : {"/nothing", "/sys/bus/pci/devices"}) {
    host.remove(removed);
    const PciFunction drive = tree_without_warnings(host.root()).functions.at("0000:81:00.0");
    EXPECT_TRUE(drive.is_nvme());
    EXPECT_EQ(drive.path, path);
    EXPECT_EQ(drive.driver, "nvme");
    EXPECT_EQ(drive.root_bus, "0000:80");
    EXPECT_EQ(drive.link.value().gigatransfers, 2.5);
    EXPECT_EQ(drive.link.value().lanes, 4);
    EXPECT_FALSE(drive.best_link);
  }
}

TEST(PciTree, ADriveBehindVmdTakesTheNodeOfTheVmdBridge) {
  FakeHost host;
  const std::string port = host.add_pci_function("0000:80:05.5", 0x010400, 1) + "/pci10000:00/10000:00:02.0";
  host.remove("/sys/bus/pci");
  host.write(port + "/class", "0x060400");
  host.write(port + "/10000:01:00.0/class", "0x010802");
  const PciFunction drive = tree_without_warnings(host.root()).functions.at("10000:01:00.0");
  EXPECT_EQ(drive.root_bus, "0000:80");
  EXPECT_THAT(drive.bridges, testing::ElementsAre("10000:00:02.0", "0000:80:05.5"));
  EXPECT_EQ(answer(host), "1 bus likely");
}

TEST(PciTree, GarbledFilesCostOneWarning) {
  FakeHost host;
  const std::string path = host.add_drive();
  host.add_drive();
  host.write(path + "/class", "0x01");
  host.write(path + "/numa_node", "one");
  std::vector<Error> warnings;
  const PciTree tree = read_pci_tree(host.root(), warnings);
  EXPECT_EQ(warnings.size(), 1);
  EXPECT_EQ(tree.functions.at("0000:81:00.0").reported_node, std::nullopt);
  EXPECT_EQ(tree.functions.at("0000:82:00.0").reported_node, 1);
}

TEST(PciTree, LooksForMoreEvidenceOnlyWhenANodeIsInDoubt) {
  for (const int node : {1, -1}) {
    FakeHost host;
    host.add_drive({.node = node});
    const std::string bystander = host.add_pci_function("0000:00:08.0", 0x088000, 0);
    host.write("/sys/firmware/acpi/tables/SRAT", "SRAT");
    const Recorder recorder{host.root()};
    tree_without_warnings(recorder);
    EXPECT_EQ(recorder.recording().exists(bystander + "/numa_node"), node == -1);
    EXPECT_EQ(recorder.recording().exists("/sys/firmware"), node == -1);
  }
}

}  // namespace
}  // namespace nvmebalance
