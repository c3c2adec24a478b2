#include <cmath>

#include "base/text.hpp"
#include "plan/shares.hpp"
#include "policy/warnings.hpp"
#include "report/changes.hpp"
#include "report/json_parts.hpp"
#include "report/volumes.hpp"

namespace nvmebalance {
namespace report {
namespace {

Json host_json(const Processors& processors, const Plan& plan) {
  Json nodes = Json::array();
  for (const Node& node : processors.nodes) {
    nodes.push_back({{"id", node.id}, {"cpus", node.cpus.list()}, {"has_memory", node.has_memory}});
  }
  CpuSet overloaded;
  Json overload = Json::array();
  for (const OverloadedCpu& each : plan.overloaded) {
    overloaded.insert(each.cpu);
    overload.push_back({{"cpu", each.cpu},
                        {"busy", share_json(each.busy)},
                        {"finishing", share_json(each.finishing)},
                        {"controllers", each.controllers}});
  }
  return {{"cpus", processors.online.list()}, {"isolated", processors.isolated.list()},
          {"nodes", std::move(nodes)},        {"overloaded_cpus", overloaded.list()},
          {"overload", std::move(overload)},  {"cpus_with_room", plan.has_room.list()}};
}

Json volume_json(const ReportedVolume& volume) {
  return {{"name", volume.name},
          {"device", volume.device},
          {"mounts", volume.mounts},
          {"controllers", volume.controllers},
          {"nodes", volume.nodes}};
}

Json node_json(const Controller& controller, const ControllerPlan& plan) {
  return {{"reported", or_null(controller.reported_node)}, {"physical", or_null(plan.node.physical)},
          {"source", name_of(plan.node.source)},           {"confidence", name_of(plan.node.confidence)},
          {"effective", or_null(plan.effective_node)},     {"evidence", or_null(plan.node.evidence)}};
}

Json submitters_json(const ControllerPlan& plan) {
  const bool known = plan.idle || !plan.submitters_by_node.empty();
  return {{"source", name_of(plan.submitters_source)},
          {"by_node", known ? shares_json(plan.submitters_by_node) : Json()},
          {"requests_per_second", plan.rate ? Json(std::llround(*plan.rate)) : Json()},
          {"cpus", known ? Json(plan.submitters.list()) : Json()},
          {"idle", known ? Json(plan.idle) : Json()}};
}

Json parts_json(const Locality& locality) {
  Json parts = Json::object();
  for (const auto& [part, share] : locality.parts) parts[std::string{name_of(part)}] = share_json(share);
  return parts;
}

Json locality_json(const ControllerPlan& plan) {
  return {{"now", share_json(plan.now.overall)},
          {"planned", share_json(plan.planned.overall)},
          {"cache", share_json(plan.now.cache)},
          {"planned_cache", share_json(plan.planned.cache)},
          {"data", share_json(plan.data.same_node)},
          {"data_socket", share_json(plan.data.same_socket)},
          {"parts", parts_json(plan.now)},
          {"planned_parts", parts_json(plan.planned)},
          {"work_by_node", plan.work_by_node.empty() ? Json() : shares_json(plan.work_by_node)}};
}

Json queue_json(const Queue& queue, const QueuePlan& plan) {
  return {{"qid", queue.id},
          {"cpus", queue.cpus.list()},
          {"irq", queue.vector ? Json(queue.vector->irq) : Json()},
          {"managed", queue.vector ? or_null(plan.managed) : Json()},
          {"runs_on", or_null(plan.runs_on.list())},
          {"planned", or_null(plan.planned.list())},
          {"reason", name_of(plan.reason)},
          {"pending", plan.move_pending}};
}

Json tcp_json(const Connection& connection) {
  Json sockets = Json::array();
  for (const Socket& socket : connection.sockets) {
    sockets.push_back({{"local_address", socket.local_address}, {"local_port", socket.local_port}});
  }
  return {{"interface", or_null(connection.interface)}, {"ports", connection.ports}, {"sockets", std::move(sockets)}};
}

Json controller_json(const Controller& controller, const ControllerPlan& plan, bool with_queues) {
  Json queues = Json::array();
  Json admin;
  for (std::size_t i = 0; with_queues && i < plan.queues.size(); ++i) {
    const Queue& queue = controller.queues.at(i);
    (queue.id == admin_queue ? admin : queues.emplace_back()) = queue_json(queue, plan.queues[i]);
  }
  return {{"name", or_null(controller.name)},
          {"transport", or_null(controller.transport)},
          {"address", or_null(controller.address)},
          {"serial", or_null(controller.serial)},
          {"model", or_null(controller.model)},
          {"nqn", or_null(controller.nqn)},
          {"state", or_null(controller.state)},
          {"strategy", name_of(plan.strategy)},
          {"verdict", name_of(plan.verdict)},
          {"node", node_json(controller, plan)},
          {"submitters", submitters_json(plan)},
          {"locality", locality_json(plan)},
          {"tcp", controller.connection ? tcp_json(*controller.connection) : Json()},
          {"admin", std::move(admin)},
          {"queues", std::move(queues)}};
}

void add_changes_json(Json& document, const Report& report) {
  for (const Entry& entry : entries_of(report)) {
    Json& change = document[entry.withheld ? "withheld" : "changes"].emplace_back(change_json(*entry.change));
    if (entry.withheld) change["text"] = describe(*entry.change);
    if (entry.withheld || !report.outcomes) continue;
    const Outcome* const outcome = entry.outcome;
    change["status"] = outcome != nullptr ? Json(status_name(outcome->status)) : Json();
    change["error"] = outcome != nullptr && outcome->error ? Json(outcome->error->message()) : Json();
  }
}

}  // namespace

Json shares_json(const std::map<NodeId, double>& shares) {
  Json by_node = Json::object();
  for (const auto& [node, share] : shares) by_node[std::to_string(number(node))] = share_json(share);
  return by_node;
}

Json change_json(const Change& change) {
  return {{"controller", or_null(change.controller)},
          {"kind", name_of(change.setting.kind)},
          {"path", or_null(change.path)},
          {"from", change.from},
          {"to", change.to},
          {"reason", name_of(change.reason)},
          {"cause", or_null(change.explanation.cause)},
          {"controllers", change.controllers()},
          {"may_be_refused", change.explanation.may_be_refused}};
}

Json report_json(const Report& report, bool with_queues, Names names) {
  Json document{
      {"schema", schema_version},
      {"verdict", name_of(report.plan.verdict)},
      {"mode", name_of(report.policy.mode)},
      {"observer", {{"source", name_of(report.activity.source)}, {"limitation", or_null(report.activity.limitation)}}},
      {"host", host_json(report.snapshot.processors, report.plan)}};
  for (const char* list : {"harms", "volumes", "controllers", "changes", "withheld", "advice", "warnings"}) {
    document[list] = Json::array();
  }
  for (const Harm& harm : harms_of(report, names)) {
    document["harms"].push_back({{"id", harm.id}, {"text", harm.text}});
  }
  for (const ReportedVolume& volume : volumes_of(report)) document["volumes"].push_back(volume_json(volume));
  for (std::size_t i = 0; i < report.plan.controllers.size(); ++i) {
    const Controller& controller = report.snapshot.controllers.at(i);
    Json& entry =
        document["controllers"].emplace_back(controller_json(controller, report.plan.controllers[i], with_queues));
    entry["submitters"]["units"] = names == Names::Shown ? units_json(report, controller.name) : Json();
  }
  document["applications"] = applications_json(report.plan);
  add_changes_json(document, report);
  for (Advice advice : report.plan.advice) {
    if (names == Names::Hidden && !advice.text_without_names.empty()) {
      advice.text = advice.text_without_names;
      advice.command.reset();
    }
    document["advice"].push_back({{"controller", or_null(advice.controller)},
                                  {"id", advice.id},
                                  {"rank", name_of(advice.rank)},
                                  {"text", advice.in_full()},
                                  {"summary", advice.text},
                                  {"effect", or_null(advice.effect)},
                                  {"price", or_null(advice.price)},
                                  {"command", or_null(advice.command)}});
  }
  for (const Error& warning : report.snapshot.warnings) document["warnings"].push_back(warning.message());
  for (const Error& warning : policy_warnings(report.policy, report.snapshot)) {
    document["warnings"].push_back(warning.message());
  }
  return document;
}

std::string printed(const Json& document) {
  constexpr bool ascii_only = true;  // so that no device's text can steer a terminal
  return document.dump(2, ' ', ascii_only, Json::error_handler_t::replace) + '\n';
}

}  // namespace report

std::string to_json(const Report& report) {
  return report::printed(report::report_json(report, true, report::Names::Shown));
}

}  // namespace nvmebalance
