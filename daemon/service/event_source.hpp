#pragma once

#include <systemd/sd-event.h>

#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"

namespace nvmebalance {

// Something that the loop waits for, until this is destroyed.
class EventSource {
 public:
  using Callback = std::function<void()>;

  explicit EventSource(Callback callback) : callback_{std::move(callback)} {}
  EventSource(const EventSource&) = delete;
  EventSource& operator=(const EventSource&) = delete;

  // A source waits for one of these three.
  [[nodiscard]] Result<void> await_signal(sd_event* loop, int signal);
  [[nodiscard]] Result<void> await_input(sd_event* loop, int fd);
  [[nodiscard]] Result<void> await_time(sd_event* loop);  // which ring_at sets

  // After await_input: the poll(2) events to wait for; none stops it.
  void set_events(unsigned events);
  void ring_at(Time time);
  // Never puts a ring off, so a storm of calls cannot starve it.
  void ring_by(Time time);

 private:
  static int dispatch(void* self);
  [[nodiscard]] Result<void> own(std::string_view call, int result, sd_event_source* source);

  Callback callback_;
  Handle<sd_event_source, sd_event_source_unref> source_;
  std::optional<Time> due_;
};

}  // namespace nvmebalance
