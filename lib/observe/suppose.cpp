#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "observe/observer.hpp"

namespace nvmebalance {
namespace {

constexpr double supposed_requests_per_cpu = 200'000;

struct Wish {
  std::string controller;  // empty for a bare list
  CpuSet cpus;
};

Result<Wish> parse_wish(std::string_view text, const Snapshot& snapshot) {
  const std::string where = "--submitters " + quote(text);
  Wish wish;
  if (const auto equals = text.find('='); equals != std::string_view::npos) {
    wish.controller = trim(text.substr(0, equals));
    text.remove_prefix(equals + 1);
    if (wish.controller.empty() || std::ranges::count(snapshot.controllers, wish.controller, &Controller::name) == 0) {
      return failure(where, fmt::format("there is no controller named {}", quote(wish.controller)));
    }
  }
  const auto cpus = CpuSet::parse_list(text);
  if (!cpus) return failure(where, cpus.error().cause);
  if (cpus->empty()) return failure(where, "the list of CPUs is empty");
  wish.cpus = *cpus & snapshot.processors.online;
  if (wish.cpus.empty()) {
    return failure(where, fmt::format("none of these CPUs is online (online: {})", snapshot.processors.online.list()));
  }
  return wish;
}

}  // namespace

Result<Activity> suppose_submitters(Activity seen, const Snapshot& snapshot, std::span<const std::string> wishes) {
  if (wishes.empty()) return seen;

  std::map<std::string, CpuSet> loads;
  CpuSet for_the_rest;
  for (const auto& text : wishes) {
    const auto wish = parse_wish(text, snapshot);
    if (!wish) return failure(wish);
    (wish->controller.empty() ? for_the_rest : loads[wish->controller]) |= wish->cpus;
  }
  for (const auto& controller : snapshot.controllers) {
    if (!controller.name.empty() && !for_the_rest.empty()) loads.try_emplace(controller.name, for_the_rest);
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
  return seen;
}

}  // namespace nvmebalance
