#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "policy/fault.hpp"
#include "policy/limits.hpp"
#include "policy/load.hpp"
#include "policy/spelling.hpp"
#include "policy/values.hpp"

namespace nvmebalance {
namespace yaml {
namespace {

struct Key {
  std::string_view name;
  std::function<void(const Value&)> read;
};

template <typename Field, typename Reader>
Key into(std::string_view name, Field& field, Reader reader) {
  return {name, [&field, reader](const Value& value) { field = reader(value); }};
}

// Unknown keys are reported last, so that a policy for a newer release is refused for its version, not for a key.
void read_map(const Value& map, std::initializer_list<Key> keys) {
  expect(map, Value::Kind::Map, "'key: value' pairs");
  std::vector<std::string_view> names;
  for (const Key& key : keys) {
    names.push_back(key.name);
    const auto entry = std::ranges::find(map.children, key.name, &Value::key);
    if (entry != map.children.end()) key.read(*entry);
  }
  for (const Value& entry : map.children) {
    if (std::ranges::find(names, entry.key) != names.end()) continue;
    std::string help = suggestion(entry.key, names);
    if (entry.key == "<<") help = "merge keys are not supported";
    if (!entry.key.empty() && entry.key.front() >= '0' && entry.key.front() <= '9') {
      help = "inside { }, write a list of CPUs in quotes or in [ ]";
    }
    throw Fault{entry.key_line, fmt::format("unknown key {}; {}", quote(entry.key), help)};
  }
}

void check_version(const Value& value) {
  const unsigned version = as_number(value);
  if (version == policy_limits::version) return;
  refuse(value, fmt::format("this nvmebalance reads version {}, not {}{}", policy_limits::version, version,
                            version > policy_limits::version ? "; upgrade it to use this policy" : ""));
}

Mode as_mode(const Value& value) { return as_one_of(value, {Mode::Enforce, Mode::Observe}); }

Strategy as_strategy(const Value& value) {
  return as_one_of(value, {Strategy::Submitters, Strategy::Device, Strategy::Spread, Strategy::Ignore});
}

ObserverChoice as_observer(const Value& value) {
  return as_one_of(value, {ObserverChoice::Auto, ObserverChoice::Bpf, ObserverChoice::Counters, ObserverChoice::Off});
}

NetworkUse as_network(const Value& value) {
  return as_one_of(value, {NetworkUse::Auto, NetworkUse::Always, NetworkUse::Off});
}

CpuSet as_some_cpus(const Value& value) {
  CpuSet cpus = as_cpus(value);
  if (cpus.empty()) refuse(value, "the set is empty; to leave a controller alone, write 'strategy: ignore'");
  return cpus;
}

Rule::Match as_match(const Value& value) {
  Rule::Match match;
  read_map(value, {
                      into("name", match.name, as_glob),
                      into("transport", match.transport, as_transport_glob),
                      into("address", match.address, as_glob),
                      into("serial", match.serial, as_glob),
                      into("model", match.model, as_glob),
                      into("nqn", match.nqn, as_glob),
                      into("path", match.path, as_volume_path),
                  });
  return match;
}

void append_rules(const Value& list, std::vector<Rule>& rules) {
  expect(list, Value::Kind::List, "a list of rules, each starting with '- ' ([] for none)");
  for (Value item : list.children) {
    item.key = list.key;
    Rule& rule = rules.emplace_back();
    read_map(item, {
                       into("match", rule.match, as_match),
                       into("cpus", rule.cpus, as_some_cpus),
                       into("node", rule.node, as_node),
                       into("strategy", rule.strategy, as_strategy),
                   });
  }
}

void append_applications(const Value& list, std::vector<std::string>& applications) {
  expect(list, Value::Kind::List, "a list such as [{unit: postgresql.service}] ([] for none)");
  for (Value item : list.children) {
    item.key = list.key;
    std::string unit;
    read_map(item, {into("unit", unit, as_unit_glob)});
    if (unit.empty()) refuse(item, "each entry needs a 'unit'");
    applications.push_back(std::move(unit));
  }
}

void read_metrics(const Value& value, Policy::Metrics& metrics) {
  read_map(value, {into("listen", metrics.listen, as_endpoint), into("textfile", metrics.textfile, as_path)});
}

void read_policy(const Value& document, Policy& policy) {
  if (document.kind == Value::Kind::Nothing) return;
  read_map(document, {
                         {"version", check_version},
                         into("mode", policy.mode, as_mode),
                         into("strategy", policy.strategy, as_strategy),
                         into("interval", policy.interval, as_interval),
                         into("exclude_cpus", policy.exclude_cpus, as_cpus),
                         into("observer", policy.observer, as_observer),
                         into("network", policy.network, as_network),
                         into("guard", policy.guard, as_flag),
                         into("restore_on_exit", policy.restore_on_exit, as_flag),
                         into("takeover", policy.takeover, as_flag),
                         into("irreversible", policy.irreversible, as_flag),
                         {"metrics", [&](const Value& value) { read_metrics(value, policy.metrics); }},
                         {"rules", [&](const Value& value) { append_rules(value, policy.rules); }},
                         {"applications", [&](const Value& value) { append_applications(value, policy.applications); }},
                     });
}

}  // namespace
}  // namespace yaml

Result<Policy> parse_policy(std::string_view text, std::string_view file, Policy base) {
  if (text.size() > policy_limits::bytes) {
    return failure(printable(file),
                   fmt::format("a policy file may not be larger than {} KiB", policy_limits::kibibytes));
  }
  try {
    yaml::read_policy(yaml::parse_document(text), base);
  } catch (const yaml::Fault& fault) {
    return failure(fmt::format("{}:{}", printable(file), fault.line), fault.what());
  }
  return base;
}

}  // namespace nvmebalance
