#include <nlohmann/json.hpp>

#include "report/scene.hpp"

namespace nvmebalance {
namespace {

using nlohmann::json;

json json_of(const Scene& scene) { return json::parse(to_json(scene.report())); }

// Scripts rely on these for ever: add to this document, and never change what is in it.
TEST(Json, KeepsEveryFieldOfSchemaOne) {
  const json promised = json::parse(R"({
    "schema": 1, "verdict": "fixable", "mode": "enforce", "observer": {"source": "bpf", "limitation": null},
    "host": {"cpus": "0-7", "isolated": "", "overloaded_cpus": "", "overload": [], "cpus_with_room": "",
             "nodes": [{"id": 0, "cpus": "0-3", "has_memory": true}, {"id": 1, "cpus": "4-7", "has_memory": true}]},
    "controllers": [{
      "name": "nvme0", "transport": "pcie", "address": "0000:00:04.0", "serial": "S1", "model": null, "nqn": null,
      "state": null, "strategy": "submitters", "verdict": "fixable",
      "node": {"reported": -1, "physical": null, "source": "none", "confidence": "none", "effective": 1,
               "evidence": null},
      "submitters": {"source": "bpf", "by_node": {"1": 1.0}, "requests_per_second": null, "cpus": "5", "idle": false,
                     "units": null},
      "locality": {"now": 0.0, "planned": 1.0, "parts": {"interrupt": 0.0, "completion": 1.0},
                   "planned_parts": {"interrupt": 1.0, "completion": 1.0}, "work_by_node": null,
                   "cache": null, "planned_cache": null, "data": null, "data_socket": null},
      "tcp": null,
      "admin": {"qid": 0, "cpus": "", "irq": 33, "managed": null, "runs_on": "0", "planned": "0",
                "reason": "in-place", "pending": false},
      "queues": [{"qid": 1, "cpus": "0-7", "irq": 34, "managed": false, "runs_on": "2", "planned": "5",
                  "reason": "follow-submitters", "pending": false}]}],
    "changes": [{"controller": "nvme0", "kind": "irq-affinity", "path": "/proc/irq/34/smp_affinity_list",
                 "from": "2", "to": "5", "reason": "follow-submitters",
                 "cause": null, "controllers": ["nvme0"], "may_be_refused": false}],
    "harms": [], "volumes": [], "applications": [], "withheld": [], "advice": [], "warnings": []})");
  EXPECT_EQ(json::diff(promised, json_of(Scene::one_move())).dump(), "[]");
}

TEST(Json, WhatIsUnknownOrDoesNotApplyIsNull) {
  const json document = json_of(Scene::full());
  for (const char* pointer :
       {"/controllers/1/queues/0/irq", "/controllers/1/queues/0/managed", "/controllers/1/queues/0/runs_on",
        "/controllers/1/admin", "/controllers/1/locality/now", "/controllers/1/locality/parts/worker",
        "/controllers/2/name", "/controllers/2/serial", "/controllers/2/node/reported",
        "/controllers/2/submitters/by_node", "/withheld/0/controller", "/withheld/0/path"}) {
    EXPECT_TRUE(document.at(json::json_pointer{pointer}).is_null()) << pointer;
  }
  EXPECT_EQ(document["controllers"][1]["submitters"]["by_node"], json::object()) << "idle is not unknown";
}

TEST(Json, HoldsTheNetworkAdviceAndWarnings) {
  const json document = json_of(Scene::full());
  EXPECT_EQ(document["controllers"][1]["tcp"], json::parse(R"({"interface": "bond0", "ports": ["eth0", "eth1"],
      "sockets": [{"local_address": "192.0.2.1", "local_port": 40000}]})"));
  EXPECT_EQ(document["advice"], json::parse(R"([{"controller": "nvme1", "id": "too-few-queues",
      "rank": "further", "summary": "Connect again.", "effect": null, "price": null,
      "text": "Connect again.", "command": "nvme connect"}])"));
  EXPECT_EQ(document["warnings"], json::array({"/sys/x: garbled"}));
}

TEST(Json, GivesEachAttemptItsStatus) {
  Scene scene = Scene::one_move();
  const Change change = scene.plan.changes[0];
  scene.outcomes = {{change, Outcome::Status::NoFreeVector, Error{"/p", "full"}}, {change, Outcome::Status::Written}};
  const json changes = json_of(scene)["changes"];
  ASSERT_EQ(changes.size(), 2);
  EXPECT_EQ(changes[0]["status"], "no-free-vector");
  EXPECT_EQ(changes[0]["error"], "/p: full");
  EXPECT_EQ(changes[1]["status"], "written");
  EXPECT_TRUE(changes[1].at("error").is_null());
}

TEST(Json, DeviceTextStaysText) {
  Scene scene = Scene::one_move();
  scene.snapshot.controllers[0].model = scene.snapshot.controllers[0].serial = " \"é\\\x1b\n\xff  ";
  for (const char* field : {"model", "serial"}) {
    EXPECT_EQ(json_of(scene)["controllers"][0][field], "\"é\\\x1b\n\ufffd");
  }
}

}  // namespace
}  // namespace nvmebalance
