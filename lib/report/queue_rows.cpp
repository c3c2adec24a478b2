#include <fmt/format.h>

#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"

namespace nvmebalance::report {
namespace {

struct PlacedQueue {
  const Queue* queue;
  const QueuePlan* plan;
};

std::vector<PlacedQueue> queues_of(const ReportedController& reported) {
  std::vector<PlacedQueue> queues;
  queues.reserve(reported.plan.queues.size());
  for (std::size_t i = 0; i < reported.plan.queues.size(); ++i) {
    queues.push_back({&reported.controller.queues.at(i), &reported.plan.queues[i]});
  }
  return queues;
}

std::string why_it_stays(const QueuePlan& queue) {
  return queue.move_pending ? "moved, which the kernel acts on at the next interrupt"
                            : std::string{explanation_of(queue.reason)};
}

}  // namespace

void add_staying_queues(Page& page, const Group& group) {
  std::vector<const QueuePlan*> staying;
  for (const ReportedController* reported : group) {
    for (const auto [queue, plan] : queues_of(*reported)) {
      if (is_io_queue(*queue) && (plan->move_pending || !is_a_move(plan->reason))) staying.push_back(plan);
    }
  }
  for (const auto& like : grouped(staying, [](const QueuePlan* queue) { return why_it_stays(*queue); })) {
    CpuSet cpus;
    for (const QueuePlan* queue : like) cpus |= queue->runs_on;
    const std::string what =
        like.size() == 1 ? fmt::format("q{}", number(like.front()->id)) : counted(like.size(), "queue");
    page.row(like.front()->move_pending ? "pending" : "stays",
             fmt::format("{}: {}", phrase({what, cpus.empty() ? "" : "on " + cpu_list(cpus, Rows::Folded)}),
                         why_it_stays(*like.front())));
  }
}

void add_every_queue(Page& page, const ReportedController& reported) {
  for (const auto [queue, plan] : queues_of(reported)) {
    const std::string irq = queue->vector ? fmt::format("IRQ {}", number(queue->vector->irq)) : "";
    const std::string users = is_io_queue(*queue) ? "for " + cpu_list(queue->cpus, Rows::All) : "admin";
    const std::string place =
        phrase({plan->runs_on.empty() ? "" : "on " + cpu_list(plan->runs_on, Rows::All),
                plan->planned == plan->runs_on ? "" : "-> " + cpu_list(plan->planned, Rows::All)});
    page.row(fmt::format("q{}", number(queue->id)),
             phrase({phrase({users, irq, place}, ", "), why_it_stays(*plan)}, ": "));
  }
}

}  // namespace nvmebalance::report
