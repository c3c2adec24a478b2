#include "control/caller.hpp"

#include <sys/ioctl.h>

namespace nvmebalance {
namespace {

// The D-Bus greeting and one call take a few hundred bytes. Without a limit, sd-bus would accept 128 MB.
constexpr std::size_t most_bytes_from_a_caller = 16384;

}  // namespace

Caller::Caller(sd_event* loop, FileDescriptor socket, uid_t user, const Answer& answer, Time deadline)
    : user_{user}, answer_{answer}, deadline_{deadline}, bus_{control::bus_on(std::move(socket))} {
  sd_id128_t id{};
  if (!bus_ || sd_id128_randomize(&id) < 0 || sd_bus_set_server(bus_.get(), 1, id) < 0 ||
      sd_bus_start(bus_.get()) < 0 || !socket_.await_input(loop, sd_bus_get_fd(bus_.get()))) {
    bus_.reset();
  }
}

void Caller::serve() {
  while (bus_ && step()) {
  }
  if (!bus_) return;
  if (const std::string* text = waiting_call_ ? answer_(*question_) : nullptr) {
    if (sd_bus_reply_method_return(std::exchange(waiting_call_, {}).get(), "s", text->c_str()) < 0) return hang_up();
  }
  const int events = sd_bus_get_events(bus_.get());
  events < 0 ? hang_up() : socket_.set_events(events);
}

// Returns whether there may be more to do.
bool Caller::step() {
  int unread = 0;
  ::ioctl(sd_bus_get_fd(bus_.get()), FIONREAD, &unread);
  bytes_seen_ += unread;
  sd_bus_message* call = nullptr;
  const int result = bytes_seen_ > most_bytes_from_a_caller ? -EMSGSIZE : sd_bus_process(bus_.get(), &call);
  if (result < 0 || (call != nullptr && !take_call(control::Message{call}))) hang_up();
  return result > 0;
}

bool Caller::take_call(control::Message call) {
  if (sd_bus_message_is_method_call(call.get(), control::interface, control::ping_method) > 0) {
    return sd_bus_reply_method_return(call.get(), "s", "") >= 0;
  }
  int with_queues = 0;
  if (question_ || sd_bus_message_is_method_call(call.get(), control::interface, control::status_method) <= 0 ||
      sd_bus_message_read(call.get(), "b", &with_queues) <= 0) {
    return false;
  }
  question_ = {.with_queues = with_queues != 0, .with_processes = is_trusted(user_)};
  waiting_call_ = std::move(call);
  return true;
}

void Caller::hang_up() {
  socket_.set_events(0);
  waiting_call_.reset();
  bus_.reset();
}

}  // namespace nvmebalance
