#pragma once

#include <array>
#include <bitset>
#include <optional>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"
#include "fs/root.hpp"
#include "observe/arrivals.hpp"
#include "observe/tallies.hpp"

struct bpf_link;
struct probes_bpf;

namespace nvmebalance {

// The BPF programs in the running kernel. Only the one that counts submitters is required: if the kernel refuses
// another, each sample says what is not seen.
class BpfProbes {
 public:
  // `root` must be the live host.
  [[nodiscard]] static Result<BpfProbes> load(const Root& root);

  // Fails only if submitters cannot be seen.
  [[nodiscard]] Result<void> watch(const Snapshot& snapshot, Attention attention);
  // Stops counting. The submitters' program stays attached if that costs less than attaching it again.
  void pause();
  // Counts submitters again, on the disks that were last watched.
  [[nodiscard]] Result<void> resume() { return attend(Attention::Submitters); }
  // Returns what a full sample saw of control groups.
  CgroupLoads sample(Activity& activity);

  [[nodiscard]] bool sees_submitters() const { return attachments_[Submitted].link != nullptr; }
  [[nodiscard]] bool sees_interrupts() const { return attachments_[Interrupted].link != nullptr; }

 private:
  enum Program : std::size_t {
    Submitted,
    Thread,
    Interrupted,
    Read,
    Received,
    Arrived,
    ArrivedBare,
    ArrivedPaged,
    ProgramCount
  };

  static void destroy(probes_bpf* skeleton);
  static void detach(bpf_link* link);
  using Skeleton = Handle<probes_bpf, destroy>;

  struct Attachment {
    Handle<bpf_link, detach> link;
    std::optional<Error> failure;  // of the last attempt to load or attach the program
    bool is_loaded = true;
  };

  explicit BpfProbes(Skeleton skeleton) : skeleton_{std::move(skeleton)} {}
  [[nodiscard]] static Result<Skeleton> load_programs(const Root& root, std::bitset<ProgramCount> programs);
  void set_attached(Program program, bool wanted);
  [[nodiscard]] Result<void> attend(Attention attention);
  void attach_for(Attention attention);
  void count_for(Attention attention);
  [[nodiscard]] Tallies take_tallies();

  Skeleton skeleton_;
  std::array<Attachment, ProgramCount> attachments_;
  DiskOwners owners_;
  QueueVectors vectors_;
  PortNames ports_;
  bool has_only_gro_ = false;  // every NIC is known to use napi_gro_receive, so two programs need not be attached
  bool has_controllers_ = false, has_sockets_ = false, has_isolated_cpus_ = false;
  Attention attention_ = Attention::None;
  __u32 first_sample_ = 0;  // Tallies with a lower number were left behind before the attention last changed.
  // These times are the real clock's and not the caller's, because attaching can take a good part of a short sample.
  Time since_;
  std::optional<Time> paused_at_;
  double pause_seconds_ = 1;  // how long the last pause took, which predicts the next
  double request_rate_ = 0;   // of all controllers in the last sample
};

}  // namespace nvmebalance
