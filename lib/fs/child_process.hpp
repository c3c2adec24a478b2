#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"

namespace nvmebalance {

// A forked copy of this process, for calls that may sleep uninterruptibly in the kernel. A thread would not do: while
// one sleeps like that, its process can neither exit nor be killed.
class ChildProcess {
 public:
  using Message = std::vector<std::string>;
  using Serve = std::function<Message(const Message& request)>;

  // The child answers each request with `serve`. Of our descriptors it keeps only `kept`.
  [[nodiscard]] static Result<ChildProcess> start(const FileDescriptor& kept, const Serve& serve);

  ChildProcess(ChildProcess&&) = default;
  ChildProcess& operator=(ChildProcess&& other) noexcept;
  // A child that is still inside a call is left to finish it, and then exits.
  ~ChildProcess();

  // False if the child has died.
  [[nodiscard]] bool send(const Message& request);
  // Fails with `timed_out` if there is no answer by the deadline, and with `no_child_process` if the child has died.
  [[nodiscard]] Result<Message> receive(Time deadline);

 private:
  ChildProcess(pid_t child, FileDescriptor socket);

  pid_t parent_, child_;
  FileDescriptor socket_;
  bool is_busy_ = false;
};

// An error takes three fields of a message.
[[nodiscard]] ChildProcess::Message to_message(const Error& error);
[[nodiscard]] Error error_from(std::span<const std::string> fields);

}  // namespace nvmebalance
