#pragma once

#include <memory>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"
#include "observe/tallies.hpp"

struct probes_bpf;

namespace nvmebalance {

// The BPF programs in the running kernel. Each is attached only while there is a use for it.
class BpfProbes {
 public:
  [[nodiscard]] static Result<BpfProbes> load();

  // Fails only if submissions cannot be seen.
  [[nodiscard]] Result<void> watch(const Snapshot& snapshot, Attention attention);
  void sample(Activity& activity);

  // False on kernels that cannot attach to a function's entry, such as arm64 before 6.4.
  [[nodiscard]] bool sees_handlers() const;

 private:
  static void destroy(probes_bpf* skeleton);
  using Skeleton = Handle<probes_bpf, destroy>;

  explicit BpfProbes(Skeleton skeleton) : skeleton_{std::move(skeleton)} {}
  [[nodiscard]] Tallies take_tallies();

  Skeleton skeleton_;
  DiskOwners owners_;
  Attention attention_ = Attention::None;
  Time since_;                                      // by the real clock, as attaching can take a good part of a sample
  std::map<std::string, std::string> blind_spots_;  // what cannot be seen, and why
};

}  // namespace nvmebalance
