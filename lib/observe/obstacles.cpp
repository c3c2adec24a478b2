#include "observe/obstacles.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.hpp"
#include "discover/kernel.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view lockdown_cause =
    "the kernel is locked down for confidentiality (booting with lockdown=integrity would allow it)";

// A hexadecimal field of /proc/self/status, or 0.
std::uint64_t own_status(const Root& root, std::string_view field) {
  const std::string status = root.read("/proc/self/status").value_or("");
  return parse_number<std::uint64_t>(field_after(status, field).value_or(""), 16).value_or(0);
}

bool has_capability(const Root& root, unsigned capability) {
  return (own_status(root, "CapEff:") >> capability & 1U) != 0;
}

bool is_locked_down(const Root& root) {
  return mentions(root.read("/sys/kernel/security/lockdown").value_or(""), "[confidentiality]");
}

// The obstacles that no setting can remove come first, so that no remedy is offered in vain.
std::optional<std::string> bpf_obstacle(const Root& root, int errno_value, bool (*is_barred)()) {
  reading::DeviceFiles files{root};
  const reading::Kernel kernel = reading::read_kernel(files);
  const bool is_release_known = kernel.is_from(1, 0);
  if (is_release_known && !kernel.is_from(5, 10)) {
    return fmt::format("Linux {}.{} is too old (it needs 5.10)", kernel.release[0], kernel.release[1]);
  }
  if (!root.exists("/sys/kernel/btf/vmlinux")) return "this kernel has no type information (CONFIG_DEBUG_INFO_BTF)";

  const bool is_capable =
      has_capability(root, CAP_SYS_ADMIN) || (has_capability(root, CAP_BPF) && has_capability(root, CAP_PERFMON));
  if (!is_capable) return "it needs CAP_BPF and CAP_PERFMON";
  if (is_barred()) {
    if (own_status(root, "Seccomp:") != 0) return "a seccomp filter forbids the bpf system call (allow it there)";
    if (errno_value == ENOSYS) return "this kernel has no bpf system call (CONFIG_BPF_SYSCALL)";
    return "a security module or a user namespace forbids the bpf system call";
  }
  if (is_locked_down(root)) return std::string{lockdown_cause};
  if (errno_value == EPERM && !kernel.is_from(5, 11)) {
    return "before Linux 5.11 its maps count as locked memory, and the limit is too low (raise LimitMEMLOCK= or "
           "ulimit -l)";
  }
  return std::nullopt;
}

}  // namespace

bool is_refusal(std::error_code code) {
  return code == std::errc::permission_denied || code == std::errc::operation_not_permitted;
}

bool is_bpf_call_barred() {
  constexpr int no_such_command = 0xffff;  // New kernels take higher bits for flags.
  if (::syscall(SYS_bpf, no_such_command, nullptr, 0) == 0) return false;
  return errno == EPERM || errno == EACCES || errno == ENOSYS;
}

Error explain_bpf_failure(const Root& root, int errno_value, bool (*is_barred)()) {
  Error error = system_failure("BPF", errno_value).value();
  error.cause = bpf_obstacle(root, errno_value, is_barred).value_or(error.cause);
  return error;
}

Error explain_perf_failure(const Root& root, Error error) {
  // Lockdown closes the tracepoints, whatever the service is allowed.
  if (is_locked_down(root)) return {"perf counters", std::string{lockdown_cause}, error.code};
  const bool is_the_service = mentions(root.read("/proc/self/cgroup").value_or(""), "/nvmebalance.service");
  const bool has_drop_in = has_capability(root, CAP_SYS_ADMIN);
  if (is_refusal(error.code) && is_the_service && !has_drop_in) {
    error.cause += " (the drop-in /usr/share/nvmebalance/perf-counters.conf lets the service use them)";
  }
  return error;
}

}  // namespace nvmebalance
