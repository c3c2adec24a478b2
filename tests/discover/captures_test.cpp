#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "capture/archive.hpp"
#include "discover/cpu/cpu_groups.hpp"
#include "discover/helpers.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"

namespace nvmebalance {
namespace {

class Captures : public testing::Test {
 protected:
  void SetUp() override {
    std::ifstream file{NVMEBALANCE_CAPTURES "/truth.json"};
    if (!file) GTEST_SKIP() << "no captures in " NVMEBALANCE_CAPTURES;
    truths = nlohmann::json::parse(file);
  }

  static MemoryRoot load(const std::string& name) {
    return read_archive(NVMEBALANCE_CAPTURES "/" + name + ".tar.xz").value();
  }

  nlohmann::json truths;
};

void expect_processors(const Processors& processors, const nlohmann::json& truth) {
  EXPECT_EQ(processors.online.list(), truth["online_cpus"].is_null() ? "" : truth["online_cpus"].get<std::string>());
  nlohmann::json nodes = nlohmann::json::object();
  for (const Node& node : processors.nodes) {
    nodes[std::to_string(number(node.id))] = node.cpus.list();
    const nlohmann::json& with_memory = truth["memory_nodes"];
    EXPECT_EQ(node.has_memory,
              with_memory.is_null() || std::count(with_memory.begin(), with_memory.end(), number(node.id)) > 0);
  }
  const bool without_numa = truth["nodes"].empty() && !processors.online.empty();
  EXPECT_EQ(nodes, (without_numa ? nlohmann::json{{"0", truth["online_cpus"]}} : truth["nodes"]));
}

void expect_controllers(const std::vector<Controller>& controllers, const nlohmann::json& truth) {
  EXPECT_EQ(controllers.size(), std::max(truth["nvme"].size(), truth["nvme_controllers"].size()));
  for (const auto& [list, field, member] :
       {std::tuple{"nvme", "address", &Controller::address}, {"nvme_controllers", "name", &Controller::name}}) {
    for (const nlohmann::json& expected : truth[list]) {
      const auto found = std::ranges::find(controllers, expected[field].get<std::string>(), member);
      ASSERT_NE(found, controllers.end()) << expected;
      const nlohmann::json actual{{"address", found->address},
                                  {"transport", found->transport},
                                  {"numa_node", found->reported_node.value_or(-2)}};
      for (const auto& [key, value] : actual.items()) {
        EXPECT_TRUE(!expected.contains(key) || expected[key].is_null() || expected[key] == value) << expected << actual;
      }
    }
  }
}

TEST_F(Captures, GiveTheCpusNodesAndControllersThatAnotherReaderFound) {
  for (const auto& [name, truth] : truths.items()) {
    SCOPED_TRACE(name);
    const Snapshot snapshot = read_snapshot(load(name));
    expect_processors(snapshot.processors, truth);
    expect_controllers(snapshot.controllers, truth);
  }
}

TEST_F(Captures, TieInterruptsToADriveThatHasNoDriverDirectory) {
  const Snapshot snapshot = read_snapshot(load("dell-r740xd-2n-nvme-irq"));
  const auto queues = queues_of(snapshot, snapshot.controllers.at(0));
  ASSERT_EQ(queues.size(), 33);
  EXPECT_EQ(queues[2], "q2 from 3 irq 246 on 3");

  const Snapshot untied = read_snapshot(load("dell-r640-2n-irq"));
  EXPECT_THAT(untied.warnings.at(0).cause, testing::EndsWith("nvme0, nvme1, nvme2, nvme3"));
  EXPECT_EQ(untied.processors.isolated, cpus("5-10"));
}

TEST_F(Captures, GiveTheSameCoresCachesAndPackagesAsHwloc) {
  unsigned compared = 0;
  for (const auto& [name, truth] : truths.items()) {
    MemoryRoot tree = load(name);
    // Without CPU directories hwloc turns to the machine that it runs on.
    if (!tree.exists("/sys/devices/system/cpu")) continue;
    const Processors ours = read_snapshot(tree).processors;

    MemoryRoot cpu_files;
    for (const auto& [path, entry] : tree.entries()) {
      const bool is_needed = path.starts_with("/sys/devices/system/cpu/") && !path.ends_with("_list");
      if (is_needed && entry.type == MemoryRoot::Entry::Type::File) cpu_files.add_file(path, entry.content);
    }
    const TemporaryDirectory directory;
    unpack(cpu_files, directory.path());
    Processors theirs{.online = ours.online};
    ::setenv("HWLOC_FSROOT", directory.path().c_str(), 1);
    EXPECT_TRUE(reading::environment_steers_hwloc());
    EXPECT_TRUE(reading::group_cpus_with_hwloc(theirs)) << name;
    ::unsetenv("HWLOC_FSROOT");

    for (const auto& [id, cpu] : ours.cpus) {
      const auto groups = [](const Cpu& of) {
        return std::array{spell(of.core), spell(of.l2), spell(of.l3), spell(of.package)};
      };
      EXPECT_EQ(groups(cpu), groups(theirs.cpus[id])) << name << " CPU " << number(id);
    }
    ++compared;
  }
  EXPECT_GE(compared, 19);
}

}  // namespace
}  // namespace nvmebalance
