#include "report/status_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/json_parts.hpp"
#include "report/phrases.hpp"
#include "report/units.hpp"

namespace nvmebalance {
namespace report {
namespace {

std::string text_of(const Json& value) { return value.is_null() ? "" : printable(value.get<std::string>()); }

std::optional<double> number_of(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional{value.get<double>()};
}

// After an upgrade, the daemon that still runs may be older than its client, and lack a field.
Json newer_field(const Json& object, const char* name) { return object.value(name, Json()); }

std::vector<std::string> texts_of(const Json& list) {
  std::vector<std::string> texts;
  for (const Json& text : list) texts.push_back(text_of(text));
  return texts;
}

std::map<NodeId, double> shares_of(const Json& by_node) {
  std::map<NodeId, double> shares;
  for (const auto& [node, share] : by_node.items()) shares[NodeId{parse_number<unsigned>(node).value_or(0)}] = share;
  return shares;
}

StatusView::Controller controller_view(const Json& controller) {
  const Json& submitters = controller.at("submitters");
  const Json& locality = controller.at("locality");
  StatusView::Controller view{.name = text_of(controller.at(controller.at("name").is_null() ? "address" : "name")),
                              .cpus = text_of(submitters.at("cpus")),
                              .rate = number_of(submitters.at("requests_per_second")),
                              .locality = number_of(locality.at("now")),
                              .cache = number_of(newer_field(locality, "cache")),
                              .data = number_of(newer_field(locality, "data")),
                              .submitters = shares_of(submitters.at("by_node")),
                              .work = shares_of(locality.at("work_by_node"))};
  if (const std::string state = text_of(controller.at("state")); state != "live") view.trouble = state;
  for (const Json& process : submitters.at("processes")) {
    view.processes.emplace_back(text_of(process.at("name")), process.at("share"));
  }
  for (const Json& unit : newer_field(submitters, "units")) {
    view.units.emplace_back(text_of(unit.at("name")), unit.at("share"));
  }
  return view;
}

std::map<std::string, std::string> unit_places(const Json& controllers) {
  std::map<std::string, std::string> places;
  for (const Json& controller : controllers) {
    for (const Json& unit : newer_field(controller.at("submitters"), "units")) {
      const auto shares = [&](const char* field) { return shares_of(newer_field(unit, field)); };
      places[text_of(unit.at("name"))] = place_text({text_of(newer_field(unit, "pod")), shares("runs_by_node"),
                                                     shares("memory_by_node"), shares("drives_by_node")});
    }
  }
  return places;
}

Advice advice_view(const Json& entry) {
  const Json summary = newer_field(entry, "summary");
  Advice advice{.controller = text_of(entry.at("controller")),
                .id = AdviceId::named(text_of(entry.at("id"))),
                .text = text_of(summary.is_null() ? entry.at("text") : summary),
                .effect = text_of(newer_field(entry, "effect")),
                .price = text_of(newer_field(entry, "price"))};
  if (!entry.at("command").is_null()) advice.command = text_of(entry.at("command"));
  for (const Rank rank : {Rank::Recommended, Rank::Alternative, Rank::Remark}) {
    if (text_of(newer_field(entry, "rank")) == name_of(rank)) advice.rank = rank;
  }
  return advice;
}

std::string withheld_text(const Json& change) {
  if (change.contains("text")) return text_of(change.at("text"));
  return fmt::format("{}: {} -> {}", phrase({text_of(change.at("controller")), text_of(change.at("kind"))}),
                     text_of(change.at("from")), text_of(change.at("to")));
}

StatusView status_view(const Json& document) {
  StatusView view{.verdict = text_of(document.at("verdict")),
                  .mode = text_of(document.at("mode")),
                  .observer = text_of(document.at("observer").at("source")),
                  .limitation = text_of(document.at("observer").at("limitation")),
                  .held = document.at("held"),
                  .warnings = texts_of(document.at("warnings"))};
  for (const Json& change : document.at("withheld")) view.withheld.push_back(withheld_text(change));
  for (const Json& node : document.at("host").at("nodes")) {
    if (!text_of(node.at("cpus")).empty()) view.nodes.push_back(node.at("id"));
  }
  for (const Json& harm : newer_field(document, "harms")) view.harms.push_back(text_of(harm.at("text")));
  for (const Json& cpu : newer_field(document.at("host"), "overload")) {
    view.overloaded.push_back({cpu.at("cpu"), cpu.at("busy"), cpu.at("finishing"), texts_of(cpu.at("controllers"))});
  }
  view.has_room = CpuSet::list_or_empty(text_of(newer_field(document.at("host"), "cpus_with_room")));
  for (const Json& volume : newer_field(document, "volumes")) {
    view.volumes.push_back({text_of(volume.at("name")), text_of(volume.at("device")), texts_of(volume.at("mounts")),
                            texts_of(volume.at("controllers")), volume.at("nodes").get<std::set<NodeId>>()});
  }
  for (const Json& controller : document.at("controllers")) view.controllers.push_back(controller_view(controller));
  for (const Json& move : document.at("moves"))
    view.moves.push_back({move.at("seconds_ago"), text_of(move.at("text"))});
  std::ranges::reverse(view.moves);
  for (const Json& yield : document.at("yielded")) {
    const std::string what =
        phrase({text_of(yield.at("controller")), text_of(yield.at("kind")), text_of(yield.at("path"))});
    view.yielded.push_back(phrase({what, text_of(yield.at("value"))}, " = "));
  }
  for (const Json& advice : document.at("advice")) view.advice.push_back(advice_view(advice));
  view.unit_places = unit_places(document.at("controllers"));
  return view;
}

}  // namespace
}  // namespace report

Result<StatusView> parse_status(std::string_view json) try {
  return report::status_view(report::Json::parse(json));
} catch (const report::Json::exception& error) {
  return failure("the daemon's answer", error.what());
}

}  // namespace nvmebalance
