#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace nvmebalance {

// The id of every piece of advice. They appear in JSON, metrics and logs, and the manual explains each.
inline constexpr auto all_advice_ids = std::to_array<std::string_view>({
    "allow-io-cpu",
    "arfs",
    "arrival-remote",
    "cpu-overloaded",
    "install-module",
    "iopolicy-numa",
    "irqbalance-list-full",
    "irqbalance-unreachable",
    "kernel-submitter",
    "managed-vector-on-barred-cpu",
    "managed-vector-remote",
    "move-undone",
    "network-off",
    "nic-shared",
    "nic-tuned",
    "no-allowed-cpu",
    "no-such-node",
    "other-cache",
    "out-of-reach",
    "outside-unit",
    "receive-on-barred-cpu",
    "reconnect",
    "remote-submitter",
    "slow-link",
    "target-caps-queues",
    "too-few-queues",
    "unbound-workqueue",
    "unit-left-alone",
    "vmd",
    "worker-on-barred-cpu",
    "worker-remote",
    "workers-piled",
    "yielded",
});

// One of all_advice_ids. Any other literal does not compile.
struct AdviceId : std::string_view {
  AdviceId() = default;
  consteval AdviceId(const char* name) : AdviceId{named(name)} {
    if (empty()) throw std::invalid_argument{"add this id to all_advice_ids"};
  }
  // For an id that was read from JSON. The result is empty if this release has no such id.
  [[nodiscard]] static constexpr AdviceId named(std::string_view name) {
    const auto* found = std::ranges::find(all_advice_ids, name);
    return found == all_advice_ids.end() ? AdviceId{} : AdviceId{found};
  }
  operator std::string() const { return {data(), size()}; }

 private:
  constexpr explicit AdviceId(const std::string_view* listed) : std::string_view{*listed} {}
};

}  // namespace nvmebalance
