#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/history.hpp"
#include "model/activity.hpp"
#include "model/change.hpp"
#include "model/snapshot.hpp"
#include "plan/advice_id.hpp"
#include "plan/data_locality.hpp"
#include "plan/units/unit_plan.hpp"
#include "policy/policy.hpp"
#include "topology/device_node.hpp"

namespace nvmebalance {

enum class Verdict { Optimal, Unknown, NeedsOperator, Fixable };  // the later, the more it calls for attention

[[nodiscard]] std::string_view name_of(Verdict verdict);

enum class Rank {
  Recommended,  // what to do first; all advice of this rank has one id
  Further,      // for another fault
  Alternative,  // for the same fault as some better advice
  Remark,       // it does not count for the verdict
};

[[nodiscard]] std::string_view name_of(Rank rank);

struct Advice {
  std::string controller;  // empty if it is about the host
  AdviceId id;
  std::string text;                    // what is wrong, and what to do
  std::optional<std::string> command;  // for a root shell
  std::string effect{}, price{};       // whole sentences; may be empty
  Rank rank = Rank::Further;
  std::string text_without_names{};  // set if `text` and `command` name a unit, which only root may be told

  // The text with the effect and the price.
  [[nodiscard]] std::string in_full() const;
  bool operator==(const Advice&) const = default;
};

enum class Part { Interrupt, Completion, Worker, Receive, Arrival };

[[nodiscard]] std::string_view name_of(Part part);

// Shares of the finishing work that run on the submitter's node, from 0 to 1.
struct Locality {
  std::optional<double> overall;
  std::map<Part, std::optional<double>> parts;  // those that the controller's Finisher has
  std::optional<double> cache;                  // as `overall`, by last-level cache
};

struct QueuePlan {
  QueueId id{};
  std::optional<bool> managed;  // by the snapshot, or by the result of a write
  CpuSet runs_on;               // the vector, or the TCP worker; empty if unknown
  CpuSet planned;               // where it will be: `runs_on` if nothing changes
  bool move_pending = false;    // the kernel has a new mask, and acts on it at the next interrupt
  Reason reason{};
};

struct ControllerPlan {
  Verdict verdict{};
  DeviceNode node;
  std::optional<NodeId> effective_node;
  Strategy strategy{};
  ActivitySource submitters_source{};
  CpuSet submitters;
  std::map<NodeId, double> submitters_by_node;  // shares; empty if it is idle or they are unknown
  bool idle = false;                            // it was watched, and did next to nothing
  Locality now, planned;
  std::vector<QueuePlan> queues;          // one for each of Controller::queues
  std::optional<double> rate;             // requests a second, if they were counted
  std::map<NodeId, double> work_by_node;  // shares of the interrupt handlers or the TCP workers, as things are
  DataLocality data;
};

// A saturated CPU that finishes I/O.
struct OverloadedCpu {
  CpuId cpu{};
  double busy = 0;                       // 0 to 1
  double finishing = 0;                  // the part of `busy` that is finishing work
  std::vector<std::string> controllers;  // whose work runs there, the busiest first
};

struct Plan {
  Verdict verdict{};
  std::vector<ControllerPlan> controllers;  // one for each of Snapshot::controllers
  std::vector<Change> changes;              // to be written now, in this order
  std::vector<Change> withheld;  // wanted, but kept back by `mode: observe`, by pacing or by an unresponsive irqbalance
  std::vector<Advice> advice;
  std::vector<UnitPlan> units;
  std::vector<OverloadedCpu> overloaded;  // as things are, by CPU
  CpuSet has_room;                        // CPUs that could take some of their work
  // For Pacing::note_wanted: the changes that wait only for their debounce time. A change that is held back for another
  // reason is left out, so that it waits anew and the guard has fresh samples from before the move.
  std::set<SettingId> debouncing;
  // Whether another load could call for another write. On most hosts none could, since each queue serves one node and
  // the kernel manages its vector. Nothing needs to watch those.
  bool depends_on_load = false;

  [[nodiscard]] std::set<SettingId> wanted() const;
};

// Pure: the same input gives the same plan, and planning on its result changes nothing.
[[nodiscard]] Plan make_plan(const Snapshot& snapshot, const Activity& activity, const Policy& policy,
                             const History& history = {}, Time now = {});

}  // namespace nvmebalance
