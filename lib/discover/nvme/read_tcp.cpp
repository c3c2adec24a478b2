#include "discover/nvme/read_tcp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "discover/nvme/probe_store.hpp"
#include "discover/nvme/read_connector.hpp"
#include "discover/nvme/remedy_record.hpp"

namespace nvmebalance::reading {
namespace {

// The default, read and poll sets follow each other, and each maps every CPU once.
std::vector<std::span<Queue>> queue_sets(std::vector<Queue>& queues) {
  std::vector<std::span<Queue>> sets;
  CpuSet mapped;
  auto first = queues.begin();
  for (auto queue = first; queue != queues.end(); ++queue) {
    if (queue->cpus.intersects(mapped)) {
      sets.emplace_back(std::exchange(first, queue), queue);
      mapped = {};
    }
    mapped |= queue->cpus;
  }
  if (first != queues.end()) sets.emplace_back(first, queues.end());
  return sets;
}

// The n-th queue of a set gets CPU number n, or the next one that may be used.
void predict_by_position(std::span<Queue> set, const CpuSet& usable) {
  for (Queue& queue : set) {
    const CpuId position{number(queue.id) - number(set.front().id)};
    const auto next = std::ranges::find_if(usable, [&](CpuId cpu) { return cpu >= position; });
    if (!queue.io_cpu) queue.worker = next == usable.end() ? usable.front() : *next;
  }
}

// Each queue gets the one of its own CPUs that has the fewest queues so far.
void predict_by_count(std::span<Queue> set, const CpuSet& online, std::map<CpuId, unsigned>& counts) {
  for (Queue& queue : set) {
    if (queue.io_cpu) continue;
    for (const CpuId cpu : queue.cpus& online) {
      if (!queue.worker || counts[cpu] < counts[*queue.worker]) queue.worker = cpu;
    }
    if (queue.worker) ++counts[*queue.worker];
  }
}

QueueLayout layout_of(const Kernel& kernel) {
  if (kernel.is_from(6, 13, 2) || (kernel.is_from(6, 12, 13) && !kernel.is_from(6, 13))) {
    return QueueLayout::ByNodeAndLocal;
  }
  return kernel.is_from(6, 3) ? QueueLayout::ByNode : QueueLayout::Interleaved;
}

WorkerBinding binding_of(const Controller& controller, bool is_parameter_set, const RemedyRecord& record) {
  const auto has_file = [](const Queue& queue) { return queue.io_cpu.has_value(); };
  const auto has_cpu = [](const Queue& queue) { return queue.worker.has_value(); };
  if (std::ranges::any_of(controller.queues, has_file)) {
    return std::ranges::any_of(controller.queues, has_cpu) ? WorkerBinding::Fixed : WorkerBinding::Arrival;
  }
  const auto reset = record.resets.find(controller.name);
  const auto stage = reset == record.resets.end() ? RemedyRecord::Stage::Chosen : reset->second.stage;
  if (is_parameter_set) return stage == RemedyRecord::Stage::Done ? WorkerBinding::Arrival : WorkerBinding::Unknown;
  return stage == RemedyRecord::Stage::Chosen ? WorkerBinding::Fixed : WorkerBinding::Unknown;
}

void read_bindings(DeviceFiles& files, bool is_parameter_set, std::vector<Controller>& controllers) {
  const auto record = read_remedy_record(files.root());
  if (!record) files.warn(record.error().where, record.error().cause);
  const RemedyRecord known = record.value_or(RemedyRecord{});
  for (Controller& controller : controllers) {
    if (controller.connection) controller.connection->binding = binding_of(controller, is_parameter_set, known);
  }
}

// This assumes that controllers connected in the order of their numbers, with the CPUs that are online now.
void predict_workers(Snapshot& snapshot) {
  const CpuSet& online = snapshot.processors.online;
  const bool counts_queues = snapshot.tcp_workers.layout == QueueLayout::ByNodeAndLocal;
  std::map<CpuId, unsigned> counts;
  for (Controller& controller : snapshot.controllers) {
    if (!controller.connection || controller.connection->binding == WorkerBinding::Arrival || online.empty()) continue;
    for (const std::span<Queue> set : queue_sets(controller.queues)) {
      if (counts_queues) {
        predict_by_count(set, online, counts);
      } else {
        predict_by_position(set, online);
      }
    }
  }
}

}  // namespace

Connection read_connection(DeviceFiles& files, const Controller& controller) {
  Connection connection;
  const std::map<std::string_view, std::string*> fields{{"traddr", &connection.traddr},
                                                        {"trsvcid", &connection.trsvcid},
                                                        {"host_traddr", &connection.host_traddr},
                                                        {"host_iface", &connection.host_iface},
                                                        {"src_addr", &connection.source_address}};
  for (const std::string_view field : split(controller.address, ", \n")) {
    const auto parts = split(field, "=");
    if (parts.size() == 2 && fields.contains(parts[0])) *fields.at(parts[0]) = parts[1];
  }
  if (connection.traddr.empty() && !controller.address.empty()) {
    files.warn(controller.path + "/address", quote(controller.address) + " names no target");
  }
  connection.has_tls = !files.text_if_permitted(controller.path + "/tls_key").value_or("").empty();
  connection.fails_fast = files.text(controller.path + "/fast_io_fail_tmo").value_or("off") != "off";
  connection.never_retries = files.text(controller.path + "/ctrl_loss_tmo") == "0";
  return connection;
}

void read_tcp_queues(DeviceFiles& files, Controller& controller) {
  const bool has_worker_files = files.root().exists(controller.path + "/queues");
  for (Queue& queue : controller.queues) {
    if (!has_worker_files) break;
    queue.io_cpu = files.add_file({SettingKind::IoCpu, controller.key, queue_item(queue.id)},
                                  fmt::format("{}/queues/{}/io_cpu", controller.path, number(queue.id)));
    const CpuSet cpu = queue.io_cpu ? files.settings().at(*queue.io_cpu).cpus() : CpuSet{};
    if (!cpu.empty()) queue.worker = cpu.front();
  }

  // A cap below the number of queues in use is out of date: the target has been given a higher one since.
  const auto cap = read_queue_cap(files.root(), controller);
  if (cap >= controller.queues.size()) controller.connection->queues_granted = cap;

  const auto sets = queue_sets(controller.queues);
  if (sets.size() < 2) return;
  // io_poll shares a lock with rq_affinity, so it is read only on a disk whose rq_affinity did not block.
  const auto disk = std::ranges::find_if(controller.disks, [](const Disk& one) { return one.rq_affinity.has_value(); });
  if (sets.size() > 2 ||
      (disk != controller.disks.end() && files.text_with_deadline(disk->path + "/queue/io_poll") == "1")) {
    for (Queue& queue : sets.back()) queue.polled = true;
  }
}

void read_tcp_workers(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot) {
  const std::string workqueue = "/sys/devices/virtual/workqueue/nvme_tcp_wq/";
  const std::string parameters = "/sys/module/nvme_tcp/parameters/";
  TcpWorkers& workers = snapshot.tcp_workers;
  // The parameter can be changed after the module is loaded, but the workqueue's type cannot.
  const auto parameter = files.text(parameters + "wq_unbound");
  const auto per_cpu = files.number<unsigned>(workqueue + "per_cpu");
  workers.unbound = per_cpu ? per_cpu == 0U : files.root().exists(workqueue + "cpumask");
  workers.can_be_unbound = parameter || workers.unbound;
  if (workers.unbound) {
    workers.cpus = files.add_file({SettingKind::WorkqueueCpus, "nvme_tcp_wq", ""}, workqueue + "cpumask");
    workers.scope = files.add_file({SettingKind::WorkqueueScope, "nvme_tcp_wq", ""}, workqueue + "affinity_scope");
    workers.strict = files.add_file({SettingKind::WorkqueueStrict, "nvme_tcp_wq", ""}, workqueue + "affinity_strict");
  }
  workers.host_limit = files.cpu_mask("/sys/devices/virtual/workqueue/cpumask");
  if (workers.host_limit == CpuSet{}) workers.host_limit.reset();
  workers.cpu_affinity_list =
      files.add_file({SettingKind::CpuAffinityList, "nvme_tcp", ""}, parameters + "cpu_affinity_list");

  workers.layout = layout_of(kernel);
  workers.connector = read_connector(files.root(), snapshot.controllers);
  if (workers.unbound) return;
  if (workers.can_be_unbound) read_bindings(files, parameter == "Y", snapshot.controllers);
  const auto& listed = workers.cpu_affinity_list;
  // cpu_affinity_list also applies only from a queue's next connect, so it prevents a prediction too.
  if (listed && !files.settings().at(*listed).cpus().empty()) return;
  predict_workers(snapshot);
}

}  // namespace nvmebalance::reading
