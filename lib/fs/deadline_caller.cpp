#include "fs/deadline_caller.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace nvmebalance {

namespace {

constexpr Duration call_deadline{500};
// An outage stalls many devices at once, and the waits for them add up.
constexpr Duration deadline_after_stuck_call{50};

// A forked child has its functions where the parent has them, so a request can name one by its address.
using FunctionBytes = std::array<char, sizeof(Root::Call)>;

ChildProcess::Message serve_call(const Root& root, const ChildProcess::Message& request) {
  FunctionBytes function{};
  std::ranges::copy(request[0], function.begin());
  const Result<std::string> result = std::bit_cast<Root::Call>(function)(root, request[1]);
  return result ? ChildProcess::Message{*result} : to_message(result.error());
}

tl::unexpected<Error> no_answer(const std::string& key) {
  return tl::unexpected(Error{key, "the call has not returned yet", std::make_error_code(std::errc::timed_out)});
}

}  // namespace

Result<std::string> DeadlineCaller::call(const Root& root, const FileDescriptor& top, const std::string& key,
                                         Root::Call function, const std::string& argument) {
  // A late answer is too old to use.
  for (auto stuck = stuck_.begin(); stuck != stuck_.end();) {
    const auto answer = stuck->second.receive({});
    stuck = !answer && answer.error().code == std::errc::timed_out ? std::next(stuck) : stuck_.erase(stuck);
  }
  if (stuck_.contains(key)) return no_answer(key);

  const auto bytes = std::bit_cast<FunctionBytes>(function);
  const ChildProcess::Message request{{bytes.begin(), bytes.end()}, argument};
  if (!idle_ || !idle_->send(request)) {
    auto started = ChildProcess::start(top, [&](const auto& each) { return serve_call(root, each); });
    if (!started) return failure(started);
    idle_ = std::move(*started);
    if (!idle_->send(request)) return system_failure(key, ECHILD);
  }
  const Time now = Time::clock::now();
  const bool follows_stuck_call = now - std::exchange(last_stuck_at_, {}) < call_deadline;
  const auto answer = idle_->receive(now + (follows_stuck_call ? deadline_after_stuck_call : call_deadline));
  if (!answer && answer.error().code == std::errc::timed_out) {
    last_stuck_at_ = Time::clock::now();
    stuck_.emplace(key, *std::exchange(idle_, std::nullopt));
    return no_answer(key);
  }
  if (!answer) {
    idle_.reset();
    return system_failure(key, ECHILD);
  }
  if (answer->size() > 1) return tl::unexpected(error_from(*answer));
  return answer->front();
}

}  // namespace nvmebalance
