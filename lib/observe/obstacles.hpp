#pragma once

#include "base/error.hpp"
#include "fs/root.hpp"

// The kernel answers many different obstacles with the same errno. These functions look at the host to tell an
// operator which one it is, and name a remedy only where that can work.
namespace nvmebalance {

[[nodiscard]] bool is_refusal(std::error_code code);

// Whether even an invalid request to bpf(2) is refused, which shows that calls are stopped before they are looked at.
[[nodiscard]] bool is_bpf_call_barred();

// Why a BPF program did not load.
[[nodiscard]] Error explain_bpf_failure(const Root& root, int errno_value, bool (*is_barred)() = is_bpf_call_barred);

// Why perf counters could not be opened.
[[nodiscard]] Error explain_perf_failure(const Root& root, Error error);

}  // namespace nvmebalance
