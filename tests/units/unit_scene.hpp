#pragma once

#include <fmt/format.h>

#include "plan/scene.hpp"

namespace nvmebalance {

inline const std::string database = R"(db\x2dmain@1.service)";
inline const std::string database_group = "/sys/fs/cgroup/system.slice/" + database;
inline const SettingId database_cpus{SettingKind::UnitCpus, database, ""};

// A running unit with one thread, whose id is `thread`.
inline void add_unit(FakeHost& host, const std::string& group, int thread = 100, const char* mask = "0-7") {
  host.write("/sys/fs/cgroup/cgroup.controllers", "cpuset cpu io memory");
  host.write("/sys/fs/cgroup/cpuset.cpus.effective", "0-7");
  host.write(group + "/cgroup.events", "populated 1\nfrozen 0");
  host.write(group + "/cgroup.threads", std::to_string(thread));
  host.write(fmt::format("/proc/{}/status", thread), fmt::format("Name:\tdb\nCpus_allowed_list:\t{}", mask));
}

// A drive on node 1 with a queue for each node, and the database.
inline FakeHost database_host(const FakeMachine& machine = {}) {
  FakeHost host = with_drive({.vectors = FakeVectors::Managed}, machine);
  host.write("/sys/devices/system/node/node1/meminfo",
             "Node 1 MemFree: 1048576 kB\nNode 1 Active(anon): 9999999 kB\nNode 1 Inactive(file): 1048576 kB");
  add_unit(host, database_group);
  return host;
}

// The database is listed, and submits from both nodes while it keeps one CPU busy.
struct UnitScene : Scene {
  explicit UnitScene(const FakeHost& host = database_host(), const std::string& pattern = "db*@*.service")
      : Scene{read_snapshot(host.root(), {.applications = {pattern}})} {
    policy.applications = {pattern};
    submit("nvme0", "0-7");
    busy("0-7", 0.125);
    state().demand = {.cpus = 1};
  }

  void submit(const std::string& controller, std::string_view from, double rate = 10'000) {
    load(controller, from, rate);
    activity.controllers[controller].units[database].submitted = evenly(cpus(from), rate);
  }
  UnitState& state() { return activity.units[database]; }
  std::string obstacle() const {
    const Plan made = plan();
    const auto& found = made.units.at(0).obstacle;
    EXPECT_EQ(targets(made, SettingKind::UnitCpus).empty(), found.has_value());
    return found ? std::string{name_of(*found)} : "";
  }
};

}  // namespace nvmebalance
