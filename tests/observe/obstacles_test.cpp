#include "observe/obstacles.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "fs/memory_root.hpp"

namespace nvmebalance {
namespace {

// By default, the shipped service on a kernel that allows it everything.
struct ConfinedHost {
  const char* release = "6.12.30";
  bool has_types = true;
  const char* capabilities = "000000c000801000";
  int seccomp = 2;
  bool is_locked_down = false;
  const char* unit = "nvmebalance.service";

  [[nodiscard]] MemoryRoot root() const {
    MemoryRoot files;
    files.add_file("/proc/sys/kernel/osrelease", release);
    if (has_types) files.add_file("/sys/kernel/btf/vmlinux", "");
    files.add_file("/proc/self/status", fmt::format("CapEff:\t{}\nSeccomp:\t{}\n", capabilities, seccomp));
    files.add_file("/proc/self/cgroup", fmt::format("0::/system.slice/{}\n", unit));
    files.add_file("/sys/kernel/security/lockdown",
                   is_locked_down ? "none integrity [confidentiality]" : "none [integrity] confidentiality");
    return files;
  }
};

TEST(Obstacles, ABpfFailureNamesTheOneThatMustGoFirst) {
  const auto open = +[] { return false; };
  const auto barred = +[] { return true; };
  const struct {
    ConfinedHost host;
    int errno_value;
    bool (*call)();
    const char* cause;
  } cases[] = {
      {{.release = "5.4.0-216", .has_types = false, .capabilities = "0"}, EPERM, barred, "Linux 5.4 is too old"},
      {{.has_types = false, .capabilities = "0"}, EPERM, barred, "CONFIG_DEBUG_INFO_BTF"},
      {{.capabilities = "0000008000000000"}, EPERM, open, "CAP_PERFMON"},
      {{}, EPERM, barred, "seccomp"},
      {{.seccomp = 0}, ENOSYS, barred, "CONFIG_BPF_SYSCALL"},
      {{.seccomp = 0}, EPERM, barred, "security module"},
      {{.is_locked_down = true}, EINVAL, open, "locked down"},
      {{.release = "5.10.0-32"}, EPERM, open, "LimitMEMLOCK"},
      {{}, EPERM, open, "Operation not permitted"},
      {{.release = "5.10.0-32"}, ENOMEM, open, "Cannot allocate memory"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(explain_bpf_failure(each.host.root(), each.errno_value, each.call).cause,
                testing::HasSubstr(each.cause));
  }
}

TEST(Obstacles, ThePerfDropInIsOfferedOnlyWhereItCanHelp) {
  const auto is_offered = [](const ConfinedHost& host, int errno_value = EPERM) {
    const Error error = explain_perf_failure(host.root(), system_failure("perf counters", errno_value).value());
    return error.cause.find("perf-counters.conf") != std::string::npos;
  };
  EXPECT_TRUE(is_offered({}));
  EXPECT_FALSE(is_offered({}, ENOENT));
  EXPECT_FALSE(is_offered({.is_locked_down = true}));
  EXPECT_FALSE(is_offered({.unit = "crun-pod.scope"}));
  EXPECT_FALSE(is_offered({.capabilities = "000000c000a01000"})) << "it is installed already";
}

}  // namespace
}  // namespace nvmebalance
