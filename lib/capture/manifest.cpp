#include "capture/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text.hpp"
#include "capture/limits.hpp"

namespace nvmebalance {
namespace {

using Json = nlohmann::json;

// These names are part of the stored format, so they must not follow a change in what reports print.
constexpr std::array<std::pair<ActivitySource, std::string_view>, 5> stored_sources{{
    {ActivitySource::None, "none"},
    {ActivitySource::Bpf, "bpf"},
    {ActivitySource::Perf, "perf"},
    {ActivitySource::Interrupts, "interrupts"},
    {ActivitySource::Supposed, "supposed"},
}};

// No real machine comes near this rate, and sums of such rates cannot overflow.
constexpr double highest_rate = 1e15;

Json encode(double rate) { return rate; }

Json encode(ActivitySource source) {
  return std::ranges::find(stored_sources, source, [](const auto& stored) { return stored.first; })->second;
}

Json encode(const Flow& flow) {
  return {{"requests", flow.requests}, {"bytes", flow.bytes}, {"in_flight", flow.in_flight}};
}

Json encode(const QueueActivity& queue);
Json encode(const UnitActivity& unit);
Json encode(const ControllerActivity& controller);

template <typename Key, typename Value>
Json encode(const std::map<Key, Value>& map) {
  Json object = Json::object();
  for (const auto& [key, value] : map) {
    if constexpr (std::is_enum_v<Key>) {
      object[std::to_string(number(key))] = encode(value);
    } else {
      object[key] = encode(value);
    }
  }
  return object;
}

Json encode(const QueueActivity& queue) {
  Json object{
      {"submitted", encode(queue.submitted)}, {"handled", encode(queue.handled)}, {"received", encode(queue.received)}};
  if (!queue.arrived.empty()) object["arrived"] = encode(queue.arrived);
  if (const auto& flow = queue.flow) {
    object["flow"] = {{"port", flow->port}, {"local_port", flow->local_port}, {"receive_queue", flow->receive_queue}};
    if (flow->hash) object["flow"]["hash"] = *flow->hash;
  }
  return object;
}

Json encode(const UnitActivity& unit) {
  return {{"submitted", encode(unit.submitted)}, {"cpus", unit.cpus.list()}, {"written_back", unit.written_back}};
}

Json encode(const ControllerActivity& controller) {
  Json object{{"source", encode(controller.source)},
              {"submitted", encode(controller.submitted)},
              {"queues", encode(controller.queues)},
              {"kernel_submitters", encode(controller.kernel_submitters)},
              {"wire_bytes", controller.wire_bytes}};
  // Left out where they are empty, since thousands of idle controllers must fit the limit on objects.
  if (!controller.units.empty()) object["units"] = encode(controller.units);
  if (controller.throughput.reads.requests > 0) object["reads"] = encode(controller.throughput.reads);
  if (controller.throughput.writes.requests > 0) object["writes"] = encode(controller.throughput.writes);
  return object;
}

Json encode(const Activity& activity) {
  return {{"source", encode(activity.source)},           {"limitation", activity.limitation},
          {"controllers", encode(activity.controllers)}, {"nic_bytes", encode(activity.nic_bytes)},
          {"cpu_busy", encode(activity.cpu_busy)},       {"cpu_interrupts", encode(activity.cpu_interrupts)}};
}

// Keeps the first fault. A member that is missing keeps its default, and one that is unknown is passed over.
class ActivityDecoder {
 public:
  std::optional<std::string> fault;

  template <typename T>
  void member(const Json& object, const std::string& name, T& out) {
    if (!check(object.is_object(), "an object") || !object.contains(name)) return;
    at_ = name;
    decode(object.at(name), out);
  }

 private:
  bool check(bool holds, std::string_view wanted) {
    if (!holds && !fault) fault = fmt::format("expected {} at {}", wanted, quote(at_));
    return holds;
  }

  void decode(const Json& json, double& rate) {
    const double value = json.is_number() ? json.get<double>() : -1;
    if (check(value >= 0 && value <= highest_rate, "a rate")) rate = value;
  }

  void decode(const Json& json, std::uint32_t& value) {
    const bool fits = json.is_number_unsigned() && std::in_range<std::uint32_t>(json.get<std::uint64_t>());
    if (check(fits, "a 32-bit number")) value = json.get<std::uint32_t>();
  }

  void decode(const Json& json, std::optional<std::uint32_t>& value) { decode(json, value.emplace()); }

  void decode(const Json& json, std::string& text) {
    if (check(json.is_string(), "a string")) text = json.get<std::string>();
  }

