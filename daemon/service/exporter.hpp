#pragma once

#include <memory>
#include <optional>
#include <string>

#include "service/balancer.hpp"
#include "service/metrics_server.hpp"
#include "service/textfile.hpp"

namespace nvmebalance {

[[nodiscard]] std::uint64_t own_resident_bytes();

// Publishes the metrics where the policy says. Trouble with that is logged, and never stops the balancing.
class Exporter {
 public:
  Exporter(const DirectoryRoot& root, const Balancer& balancer, spdlog::logger& log, bool dry_run)
      : root_{root}, balancer_{balancer}, events_{log}, dry_run_{dry_run} {}

  // After each pass.
  void publish(sd_event* loop, Time now);

 private:
  [[nodiscard]] Result<void> open_port(sd_event* loop);
  void take_helpers_answer(sd_event* loop);
  [[nodiscard]] Result<void> start_server(sd_event* loop, Result<FileDescriptor> listener);
  [[nodiscard]] std::string render() const;

  const DirectoryRoot& root_;
  const Balancer& balancer_;
  EventLog events_;
  bool dry_run_;

  Policy::Metrics where_;
  std::unique_ptr<MetricsServer> server_;
  Time listen_again_at_;
  FileDescriptor helper_;  // the connection on which the port helper will answer
  std::optional<EventSource> helpers_answer_;
  std::optional<Textfile> textfile_;
  std::optional<Time> written_at_;
  decltype(DaemonCounters::changes) written_changes_;
};

}  // namespace nvmebalance
