#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cpu_set.hpp"
#include "base/time.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

enum class Mode { Enforce, Observe };
enum class Strategy { Submitters, Device, Spread, Ignore };
enum class NetworkUse { Auto, Always, Off };

// These give each choice as a policy file spells it.
[[nodiscard]] std::string_view name_of(Mode mode);
[[nodiscard]] std::string_view name_of(Strategy strategy);
[[nodiscard]] std::string_view name_of(NetworkUse use);
[[nodiscard]] std::string_view name_of(ObserverChoice choice);

struct Rule {
  struct Match {  // globs, all of which must fit, in any letter case
    std::optional<std::string> name, transport, address, serial, model, nqn;
    std::optional<std::string> path;  // absolute and normal, or a glob; its letter case counts

    [[nodiscard]] bool fits(const Controller& controller, const Volumes& volumes) const;
    bool operator==(const Match&) const = default;
  } match;
  std::optional<CpuSet> cpus;
  std::optional<NodeId> node;
  std::optional<Strategy> strategy;

  bool operator==(const Rule&) const = default;
};

struct Policy {
  Mode mode = Mode::Enforce;
  Strategy strategy = Strategy::Submitters;
  Duration interval = std::chrono::seconds{1};
  CpuSet exclude_cpus;
  ObserverChoice observer = ObserverChoice::Auto;
  NetworkUse network = NetworkUse::Auto;
  bool guard = true;
  bool restore_on_exit = true;
  bool takeover = false;
  bool irreversible = false;
  struct Metrics {
    struct Endpoint {
      std::string address;  // numeric IPv4 or IPv6, without brackets
      unsigned port = 0;
      bool operator==(const Endpoint&) const = default;
    };
    std::optional<Endpoint> listen;
    std::optional<std::string> textfile;
    bool operator==(const Metrics&) const = default;
  } metrics;
  std::vector<Rule> rules;
  std::vector<std::string> applications;  // globs on the names of systemd units; their letter case counts

  // The first rule that matches, or null.
  [[nodiscard]] const Rule* rule_for(const Controller& controller, const Volumes& volumes) const;
  bool operator==(const Policy&) const = default;
};

}  // namespace nvmebalance
