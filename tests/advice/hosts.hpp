#pragma once

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "report/status.hpp"
#include "report/status_view.hpp"
#include "volumes/hosts.hpp"

namespace nvmebalance {

// Paths nvme0, nvme1, ... of nvme0n1, with one queue each and their bound workers on node 0.
inline FakeHost array_host(unsigned paths, FakeWorkqueue workqueue = FakeWorkqueue::Bound,
                           const FakeMachine& machine = {}) {
  FakeHost host{machine};
  host.load_tcp_module({.workqueue = workqueue});
  host.add_nic({.affinity = {"0", "1"}});
  for (unsigned path = 0; path < paths; ++path) {
    const std::string directory =
        host.add_tcp_controller({.traddr = fmt::format("192.0.2.{}", 10 + path), .multipath = 0});
    host.write(directory + "/reset_controller", "");
    host.write(directory + "/fast_io_fail_tmo", "off");
    host.write(directory + "/dhchap_secret", "none");
  }
  return host;
}

inline Scene loaded_from_cpu_5(const FakeHost& host, std::string_view policy = "") {
  Scene scene{host, policy};
  for (const Controller& controller : scene.snapshot.controllers) scene.load(controller.name, CpuRates{});
  scene.load("nvme0", "5");
  return scene;
}

// With its wrapping undone.
inline std::string on_one_line(std::string_view text) { return fmt::to_string(fmt::join(split(text), " ")); }

inline std::string plan_text(const Scene& scene, Rows rows = Rows::Folded) {
  const Plan plan = scene.plan();
  return to_table({scene.snapshot, scene.activity, scene.policy, plan}, rows);
}

inline std::string status_text(const Scene& scene, const Screen& screen = {}) {
  const Plan plan = scene.plan();
  const std::string answer = to_status_json({scene.snapshot, scene.activity, scene.policy, plan}, {{}, {}}, {});
  return to_screen(parse_status(answer).value(), screen);
}

using testing::AllOf;
using testing::ContainsRegex;

}  // namespace nvmebalance
