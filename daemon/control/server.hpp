#pragma once

#include <list>
#include <memory>

#include "control/caller.hpp"
#include "fs/directory_root.hpp"

namespace nvmebalance {

// The socket that `status` calls. Anybody may, so each user gets a few connections, each for a few seconds.
class ControlServer {
 public:
  // Only for the holder of the writer's lock, as it replaces the socket.
  [[nodiscard]] static Result<std::unique_ptr<ControlServer>> start(sd_event* loop, const DirectoryRoot& root,
                                                                    Caller::Answer answer);
  ControlServer(const ControlServer&) = delete;
  ControlServer& operator=(const ControlServer&) = delete;
  ~ControlServer();

  // After each pass.
  void answer_those_waiting();

 private:
  ControlServer(sd_event* loop, FileDescriptor directory, Caller::Answer answer);
  [[nodiscard]] Result<void> listen();
  void accept();
  void sweep();

  sd_event* loop_;
  FileDescriptor directory_, listener_;
  Caller::Answer answer_;
  std::list<Caller> callers_;
  EventSource arrivals_{[this] { accept(); }};
  EventSource sweeper_{[this] { sweep(); }};
};

}  // namespace nvmebalance
