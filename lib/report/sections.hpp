#pragma once

#include <span>
#include <vector>

#include "report/changes.hpp"
#include "report/page.hpp"
#include "report/report.hpp"

// The parts of the table.
namespace nvmebalance::report {

// A controller with all that the report says of it.
struct ReportedController {
  const Controller& controller;
  const ControllerPlan& plan;
  std::vector<Entry> entries;
};

using Group = std::vector<const ReportedController*>;

[[nodiscard]] inline bool is_io_queue(const Queue& queue) { return queue.id != admin_queue; }

void add_controllers(Page& page, const Report& report, std::span<const ReportedController> all_reported, Rows rows);
void add_overload(Page& page, std::span<const OverloadedCpu> overloaded, const CpuSet& has_room, Rows rows);
void add_staying_queues(Page& page, const Group& group);
void add_every_queue(Page& page, const ReportedController& reported);
void add_changes(Page& page, const Report& report, std::span<const Entry> entries, Rows rows);
void add_advice(Page& page, std::span<const Advice> advice, Rows rows);

}  // namespace nvmebalance::report
