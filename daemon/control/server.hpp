#pragma once

#include <list>
#include <memory>

#include "control/caller.hpp"
#include "fs/directory_root.hpp"

namespace nvmebalance {

// Serves the socket that `status` calls. Any user may connect, so each gets only a few connections of a few seconds.
class ControlServer {
 public:
  // This replaces any existing socket, so the caller must hold the writer's lock.
  [[nodiscard]] static Result<std::unique_ptr<ControlServer>> start(sd_event* loop, const DirectoryRoot& root,
                                                                    Caller::Answer answer);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer();

  // Call this after each pass, to answer the callers for whom no status was ready.
  void answer_those_waiting();

 private:
  ControlServer(sd_event* loop, FileDescriptor directory, Caller::Answer answer);
  [[nodiscard]] Result<void> listen();
  void count_arrival();
  void accept();
  void sweep();

  sd_event* loop_;
  FileDescriptor directory_, listener_;
  Caller::Answer answer_;
  std::list<Caller> callers_;
  Time end_of_second_;
  unsigned arrivals_in_second_ = 0;
  EventSource arrivals_{[this] { accept(); }};
  EventSource reopener_{[this] { arrivals_.set_events(EPOLLIN); }};
  EventSource sweeper_{[this] { sweep(); }};
};

}  // namespace nvmebalance
