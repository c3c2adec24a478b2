#pragma once

#include <functional>
#include <memory>
#include <string>

#include "service/event_source.hpp"

namespace nvmebalance {

// Answers GET /metrics from the event loop, and never waits for a client.
class MetricsServer {
 public:
  using Render = std::function<std::string()>;

  [[nodiscard]] static Result<std::unique_ptr<MetricsServer>> start(sd_event* loop, FileDescriptor listener,
                                                                    Render render);

  ~MetricsServer();

 private:
  struct Http;

  MetricsServer();
  void serve();

  std::unique_ptr<Http> http_;
  unsigned connections_ = 0;
  EventSource input_{[this] { serve(); }};
  EventSource timeout_{[this] { serve(); }};
};

}  // namespace nvmebalance
