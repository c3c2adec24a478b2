#include "service/event_source.hpp"

namespace nvmebalance {
namespace {

// sd-event's own slack of 250 ms would stretch every interval.
constexpr std::uint64_t timer_slack_microseconds = 10'000;

}  // namespace

Result<void> EventSource::await_signal(sd_event* loop, int signal) {
  sd_event_source* source = nullptr;
  const auto handler = [](sd_event_source*, const signalfd_siginfo*, void* self) { return dispatch(self); };
  const int result = sd_event_add_signal(loop, &source, signal, handler, this);
  return own("sd_event_add_signal", result, source);
}

Result<void> EventSource::await_input(sd_event* loop, int fd) {
  sd_event_source* source = nullptr;
  const auto handler = [](sd_event_source*, int, std::uint32_t, void* self) { return dispatch(self); };
  const int result = sd_event_add_io(loop, &source, fd, EPOLLIN, handler, this);
  return own("sd_event_add_io", result, source);
}

Result<void> EventSource::await_time(sd_event* loop) {
  sd_event_source* source = nullptr;
  const auto handler = [](sd_event_source*, std::uint64_t, void* self) { return dispatch(self); };
  const int result =
      sd_event_add_time(loop, &source, CLOCK_MONOTONIC, UINT64_MAX, timer_slack_microseconds, handler, this);
  return own("sd_event_add_time", result, source);
}

void EventSource::set_events(unsigned events) {
  sd_event_source_set_io_events(source_.get(), events);
  sd_event_source_set_enabled(source_.get(), events == 0 ? SD_EVENT_OFF : SD_EVENT_ON);
}

void EventSource::ring_at(Time time) {
  due_ = time;
  sd_event_source_set_time(source_.get(),
                           std::chrono::ceil<std::chrono::microseconds>(time.time_since_epoch()).count());
  sd_event_source_set_enabled(source_.get(), SD_EVENT_ONESHOT);
}

void EventSource::ring_by(Time time) {
  if (!due_ || time < *due_) ring_at(time);
}

int EventSource::dispatch(void* self) {
  auto& source = *static_cast<EventSource*>(self);
  source.due_.reset();
  source.callback_();
  return 0;
}

Result<void> EventSource::own(std::string_view call, int result, sd_event_source* source) {
  if (result < 0) return system_failure(call, -result);
  source_.reset(source);
  return {};
}

}  // namespace nvmebalance
