#include "apply/pending_write.hpp"

#include <cerrno>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// Success is the value that was read back, or no field at all. A failure is its error and two more fields.
ChildProcess::Message encode_result(const WriteResult& result) {
  if (result) return *result ? ChildProcess::Message{**result} : ChildProcess::Message{};
  ChildProcess::Message message = to_message(result.error().error);
  message.push_back(std::to_string(static_cast<int>(result.error().status)));
  message.emplace_back(result.error().may_have_landed ? "1" : "0");
  return message;
}

WriteResult decode_result(const ChildProcess::Message& message) {
  if (message.size() < 2) return message.empty() ? std::nullopt : std::optional{message.front()};
  const Outcome::Status status{parse_number<int>(message.at(3)).value()};
  return tl::unexpected(WriteError{status, error_from(message), message.at(4) == "1"});
}

}  // namespace

Result<PendingWrite> PendingWrite::start(const Target& target, const WriteRequest& request) {
  const Driver& driver = driver_of(target.kind);
  auto child =
      target.root.start_child([&](const auto& /*go*/) { return encode_result(driver.change(target, request)); });
  if (!child) return failure(child);
  if (!child->send({})) return system_failure(driver.name(target.setting), ECHILD);
  return PendingWrite{std::move(*child), driver.name(target.setting)};
}

std::optional<WriteResult> PendingWrite::wait_until(Time deadline) {
  const auto answer = child_.receive(deadline);
  if (answer) return decode_result(*answer);
  if (answer.error().code == std::errc::timed_out) return std::nullopt;
  return tl::unexpected(WriteError{Outcome::Status::Failed, {name_, "the process that was writing it died"}, true});
}

}  // namespace nvmebalance