  void decode(const Json& json, ActivitySource& source) {
    std::string name;
    decode(json, name);
    const auto* found = std::ranges::find(stored_sources, name, [](const auto& stored) { return stored.second; });
    if (check(found != stored_sources.end(), "the name of an observer")) source = found->first;
  }

  template <typename Key, typename Value>
  void decode(const Json& json, std::map<Key, Value>& map) {
    if (!check(json.is_object(), "an object")) return;
    for (const auto& [key, value] : json.get_ref<const Json::object_t&>()) {
      if (fault) return;
      at_ = key;
      if constexpr (std::is_enum_v<Key>) {
        const auto id = parse_number<std::uint16_t>(key);
        const bool fits = id && (std::is_same_v<Key, QueueId> || *id <= number(highest_cpu));
        if (check(fits, "a CPU or queue number")) decode(value, map[Key{*id}]);
      } else {
        decode(value, map[key]);
      }
    }
  }

  void decode(const Json& json, CpuSet& cpus) {
    std::string list;
    decode(json, list);
    const auto parsed = CpuSet::parse_list(list);
    if (check(parsed.has_value(), "a list of CPUs")) cpus = *parsed;
  }

  void decode(const Json& json, Flow& flow) {
    member(json, "requests", flow.requests);
    member(json, "bytes", flow.bytes);
    member(json, "in_flight", flow.in_flight);
  }

  void decode(const Json& json, UnitActivity& unit) {
    member(json, "written_back", unit.written_back);
    member(json, "submitted", unit.submitted);
    member(json, "cpus", unit.cpus);
  }

  void decode(const Json& json, std::optional<TcpFlow>& seen) {
    TcpFlow& flow = seen.emplace();
    member(json, "port", flow.port);
    member(json, "local_port", flow.local_port);
    member(json, "receive_queue", flow.receive_queue);
    member(json, "hash", flow.hash);
  }

  void decode(const Json& json, QueueActivity& queue) {
    member(json, "submitted", queue.submitted);
    member(json, "handled", queue.handled);
    member(json, "received", queue.received);
    member(json, "arrived", queue.arrived);
    member(json, "flow", queue.flow);
  }

  void decode(const Json& json, ControllerActivity& controller) {
    member(json, "source", controller.source);
    member(json, "submitted", controller.submitted);
    member(json, "queues", controller.queues);
    member(json, "kernel_submitters", controller.kernel_submitters);
    member(json, "wire_bytes", controller.wire_bytes);
    member(json, "units", controller.units);
    member(json, "reads", controller.throughput.reads);
    member(json, "writes", controller.throughput.writes);
  }

  void decode(const Json& json, std::optional<Activity>& recorded) {
    if (json.is_null()) return;
    Activity& activity = recorded.emplace();
    member(json, "source", activity.source);
    member(json, "limitation", activity.limitation);
    member(json, "controllers", activity.controllers);
    member(json, "nic_bytes", activity.nic_bytes);
    member(json, "cpu_busy", activity.cpu_busy);
    member(json, "cpu_interrupts", activity.cpu_interrupts);
  }

  std::string at_;
};

}  // namespace

void add_manifest(MemoryRoot& tree, const std::optional<Activity>& activity) {
  const Json manifest{{"version", capture_version}, {"activity", activity ? encode(*activity) : Json{}}};
  tree.add_file(manifest_path, manifest.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

Result<std::optional<Activity>> read_manifest(const Root& root) {
  std::optional<Activity> activity;
  if (!root.exists(manifest_path)) return activity;
  const auto refuse = [](std::string_view cause) { return failure(manifest_path.substr(1), cause); };

  const auto text = root.read(manifest_path);
  if (!text) return refuse(text.error().cause);
  const auto opens = [](char c) { return c == '{' || c == '['; };
  if (text->size() > archive_limit::manifest_size ||
      std::cmp_greater(std::ranges::count_if(*text, opens), archive_limit::manifest_objects)) {
    return refuse(fmt::format("past the limit of {} MiB or {} objects",
                              archive_limit::manifest_size / archive_limit::mebibyte, archive_limit::manifest_objects));
  }

  const Json manifest = Json::parse(*text, nullptr, false);
  if (!manifest.is_object()) return refuse("not a JSON object");
  const auto stated = manifest.find("version");
  const auto version = stated != manifest.end() && stated->is_number_unsigned() ? stated->get<std::uint64_t>() : 0;
  if (version == 0) return refuse("no format version");
  if (version > capture_version) {
    return refuse(fmt::format("format version {} needs a newer nvmebalance; this one reads version {}", version,
                              capture_version));
  }

  ActivityDecoder decoder;
  decoder.member(manifest, "activity", activity);
  if (decoder.fault) return refuse(*decoder.fault);
  return activity;
}

}  // namespace nvmebalance
