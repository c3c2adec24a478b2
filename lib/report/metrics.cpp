#include "report/metrics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// The format wants all samples of a metric together, so each is opened once and then filled.
class Exposition {
 public:
  void open(std::string_view name, std::string_view help) {
    name_ = fmt::format("nvmebalance_{}", name);
    text_ +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, name.ends_with("_total") ? "counter" : "gauge");
  }

  void sample(Labels labels, auto value) {
    std::vector<std::string> pairs;
    for (const auto& [name, text] : labels) pairs.push_back(fmt::format("{}=\"{}\"", name, escaped(text)));
    text_ += pairs.empty() ? fmt::format("{} {}\n", name_, value)
                           : fmt::format("{}{{{}}} {}\n", name_, fmt::join(pairs, ","), value);
  }

  void single(std::string_view name, std::string_view help, auto value) {
    open(name, help);
    sample({}, value);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static std::string escaped(std::string_view text) {
    std::string safe;
    for (const char letter : printable(text)) {
      if (letter == '\\' || letter == '"') safe += '\\';
      safe += letter;
    }
    return safe;
  }

  std::string text_;
  std::string name_;
};

std::string node_label(std::optional<NodeId> node) { return node ? fmt::to_string(number(*node)) : ""; }

void expose_controllers(Exposition& out, const Report& report) {
  const auto for_each = [&](const auto& add) {
    for (std::size_t i = 0; i < report.plan.controllers.size(); ++i) {
      add(report.snapshot.controllers.at(i).label(), report.plan.controllers[i]);
    }
  };
  out.open("locality_ratio", "Share of the finishing work that runs on the submitter's node.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    if (plan.now.overall) out.sample({{"controller", name}, {"part", "overall"}}, *plan.now.overall);
    for (const auto& [part, share] : plan.now.parts) {
      if (share) out.sample({{"controller", name}, {"part", name_of(part)}}, *share);
    }
  });
  out.open("cache_locality_ratio", "Share of the finishing work that runs in the submitter's last-level cache.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    if (plan.now.cache) out.sample({{"controller", name}}, *plan.now.cache);
  });
  out.open("data_locality_ratio",
           "Share of the requests that are submitted on the node or socket of the drive or NIC.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    if (plan.data.same_node) out.sample({{"controller", name}, {"domain", "node"}}, *plan.data.same_node);
    if (plan.data.same_socket) out.sample({{"controller", name}, {"domain", "socket"}}, *plan.data.same_socket);
  });
  out.open("submitters_ratio", "Share of the requests that each node submits.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    for (const auto& [node, share] : plan.submitters_by_node)
      out.sample({{"controller", name}, {"node", node_label(node)}}, share);
  });
  out.open("requests_per_second", "Requests that were submitted, in the latest sample.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    if (plan.rate) out.sample({{"controller", name}}, std::llround(*plan.rate));
  });
  out.open("controller_info", "What a controller is.");
  for (const Controller& controller : report.snapshot.controllers) {
    out.sample({{"controller", controller.label()},
                {"transport", controller.transport},
                {"address", controller.address},
                {"model", controller.model},
                {"serial", controller.serial}},
               1);
  }
  out.open("verdict", "1 for a controller's verdict and 0 for the others.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    for (const Verdict verdict : all_verdicts) {
      out.sample({{"controller", name}, {"verdict", name_of(verdict)}}, verdict == plan.verdict ? 1 : 0);
    }
  });
  out.open("node_info", "The node that a controller is on, and how that is known.");
  for_each([&](const std::string& name, const ControllerPlan& plan) {
    out.sample({{"controller", name},
                {"physical", node_label(plan.node.physical)},
                {"effective", node_label(plan.effective_node)},
                {"source", name_of(plan.node.source)},
                {"confidence", name_of(plan.node.confidence)}},
               1);
  });
}

void expose_host(Exposition& out, const Report& report) {
  std::set<std::pair<std::string_view, std::string_view>> distinct;
  for (const Advice& advice : report.plan.advice) distinct.emplace(advice.controller, advice.id);
  out.open("advice", "1 for each piece of advice that stands.");
  for (const auto& [controller, id] : distinct) out.sample({{"controller", controller}, {"id", id}}, 1);
  out.open("info", "The policy's mode and the observer in use.");
  out.sample({{"mode", name_of(report.policy.mode)}, {"observer", name_of(report.activity.source)}}, 1);
  out.single("overloaded_cpus", "Saturated CPUs that finish I/O.", report.plan.overloaded.size());
  out.single("cpus_with_room", "CPUs that could take work from the overloaded ones.", report.plan.has_room.size());
  out.single("withheld_changes", "Changes that are wanted but kept back.", report.plan.withheld.size());
}

void expose_daemon(Exposition& out, const DaemonCounters& counters) {
  out.open("changes_total", "Settings written.");
  for (const auto& [key, count] : counters.changes) {
    out.sample({{"kind", name_of(key.first)}, {"reason", name_of(key.second)}}, count);
  }
  out.single("failures_total", "Writes that failed.", counters.failures);
  out.single("passes_total", "Times that the daemon has looked for something to do.", counters.passes);
  out.single("process_cpu_seconds_total", "CPU time that the daemon has used.", counters.cpu_seconds);
  out.single("process_resident_memory_bytes", "The daemon's resident memory.", counters.resident_bytes);
}

}  // namespace

void DaemonCounters::count(std::span<const Outcome> outcomes) {
  for (const Outcome& outcome : outcomes) {
    if (outcome.status == Outcome::Status::Written) ++changes[{outcome.change.setting.kind, outcome.change.reason}];
    if (outcome.status == Outcome::Status::Failed) ++failures;
  }
}

std::string to_metrics(const Report& report, const DaemonCounters& counters) {
  Exposition out;
  expose_controllers(out, report);
  expose_host(out, report);
  expose_daemon(out, counters);
  return out.text();
}

}  // namespace nvmebalance
