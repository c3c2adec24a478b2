#pragma once

#include <gmock/gmock.h>

#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "observe/observer.hpp"
#include "support/values.hpp"

namespace nvmebalance {

inline CpuRates rates(std::initializer_list<std::pair<unsigned, double>> by_cpu) {
  CpuRates result;
  for (const auto& [cpu, rate] : by_cpu) result[CpuId{cpu}] = rate;
  return result;
}

// A made-up host under an observer, with a clock of its own.
struct WatchedHost {
  explicit WatchedHost(FakeHost fake, ObserverChoice choice = ObserverChoice::Auto)
      : host{std::move(fake)}, observer{make_observer(host.root(), choice).value()} {}

  void watch() { observer->watch(read_snapshot(host.root()), now, Attention::All); }

  // As the daemon does it.
  Activity pass_after(std::chrono::seconds wait) {
    now += wait;
    watch();
    return observer->sample(now);
  }

  FakeHost host;
  std::unique_ptr<Observer> observer;
  Time now;
};

}  // namespace nvmebalance
