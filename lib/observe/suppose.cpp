#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "observe/observer.hpp"

namespace nvmebalance {
namespace {

// By the planner's estimate, finishing this many requests saturates a CPU. So even a single submitter shows a pile-up.
constexpr double supposed_requests_per_cpu = 400'000;

struct SupposedLoad {
  std::string controller;  // empty for a bare list
  CpuSet cpus;
};

Result<SupposedLoad> parse_load(std::string_view text, const Snapshot& snapshot) {
  const std::string where = "--submitters " + quote(text);
  SupposedLoad load;
  if (const auto equals = text.find('='); equals != std::string_view::npos) {
    load.controller = trim(text.substr(0, equals));
    text.remove_prefix(equals + 1);
    if (load.controller.empty() || std::ranges::count(snapshot.controllers, load.controller, &Controller::name) == 0) {
      return failure(where, fmt::format("there is no controller named {}", quote(load.controller)));
    }
  }
  const auto cpus = CpuSet::parse_list(text);
  if (!cpus) return failure(where, cpus.error().cause);
  if (cpus->empty()) return failure(where, "the list of CPUs is empty");
  load.cpus = *cpus & snapshot.processors.online;
  if (load.cpus.empty()) {
    return failure(where, fmt::format("none of these CPUs is online (online: {})", snapshot.processors.online.list()));
  }
  return load;
}

}  // namespace

Result<Activity> suppose_submitters(Activity seen, const Snapshot& snapshot, std::span<const std::string> arguments) {
  if (arguments.empty()) return seen;

  std::map<std::string, CpuSet> loads;
  CpuSet for_the_rest;
  for (const auto& text : arguments) {
    const auto load = parse_load(text, snapshot);
    if (!load) return failure(load);
    (load->controller.empty() ? for_the_rest : loads[load->controller]) |= load->cpus;
  }
  for (const auto& controller : snapshot.controllers) {
    if (controller.name.empty() || controller.admin_only || for_the_rest.empty()) continue;
    loads.try_emplace(controller.name, for_the_rest);
  }

  std::map<CpuId, unsigned> controllers_served;
  for (const auto& [name, cpus] : loads) {
    for (const CpuId cpu : cpus) ++controllers_served[cpu];
  }
  for (const auto& [name, cpus] : loads) {
    auto& controller = seen.controllers[name];
    controller = {.source = ActivitySource::Supposed, .wire_bytes = controller.wire_bytes};
    for (const CpuId cpu : cpus) controller.submitted[cpu] = supposed_requests_per_cpu / controllers_served[cpu];
  }
  seen.source = ActivitySource::Supposed;
  seen.limitation.clear();
  // How busy the CPUs were says nothing about another load.
  seen.cpu_busy.clear();
  seen.cpu_interrupts.clear();
  return seen;
}

}  // namespace nvmebalance
