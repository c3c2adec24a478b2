#include "discover/nvme/queue_grant.hpp"

#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "base/handle.hpp"
#include "base/text.hpp"

namespace nvmebalance {
namespace {

std::optional<unsigned> ask_for_queue_grant(const Controller& controller) {
  constexpr std::uint8_t get_features = 0x0a;
  constexpr std::uint32_t number_of_queues = 0x07;
  const FileDescriptor device{::open(("/dev/" + controller.name).c_str(), O_RDONLY | O_CLOEXEC)};
  // No time limit of our own: the kernel answers a command that times out by resetting the controller.
  nvme_admin_cmd command{.opcode = get_features, .cdw10 = number_of_queues};
  if (!device || ::ioctl(device.get(), NVME_IOCTL_ADMIN_CMD, &command) != 0) return std::nullopt;
  // Submission queues in one half and completion queues in the other, each counted from 0.
  return std::min(command.result & 0xffffU, command.result >> 16U) + 1;
}

}  // namespace

void read_queue_grants(const Root& root, Snapshot& snapshot) {
  for (Controller& controller : snapshot.controllers) {
    const auto queues =
        std::ranges::count_if(controller.queues, [](const Queue& queue) { return !queue.cpus.empty(); });
    if (!controller.connection || !controller.is_live() ||
        std::cmp_greater_equal(queues, snapshot.processors.online.size())) {
      continue;
    }
    const std::string captured = "/run/nvmebalance/captured/queues-" + controller.name;
    const auto granted =
        root.is_live() ? ask_for_queue_grant(controller) : parse_number<unsigned>(root.read(captured).value_or(""));
    if (!granted) continue;
    root.note(captured, std::to_string(*granted) + "\n");
    if (std::cmp_less_equal(*granted, queues)) controller.connection->queues_granted = granted;
  }
}

}  // namespace nvmebalance
