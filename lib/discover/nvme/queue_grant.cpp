#include "discover/nvme/queue_grant.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>

#include "base/handle.hpp"

namespace nvmebalance {

Result<unsigned> ask_for_queue_cap(const Controller& controller) {
  constexpr std::uint8_t get_features = 0x0a;
  constexpr std::uint32_t number_of_queues = 0x07;
  if (!controller.is_live()) return failure(controller.label(), "not live");
  const std::string path = "/dev/" + controller.name;
  const FileDescriptor device{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!device) return system_failure(path, errno);
  // The command keeps the kernel's timeout, since a shorter one would only make a reset more likely.
  nvme_admin_cmd command{.opcode = get_features, .cdw10 = number_of_queues};
  const int status = ::ioctl(device.get(), NVME_IOCTL_ADMIN_CMD, &command);
  if (status < 0) return system_failure(path, errno);
  if (status > 0) return failure(path, fmt::format("Get Features failed with NVMe status {:#x}", status));
  // One half counts submission queues and the other completion queues, each from 0.
  return std::min(command.result & 0xffffU, command.result >> 16U) + 1;
}

}  // namespace nvmebalance
