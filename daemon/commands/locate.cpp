#include "commands/locate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "capture/source.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "discover/read.hpp"
#include "inputs.hpp"
#include "report/json_parts.hpp"

namespace nvmebalance {
namespace {

std::string location_as_json(const Location& location) {
  using Document = report::Json;
  Document controllers = Document::array(), drives = Document::array();
  for (const auto& [controller, node] : location.drives) {
    controllers.push_back(controller->label());
    drives.push_back({{"name", controller->label()},
                      {"node", node.physical ? Document(*node.physical) : Document()},
                      {"source", name_of(node.source)},
                      {"confidence", name_of(node.confidence)}});
  }
  const Document document{{"schema", report::schema_version},
                          {"controllers", controllers},
                          {"nodes", location.nodes},
                          {"cpus", location.cpus.empty() ? Document() : Document(location.cpus.list())},
                          {"drives", drives},
                          {"other_disks", location.other_disks}};
  return report::printed(document);
}

std::string location_in_brief(const Location& location) {
  if (location.drives.empty()) return "is not on an NVMe drive";
  if (location.nodes.empty()) return "is on an unknown node";
  std::vector<unsigned> nodes;
  nodes.reserve(location.nodes.size());
  for (const NodeId node : location.nodes) nodes.push_back(number(node));
  if (!location.is_known()) {
    return fmt::format("is partly on node{} {}, and partly on an unknown node", nodes.size() > 1 ? "s" : "",
                       fmt::join(nodes, ", "));
  }
  return fmt::format("{} {}, CPUs {}", nodes.size() > 1 ? "spans nodes" : "is on node", fmt::join(nodes, ", "),
                     location.cpus.empty() ? "unknown" : location.cpus.list());
}

std::string location_as_text(const std::string& path, const Location& location) {
  std::string text = printable(path) + ' ' + location_in_brief(location) + '\n';
  const auto add = [&](const std::string& line) { text += "  " + printable(line) + '\n'; };
  for (const auto& [controller, node] : location.drives) {
    const auto where = node.physical ? fmt::format("node {} ({})", number(*node.physical), name_of(node.confidence))
                                     : std::string{"node unknown"};
    add(fmt::format("{}: {}: {}", controller->label(), where, node.evidence));
  }
  for (const auto& disk : location.other_disks) add(disk + ": not NVMe");
  for (const auto& dead_end : location.dead_ends) add(dead_end);
  return text;
}

}  // namespace

ExitStatus with_location(const Options& options, const UseLocation& use) {
  const auto source = open_source(options.root);
  if (!source) return console::refuse(source.error());
  const auto loaded = load_policy(options.config, *source->root);
  if (!loaded) return console::refuse(loaded.error());
  const auto stack = read_block_stack(*source->root, options.path);
  if (!stack) return console::fail(stack.error());

  const Snapshot snapshot = read_snapshot(*source->root);
  console::warn(snapshot.warnings);
  const auto node_by_rule = [&](const Controller& controller) {
    const Rule* rule = loaded->policy.rule_for(controller, snapshot.volumes);
    return rule != nullptr ? rule->node : std::nullopt;
  };
  return use(snapshot, loaded->policy, locate(snapshot, *stack, node_by_rule));
}

ExitStatus locate_command(const Options& options) {
  return with_location(options, [&](const Snapshot&, const Policy&, const Location& location) {
    if (options.format != Format::Json) return console::print(location_as_text(options.path, location));
    for (const auto& dead_end : location.dead_ends) console::note(dead_end);
    return console::print(location_as_json(location));
  });
}

}  // namespace nvmebalance
