#include "topology/probe.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "discover/nvme/probe_store.hpp"
#include "discover/nvme/queue_grant.hpp"
#include "discover/read.hpp"
#include "report/json_parts.hpp"
#include "topology/location.hpp"
#include "topology/this_thread.hpp"

namespace nvmebalance {
namespace {

struct ProbeFinding {
  LatencyComparison reads;
  std::string conclusion;
  std::optional<unsigned> queue_cap;
};

Result<const Controller*> controller_to_probe(const Root& root, const Snapshot& snapshot, const std::string& device) {
  const bool is_bare_name = device.starts_with("nvme") && device.find('/') == std::string::npos;
  const auto stack = read_block_stack(root, is_bare_name ? fmt::format("/dev/{}", device) : device);
  if (!stack) return failure(stack);
  const auto drives = locate(snapshot, *stack).drives;
  if (drives.empty()) return failure(device, "not an NVMe drive");
  if (drives.size() > 1) return failure(device, "leads to several controllers; name one of them");
  return drives.front().controller;
}

ProbeFinding unmeasured(std::string_view conclusion) {
  ProbeFinding finding;
  finding.conclusion = conclusion;
  return finding;
}

Result<ProbeFinding> probe_target(const Controller& controller) {
  return ask_for_queue_cap(controller).map([](unsigned cap) {
    return ProbeFinding{{}, fmt::format("the target grants at most {} I/O queue{}", cap, cap == 1 ? "" : "s"), cap};
  });
}

Result<ProbeFinding> probe_drive(const Snapshot& snapshot, const Controller& controller) {
  const auto plan =
      this_thread::allowed_cpus().and_then([&](const CpuSet& cpus) { return plan_probe(snapshot, controller, cpus); });
  if (!plan) return failure(plan);
  if (plan->sites.size() < 2) return unmeasured("no difference: only one node has CPUs");
  if (!plan->is_fair) {
    return unmeasured("no difference can be measured: its interrupts are nearer to some nodes");
  }
  const auto rounds = time_reads(fmt::format("/dev/{}", plan->disk), plan->sites);
  if (!rounds) return failure(rounds);
  const auto reads = compare_latencies(*rounds);
  if (!reads.nearest) return ProbeFinding{reads, "no difference between the nodes that distance would explain"};
  return ProbeFinding{reads,
                      fmt::format("nearest to node {}, by {:.2f} µs", number(*reads.nearest), reads.lead.count())};
}

// A probe that could measure nothing leaves the earlier answer in place.
Result<void> store_finding(const DirectoryRoot& root, const Controller& controller, const ProbeFinding& finding) {
  if (finding.queue_cap) return store_queue_cap(root, controller, *finding.queue_cap);
  if (finding.reads.medians.empty()) return {};
  return store_probed_node(root, controller, finding.reads.nearest);
}

std::string finding_as_text(const Controller& controller, const ProbeFinding& finding) {
  std::string text = fmt::format("{}: {}\n", printable(controller.label()), finding.conclusion);
  for (const auto& [node, latency] : finding.reads.medians) {
    text += fmt::format("  from node {}: {:.2f} µs\n", number(node), latency.count());
  }
  return text;
}

std::string finding_as_json(const Controller& controller, const ProbeFinding& finding) {
  using Document = report::Json;
  Document medians = Document::object();
  for (const auto& [node, latency] : finding.reads.medians) medians[std::to_string(number(node))] = latency.count();
  const Document document{{"schema", report::schema_version},
                          {"controller", controller.label()},
                          {"node", finding.reads.nearest ? Document(*finding.reads.nearest) : Document()},
                          {"median_microseconds", medians},
                          {"queue_cap", finding.queue_cap ? Document(*finding.queue_cap) : Document()},
                          {"text", finding.conclusion}};
  return report::printed(document);
}

}  // namespace

ExitStatus probe_command(const Options& options) {
  const auto root = DirectoryRoot::live();
  if (!root) return console::fail(root.error());
  const Snapshot snapshot = read_snapshot(*root);
  console::warn(snapshot.warnings);
  const auto found = controller_to_probe(*root, snapshot, options.path);
  if (!found) return console::fail(found.error());
  const Controller& controller = **found;
  const auto finding = controller.connection ? probe_target(controller) : probe_drive(snapshot, controller);
  if (!finding) return console::fail(finding.error());

  const auto stored = store_finding(*root, controller, *finding);
  const auto printed =
      console::print((options.format == Format::Json ? finding_as_json : finding_as_text)(controller, *finding));
  return stored ? printed : console::fail(stored.error());
}

}  // namespace nvmebalance
