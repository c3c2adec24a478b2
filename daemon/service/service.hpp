#pragma once

#include <map>
#include <optional>
#include <string>

#include "control/server.hpp"
#include "options.hpp"
#include "service/balancer.hpp"
#include "service/event_source.hpp"
#include "service/exporter.hpp"
#include "service/uevents.hpp"

namespace nvmebalance {

// Drives a Balancer with the clock, hotplug events and signals, and keeps the service manager and `status` informed.
class Service {
 public:
  // Must come before any thread is started.
  static void block_signals();

  Service(const DirectoryRoot& root, const Options& options, Balancer& balancer, spdlog::logger& log);

  // Until SIGTERM or SIGINT.
  [[nodiscard]] Result<void> run();

 private:
  [[nodiscard]] Result<void> set_up();
  void start_control_server();
  [[nodiscard]] Result<void> listen_for_hotplug();
  void take_events();
  void pass();
  [[nodiscard]] const std::string* answer(StatusQuestion question);
  [[nodiscard]] Result<Policy> read_policy() const;
  void check_policy();
  void reload();
  void stop();

  const DirectoryRoot& root_;
  const Options& options_;
  Balancer& balancer_;
  spdlog::logger& log_;
  std::string status_;
  std::optional<Result<Policy>> refused_policy_;   // what the last reload read, if it failed
  std::map<StatusQuestion, std::string> answers_;  // of this pass, so that more callers cost no more

  Handle<sd_event, sd_event_unref> loop_;
  Exporter exporter_;
  std::unique_ptr<ControlServer> control_;
  std::optional<Uevents> uevents_;
  EventSource hotplug_{[this] { take_events(); }};
  EventSource timer_{[this] { pass(); }};
  EventSource policy_timer_{[this] { check_policy(); }};
  EventSource hangup_{[this] { reload(); }};
  EventSource terminate_{[this] { stop(); }};
  EventSource interrupt_{[this] { stop(); }};
};

}  // namespace nvmebalance
