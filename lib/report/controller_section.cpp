#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "report/gain.hpp"
#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"
#include "report/units.hpp"

namespace nvmebalance::report {
namespace {

constexpr std::size_t most_groups = 5;    // beyond this, controllers fold although their details differ
constexpr std::size_t most_variants = 4;  // of one row in a group
constexpr std::size_t most_nodes = 4;     // in a row of submitters

std::string labels_of(const Group& group, Rows rows) {
  return name_list(mapped(group, [](const ReportedController* reported) { return reported->controller.label(); }),
                   rows);
}

std::string physical_node(const DeviceNode& node, bool with_evidence) {
  const std::string_view evidence = with_evidence ? std::string_view{node.evidence} : "";
  if (!node.physical) return evidence.empty() ? "unknown" : fmt::format("unknown ({})", evidence);
  return fmt::format("{}, {} ({})", number(*node.physical), name_of(node.confidence),
                     evidence.empty() ? fmt::format("source {}", name_of(node.source)) : evidence);
}

std::string working_node(const ControllerPlan& plan) {
  if (!plan.effective_node || plan.effective_node == plan.node.physical) return {};
  return fmt::format("using node {}, which submits most", number(*plan.effective_node));
}

std::string node_text(const Group& like) {
  const ControllerPlan& plan = like.front()->plan;
  const bool agree =
      grouped(like, [](const ReportedController* reported) { return reported->plan.node.evidence; }).size() == 1;
  return phrase({physical_node(plan.node, agree), working_node(plan)}, "; ");
}

auto node_likeness(const ReportedController* reported) {
  const ControllerPlan& plan = reported->plan;
  return std::tuple{plan.node.physical, plan.node.source, plan.node.confidence, plan.effective_node};
}

// The nodes whose share of the submitting does not round to 0%.
std::vector<NodeId> submitting_nodes(const ControllerPlan& plan) {
  std::vector<NodeId> nodes;
  for (const auto& [node, share] : plan.submitters_by_node) {
    if (share >= 0.005) nodes.push_back(node);
  }
  return nodes;
}

auto submitter_likeness(const ReportedController* reported) {
  const ControllerPlan& plan = reported->plan;
  return std::tuple{plan.idle, submitting_nodes(plan), plan.submitters_source == ActivitySource::Supposed};
}

std::string submitter_text(const Group& like, Rows rows) {
  const ControllerPlan& plan = like.front()->plan;
  const auto nodes = submitting_nodes(plan);
  if (nodes.empty()) return plan.idle ? "idle" : "unknown";
  CpuSet cpus;
  for (const ReportedController* reported : like) cpus |= reported->plan.submitters;
  const auto shares = mapped(nodes, [&](NodeId node) {
    const auto share = [&](const ReportedController* reported) {
      return std::optional{reported->plan.submitters_by_node.at(node)};
    };
    return fmt::format("node {} ({})", number(node), percent(mapped(like, share)));
  });
  const bool too_many = rows == Rows::Folded && nodes.size() > most_nodes;
  return phrase({too_many ? counted(nodes.size(), "node") : fmt::to_string(fmt::join(shares, ", ")),
                 cpus.empty() ? "" : "on " + cpu_list(cpus, rows),
                 plan.submitters_source == ActivitySource::Supposed ? "(supposed)" : ""});
}

// One row if the whole group is alike in this respect, else one for each variant, with its controllers' names.
void add_variants(Page& page, std::string_view label, const Group& group, auto likeness, auto text_of) {
  const auto variants = grouped(group, likeness);
  Group rest;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (variants.size() > most_variants && i + 1 >= most_variants) {
      rest.insert(rest.end(), variants[i].begin(), variants[i].end());
    } else {
      page.row(label,
               phrase({variants.size() == 1 ? "" : labels_of(variants[i], Rows::Folded), text_of(variants[i])}, ": "));
    }
  }
  if (!rest.empty()) page.row(label, fmt::format("{}: various", labels_of(rest, Rows::Folded)));
}

std::string network_text(const Group& like) {
  const Connection& connection = *like.front()->controller.connection;
  if (connection.interface.empty()) return "unknown";
  if (connection.ports.empty() || connection.ports == std::vector{connection.interface}) return connection.interface;
  return fmt::format("{} over {}", connection.interface, fmt::join(connection.ports, ", "));
}

std::string now_and_after(const Report& report, const std::string& now, const std::string& after) {
  if (now == after) return now;
  return fmt::format("{} {}, {} {}", now, report.outcomes ? "before" : "now", after,
                     report.outcomes ? "planned" : "after");
}

void add_locality(Page& page, const Report& report, const Group& group) {
  const auto figure = [&](Locality ControllerPlan::* when, std::optional<Part> part) {
    return percent(mapped(group, [&](const ReportedController* reported) {
      const Locality& locality = reported->plan.*when;
      if (!part) return locality.overall;
      return locality.parts.contains(*part) ? locality.parts.at(*part) : std::nullopt;
    }));
  };
  std::set<Part> parts;
  for (const ReportedController* reported : group) {
    for (const auto& [part, share] : reported->plan.now.parts) parts.insert(part);
  }
  bool any_known = false;
  const auto movement = [&](std::optional<Part> part) {
    std::string now = figure(&ControllerPlan::now, part);
    const std::string after = figure(&ControllerPlan::planned, part);
    any_known = any_known || now != "unknown" || after != "unknown";
    return part && now != after ? fmt::format("{} -> {}", now, after) : now_and_after(report, now, after);
  };
  const std::string overall = movement(std::nullopt);
  // The completion is not part of the overall figure, so it comes last.
  std::vector<Part> ordered{parts.begin(), parts.end()};
  std::ranges::stable_partition(ordered, [](Part part) { return part != Part::Completion; });
  const bool joins_worker = std::ranges::any_of(
      group, [](const ReportedController* reported) { return receive_path_joins_remote_worker(reported->plan); });
  const auto details = mapped(ordered, [&](Part part) {
    return phrase({name_of(part), movement(part), part == Part::Receive && joins_worker ? "to join the worker" : ""});
  });
  if (any_known) {
    page.row("locality", details.empty() ? overall : fmt::format("{} ({})", overall, fmt::join(details, ", ")));
  }
}

void add_cache(Page& page, const Report& report, const Group& group) {
  const auto figure = [&](Locality ControllerPlan::* when) {
    return percent(mapped(group, [&](const ReportedController* reported) { return (reported->plan.*when).cache; }));
  };
  const std::string now = figure(&ControllerPlan::now);
  const std::string after = figure(&ControllerPlan::planned);
  if (now == "unknown") return;
  page.row("cache", now_and_after(report, now, after == "unknown" ? now : after) +
                        " (finishes in the submitter's last-level cache)");
}

void add_data(Page& page, const Report& report, const Group& group) {
  const auto figure = [&](std::optional<double> DataLocality::* share) {
    return percent(mapped(group, [&](const ReportedController* reported) { return reported->plan.data.*share; }));
  };
  const std::string node = figure(&DataLocality::same_node);
  const std::string socket = figure(&DataLocality::same_socket);
  if (node == "unknown" || report.snapshot.processors.nodes.size() < 2) return;
  const bool spans =
      std::ranges::all_of(group, [](const ReportedController* reported) { return reported->plan.data.spans_nodes; });
  page.row("data", fmt::format("{} (submitted on the {}'s node{}){}", node,
                               group.front()->controller.connection ? "NIC" : "drive",
                               socket == node || socket == "unknown" ? "" : fmt::format("; {} on its socket", socket),
                               spans ? "; its volume spans nodes" : ""));
}

void add_units(Page& page, const Report& report, const Group& group, Rows rows) {
  const auto names = mapped(group, [](const ReportedController* reported) { return reported->controller.name; });
  for (const UnitShare& unit : busiest_units(report.activity, names)) {
    const std::string confined =
        unit.confined_to.empty() ? "" : fmt::format("(confined to {})", cpu_list(unit.confined_to, rows));
    page.row(
        "unit",
        phrase({phrase({unit.name, percent(unit.share), confined}), place_text(place_of(report, unit.name))}, ": "));
  }
}

std::string condition_of(const Controller& controller) {
  if (controller.name.empty()) return "not bound to the nvme driver";
  return controller.is_live() ? "" : controller.state;
}

std::string queue_counts(const Group& group) {
  const auto [fewest, most] = std::ranges::minmax(mapped(group, [](const ReportedController* reported) {
    return std::ranges::count_if(reported->controller.queues, is_io_queue);
  }));
  if (most == 0) return {};
  return fmt::format("{}{}{}", fewest == most ? "" : fmt::format("{}-", fewest), counted(most, "I/O queue"),
                     group.size() == 1 ? "" : " each");
}

std::string heading_of(const Group& group, Rows rows) {
  const Controller& first = group.front()->controller;
  const ControllerPlan& plan = group.front()->plan;
  const std::string& address = first.connection ? first.connection->traddr : first.address;
  const std::string what = group.size() > 1 ? counted(group.size(), phrase({first.transport, "controller"}))
                                            : phrase({first.transport, first.name.empty() ? "" : address});
  const std::string strategy =
      plan.strategy == Strategy::Submitters ? "" : phrase({"strategy", name_of(plan.strategy)});
  return fmt::format("{}: {} ({})", labels_of(group, rows), name_of(plan.verdict),
                     phrase({what, queue_counts(group), condition_of(first), strategy}, ", "));
}

void add_group(Page& page, const Report& report, const Group& group, Rows rows) {
  const ReportedController& first = *group.front();
  page.gap();
  page.paragraph(heading_of(group, rows));
  if (rows == Rows::All)
    page.row("device", phrase({first.controller.model, first.controller.serial, first.controller.nqn}, ", "));
  add_variants(page, "node", group, node_likeness, node_text);
  if (first.controller.connection) {
    add_variants(
        page, "network", group, [](const ReportedController* reported) { return network_text({reported}); },
        network_text);
  }
  if (!first.controller.name.empty()) {
    add_variants(page, "submitters", group, submitter_likeness,
                 [&](const Group& like) { return submitter_text(like, rows); });
  }
  add_units(page, report, group, rows);
  add_locality(page, report, group);
  add_cache(page, report, group);
  add_data(page, report, group);
  if (rows == Rows::All) {
    add_every_queue(page, first);
  } else {
    add_staying_queues(page, group);
  }
  std::vector<Entry> entries;
  for (const ReportedController* reported : group) {
    for (const Entry& entry : reported->entries) entries.push_back(entry);
  }
  add_changes(page, report, entries, rows);
}

// All that a heading says must be true of each controller under it.
auto rough_likeness(const ReportedController* reported) {
  const Controller& controller = reported->controller;
  return std::tuple{controller.transport, controller.connection.has_value(), condition_of(controller),
                    reported->plan.verdict, reported->plan.strategy};
}

auto close_likeness(const ReportedController* reported) {
  return std::tuple{rough_likeness(reported), node_likeness(reported), submitter_likeness(reported)};
}

}  // namespace

void add_controllers(Page& page, const Report& report, std::span<const ReportedController> all_reported, Rows rows) {
  const Group all = mapped(all_reported, [](const ReportedController& reported) { return &reported; });
  auto groups = rows == Rows::All ? grouped(all, std::identity{}) : grouped(all, close_likeness);
  if (rows == Rows::Folded) {
    if (groups.size() > most_groups) groups = grouped(all, rough_likeness);
    std::ranges::stable_sort(groups, std::greater{}, [](const Group& group) { return group.front()->plan.verdict; });
  }
  for (const Group& group : groups) add_group(page, report, group, rows);
}

}  // namespace nvmebalance::report
