#pragma once

#include <functional>
#include <optional>

#include "control/protocol.hpp"
#include "report/status.hpp"
#include "service/event_source.hpp"

namespace nvmebalance {

// One connection to the control socket. Nothing here waits for the other side, or trusts it.
class Caller {
 public:
  // Gives the status document, or null while the daemon has none yet.
  using Answer = std::function<const std::string*(StatusQuestion)>;

  // `answer` must outlive it.
  Caller(sd_event* loop, FileDescriptor socket, uid_t user, const Answer& answer, Time deadline);

  // Does all that can be done without waiting.
  void serve();

  [[nodiscard]] uid_t user() const { return user_; }
  [[nodiscard]] bool is_done(Time now) const { return !bus_ || now >= deadline_; }
  // Only root and the user who runs the daemon are trusted.
  [[nodiscard]] static bool is_trusted(uid_t user) { return user == 0 || user == ::geteuid(); }

 private:
  [[nodiscard]] bool step();
  [[nodiscard]] bool take_call(control::Message call);
  void hang_up();

  uid_t user_;
  const Answer& answer_;
  Time deadline_;
  control::Bus bus_;
  control::Message waiting_call_;
  std::optional<StatusQuestion> question_;
  std::size_t bytes_seen_ = 0;
  EventSource socket_{[this] { serve(); }};
};

}  // namespace nvmebalance
