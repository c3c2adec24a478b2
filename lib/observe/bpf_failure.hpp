#pragma once

#include <unistd.h>

#include "base/error.hpp"

namespace nvmebalance {

// Why a BPF program did not load, in an operator's terms.
[[nodiscard]] inline tl::unexpected<Error> bpf_load_failure(int errno_value) {
  auto error = system_failure("BPF", errno_value).value();
  if (errno_value == EPERM) {
    error.cause += " (it needs CAP_BPF and CAP_PERFMON)";
  } else if (::access("/sys/kernel/btf/vmlinux", F_OK) != 0) {
    error.cause = "this kernel has no type information (CONFIG_DEBUG_INFO_BTF)";
  }
  return tl::unexpected(error);
}

}  // namespace nvmebalance
