#include "discover/net/read_steering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/runtime_directory.hpp"
#include "discover/net/ethtool.hpp"
#include "discover/net/nic_drivers.hpp"

namespace nvmebalance::reading {
namespace {

// The kernel answers for our own network namespace, and only the host's has this file.
bool is_in_hosts_namespace(const Root& root) { return root.exists("/proc/sys/net/core/rps_sock_flow_entries"); }

// Takes an ifindex, and gives lines such as "rx 0 45": a queue and its IRQ.
Result<std::string> list_queue_irqs(const Root& /*root*/, const std::string& index) {
  return ask_queue_irqs(parse_number<unsigned>(index).value_or(0)).map([](const QueueIrqs& irqs) {
    std::string lines;
    for (const auto& [queue, irq] : irqs.receive) lines += fmt::format("rx {} {}\n", queue, number(irq));
    for (const auto& [queue, irq] : irqs.transmit) lines += fmt::format("tx {} {}\n", queue, number(irq));
    return lines;
  });
}

// What the running kernel answers, which a capture keeps at `path`; or what a tree has there.
std::string ask_or_recall(DeviceFiles& files, const std::string& path, Root::Call ask, const std::string& argument) {
  const Root& root = files.root();
  if (!root.is_live()) return files.text(path).value_or("");
  if (!is_in_hosts_namespace(root)) return {};
  std::string answer = files.call_with_deadline(path, ask, argument).value_or("");
  if (!answer.empty()) root.note(path, answer);
  return answer;
}

bool takes_rule(const NicDriver& driver, const SteeringState& state, std::string_view flow_name) {
  using enum NicDriver::Rules;
  if (state.capacity == 0 || driver.rules == Never) return false;
  if (driver.rules == Ipv4WithFeature && mentions(flow_name, ":")) return false;
  return state.has_ntuple || driver.rules == Always;
}

std::set<std::string> flows_through(const Nic& nic, const std::vector<Controller>& controllers) {
  std::set<std::string> flows;
  std::set<std::string_view> targets;  // controllers to one target list the same sockets
  for (const Controller& controller : controllers) {
    const auto& connection = controller.connection;
    if (!connection || std::ranges::count(connection->ports, nic.name) == 0 || connection->sockets.empty()) continue;
    if (!targets.insert(connection->target).second) continue;
    for (const Socket& socket : connection->sockets) flows.insert(connection->flow_name(socket));
  }
  return flows;
}

void add_rules(DeviceFiles& files, const SteeringState& state, const NicDriver& driver,
               const std::set<std::string>& flows, Nic& nic) {
  std::map<std::string, std::string> queues;  // of the exact rules, by flow
  std::vector<NtupleRule> wide;
  for (const NtupleRule& rule : state.rules) {
    if (rule.is_exact()) {
      // Only a duplicate needs the search.
      const NtupleRule& counted = queues.contains(rule.flow) ? *state.rule_for(rule.flow) : rule;
      queues[rule.flow] = std::to_string(*counted.queue);
    } else if (!rule.flow.empty()) {
      wide.push_back(rule);
    }
  }
  // A rule outlives its socket, and must still be found to be deleted.
  for (const auto& [flow, queue] : queues) {
    files.add({SettingKind::NtupleRule, nic.name, flow}, {.value = queue, .owner = nic.name});
  }
  for (const std::string& flow : flows) {
    if (std::ranges::any_of(wide, [&](const NtupleRule& rule) { return rule.may_match(flow); })) {
      nic.steering.under_wide_rule.insert(flow);
    }
    const SettingId id{SettingKind::NtupleRule, nic.name, flow};
    if (!queues.contains(flow)) {
      if (!takes_rule(driver, state, flow)) continue;
      files.add(id, {.owner = nic.name});
    }
    nic.steering.rules.insert(id);
  }
  nic.steering.free_rules = state.capacity - std::min<std::size_t>(state.capacity, state.rules.size());
}

}  // namespace

Result<std::string> ask_steering(const Root& root, const std::string& interface) {
  return root.is_live() ? Ethtool{interface}.read().map(&SteeringState::text) : root.read(steering_path(interface));
}

QueueIrqs read_queue_irqs(DeviceFiles& files, const Nic& nic) {
  QueueIrqs irqs;
  if (nic.receive_queues.size() < 2) return irqs;
  const std::string answer =
      ask_or_recall(files, runtime_path("captured/queue-irqs-" + nic.name), list_queue_irqs, std::to_string(nic.index));
  for (const std::string_view line : split(answer, "\n")) {
    const auto words = split(line);
    if (words.size() != 3) continue;
    const auto queue = parse_number<unsigned>(words[1]);
    const auto irq = parse_number<unsigned>(words[2]);
    if (queue && irq) (words[0] == "rx" ? irqs.receive : irqs.transmit)[*queue] = IrqId{*irq};
  }
  return irqs;
}

void read_steering(DeviceFiles& files, const std::vector<Controller>& controllers, Nic& nic) {
  if (nic.is_loopback) return;
  const std::string path = steering_path(nic.name);
  const std::string answer = ask_or_recall(files, path, ask_steering, nic.name);
  if (answer.empty()) return;
  const auto state = SteeringState::parse(answer);
  if (!state) return files.warn(path, state.error().cause);

  const NicDriver driver = read_nic_driver(files.root(), nic.name);
  NicSteering& steering = nic.steering;
  steering.answer = trim(answer);
  steering.table = state->table;
  steering.has_arfs = state->has_ntuple && driver.has_arfs;
  if (!state->table.slots.empty() && !driver.reopens_for_table) {
    steering.slots = files.add({SettingKind::RssSlot, nic.name, ""},
                               {.value = state->table.value(nic.receive_queues.size()), .owner = nic.name});
  }
  add_rules(files, *state, driver, state->capacity > 0 ? flows_through(nic, controllers) : std::set<std::string>{},
            nic);
}

}  // namespace nvmebalance::reading
