#include "observe/bpf_probes.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/format.h>
#include <probes.skel.h>

#include <algorithm>
#include <atomic>

#include "observe/disk_id.hpp"
#include "observe/meter.hpp"
#include "observe/obstacles.hpp"

namespace nvmebalance {
namespace {

constexpr int tallies_for_each_cpu = 256;
constexpr int fewest_cpus_to_allow_for = 8;

// Attaching and detaching the submitters' program costs as much as this many requests pay for passing through it while
// it is switched off. benchmarks/guest/observer measures both.
constexpr double requests_worth_an_attachment = 3500;

struct ProgramInfo {
  const char* name;
  const char* sees;
};

// In the order of BpfProbes::Program.
constexpr std::array<ProgramInfo, 8> program_infos{{{"nb_submitted", "submitters"},
                                                    {"nb_thread", "submitting threads"},
                                                    {"nb_interrupted", "interrupts"},
                                                    {"nb_read", "TCP workers"},
                                                    {"nb_received", "receive paths"},
                                                    {"nb_arrived", "arrivals"},
                                                    {"nb_arrived_bare", "arrivals without GRO"},
                                                    {"nb_arrived_paged", "arrivals in pages"}}};

bpf_program* program_in(const probes_bpf& skeleton, std::size_t program) {
  return bpf_object__find_program_by_name(skeleton.obj, program_infos.at(program).name);
}

bool has_driver(const Controller& controller) { return !controller.name.empty(); }

// Empties the map, in one system call for each 256 entries.
template <typename Key, typename Value>
std::vector<std::pair<Key, Value>> take_entries(const bpf_map* map) {
  constexpr __u32 batch = 256;
  std::vector<Key> keys(batch);
  std::vector<Value> values(batch);
  std::vector<std::pair<Key, Value>> entries;
  __u32 bucket = 0;
  for (int status = 0; status == 0;) {
    __u32 count = batch;
    status = bpf_map_lookup_and_delete_batch(bpf_map__fd(map), &bucket, &bucket, keys.data(), values.data(), &count,
                                             nullptr);
    if (status != 0 && status != -ENOENT) break;  // ENOENT comes with the last batch
    for (__u32 i = 0; i < count; ++i) entries.emplace_back(keys[i], values[i]);
  }
  return entries;
}

}  // namespace

void BpfProbes::destroy(probes_bpf* skeleton) { probes_bpf__destroy(skeleton); }
void BpfProbes::detach(bpf_link* link) { bpf_link__destroy(link); }

Result<BpfProbes::Skeleton> BpfProbes::load_programs(const Root& root, std::bitset<ProgramCount> programs) {
  Skeleton skeleton{probes_bpf__open()};
  if (!skeleton) return tl::unexpected(explain_bpf_failure(root, errno));
  for (std::size_t program = 0; program < ProgramCount; ++program) {
    bpf_program__set_autoload(program_in(*skeleton, program), programs[program]);
  }
  // Emptying a map visits every bucket, so a small host gets small maps.
  const auto room =
      static_cast<__u32>(tallies_for_each_cpu * std::max(libbpf_num_possible_cpus(), fewest_cpus_to_allow_for));
  for (bpf_map* map : {skeleton->maps.nb_queues, skeleton->maps.nb_threads, skeleton->maps.nb_interrupts,
                       skeleton->maps.nb_sockets, skeleton->maps.nb_flows, skeleton->maps.nb_arrivals}) {
    bpf_map__set_max_entries(map, std::min(bpf_map__max_entries(map), room));
  }
  if (const int result = probes_bpf__load(skeleton.get()); result < 0) {
    return tl::unexpected(explain_bpf_failure(root, -result));
  }
  return skeleton;
}

Result<BpfProbes> BpfProbes::load(const Root& root) {
  libbpf_set_print(nullptr);
  std::bitset<ProgramCount> accepted;
  if (auto all = load_programs(root, ~accepted)) return BpfProbes{std::move(*all)};

  // libbpf loads all of its programs or none, so those that the kernel accepts are found by adding one at a time.
  BpfProbes probes{nullptr};
  for (std::size_t program = 0; program < ProgramCount; ++program) {
    auto skeleton = load_programs(root, accepted.set(program));
    if (skeleton) {
      probes.skeleton_ = std::move(*skeleton);
    } else if (program == Submitted) {
      return failure(skeleton);
    } else {
      accepted.reset(program);
      probes.attachments_.at(program) = {.failure = skeleton.error(), .is_loaded = false};
    }
  }
  return probes;
}

void BpfProbes::set_attached(Program program, bool wanted) {
  Attachment& attachment = attachments_.at(program);
  if (!wanted) attachment.link.reset();
  if (!wanted || attachment.link || !attachment.is_loaded) return;

  const bpf_program* loaded = program_in(*skeleton_, program);
  attachment.link.reset(bpf_program__attach(loaded));
  const int cause = errno;
  attachment.failure.reset();
  if (attachment.link) return;
  attachment.failure = system_failure(fmt::format("BPF {}", bpf_program__section_name(loaded)), cause).value();
}

void BpfProbes::attach_for(Attention attention) {
  // Attaching patches the kernel's code, which interrupts every CPU. A host with isolated CPUs is spared that: there
  // the programs stay attached, and return at once while they are switched off.
  if (has_isolated_cpus_) attention = Attention::All;
  if (!has_controllers_) attention = Attention::None;
  set_attached(Submitted, attention != Attention::None);
  set_attached(Thread, attention == Attention::All);
  set_attached(Interrupted, attention == Attention::All);
  set_attached(Read, attention == Attention::All && has_sockets_);
  set_attached(Received, attention == Attention::All && has_sockets_);
  const bool watches_nics = attention == Attention::All && has_sockets_ && !ports_.empty();
  set_attached(Arrived, watches_nics);
  set_attached(ArrivedBare, watches_nics && !has_only_gro_);
  set_attached(ArrivedPaged, watches_nics && !has_only_gro_);
}

void BpfProbes::count_for(Attention attention) {
  auto& switches = *skeleton_->bss;
  if (std::exchange(attention_, attention) != attention) {
    first_sample_ = ++switches.sample_number;
    since_ = Time::clock::now();
  }
  switches.following_sockets = has_sockets_ && attention == Attention::All ? 1 : 0;
  switches.counting_submitters = attention != Attention::None ? 1 : 0;
  switches.counting_all = attention == Attention::All ? 1 : 0;
}

Result<void> BpfProbes::watch(const Snapshot& snapshot, Attention attention) {
  owners_ = disk_owners(snapshot);
  ports_ = port_names(snapshot);
  has_only_gro_ = std::ranges::all_of(ports_, [&](const auto& port) { return snapshot.nics.at(port.second).only_gro; });
  vectors_ = attention == Attention::All ? queue_vectors(snapshot) : QueueVectors{};
  has_controllers_ = std::ranges::any_of(snapshot.controllers, has_driver);
  has_sockets_ = std::ranges::count(snapshot.controllers, FinishedBy::TcpWorker, &Controller::finished_by) > 0;
  has_isolated_cpus_ = !snapshot.processors.isolated.empty();
  return attend(attention);
}

Result<void> BpfProbes::attend(Attention attention) {
  if (paused_at_ && attention != Attention::None) pause_seconds_ = seconds_between(*paused_at_, Time::clock::now());
  paused_at_.reset();
  attach_for(attention);
  const auto& failure = attachments_[Submitted].failure;
  count_for(sees_submitters() ? attention : Attention::None);
  if (failure && attention != Attention::None) return tl::unexpected(*failure);
  return {};
}

void BpfProbes::pause() {
  if (!paused_at_) paused_at_ = Time::clock::now();
  count_for(Attention::None);
  const bool stays = request_rate_ * pause_seconds_ < requests_worth_an_attachment;
  attach_for(stays ? Attention::Submitters : Attention::None);
}

Tallies BpfProbes::take_tallies() {
  auto& switches = *skeleton_->bss;
  if (std::atomic_ref{switches.has_tallies}.exchange(0) == 0) return {};
  // A queue's first request in each sample registers its socket anew, so the address of a freed queue cannot linger.
  Tallies tallies;
  if (switches.following_sockets != 0) {
    take_entries<__u64, followed_socket>(skeleton_->maps.nb_sockets);
    tallies.flows = take_entries<flow_key, queue_key>(skeleton_->maps.nb_flows);
    tallies.arrivals = take_entries<arrival_key, tally>(skeleton_->maps.nb_arrivals);
  }
  tallies.queues = take_entries<queue_key, tally>(skeleton_->maps.nb_queues);
  if (attention_ == Attention::All) {
    tallies.threads = take_entries<thread_key, tally>(skeleton_->maps.nb_threads);
    tallies.interrupts = take_entries<interrupt_key, tally>(skeleton_->maps.nb_interrupts);
  }
  // The next sample's batches start small again.
  ++switches.sample_number;
  return tallies;
}

CgroupLoads BpfProbes::sample(Activity& activity) {
  const Time now = Time::clock::now();
  if (attention_ == Attention::None || now <= since_) return {};
  Tallies tallies = take_tallies();
  if (tallies.queues.size() >= bpf_map__max_entries(skeleton_->maps.nb_queues)) {
    activity.add_limitation("more disks and CPUs are busy than BPF has room to count");
  }
  const auto is_left_over = [&](const auto& entry) { return entry.first.sample < first_sample_; };
  std::erase_if(tallies.queues, is_left_over);
  std::erase_if(tallies.threads, is_left_over);
  std::erase_if(tallies.interrupts, is_left_over);
  std::erase_if(tallies.arrivals, is_left_over);

  const double seconds = seconds_between(std::exchange(since_, now), now);
  for (const auto& [key, counts] : tallies.queues) {
    const auto owner = attention_ == Attention::Submitters ? owners_.find(disk_name_of(key.disk)) : owners_.end();
    if (owner != owners_.end()) activity.controllers.try_emplace(owner->second);
  }
  add_tallies(tallies, seconds, owners_, vectors_, activity);
  add_arrivals(tallies, seconds, owners_, ports_, activity);
  for (auto& [name, controller] : activity.controllers) controller.source = ActivitySource::Bpf;
  request_rate_ = 0;
  for (const auto& [key, counts] : tallies.queues) request_rate_ += counts.submitted / seconds;

  for (const Program program : {Thread, Interrupted, Read, Received, Arrived, ArrivedBare, ArrivedPaged}) {
    const auto& failure = attachments_.at(program).failure;
    if (!failure || (program >= Read && !has_sockets_)) continue;
    activity.add_limitation(fmt::format("{} are not seen: {}", program_infos.at(program).sees, failure->message()));
  }
  return cgroup_loads(tallies, seconds, owners_);
}

}  // namespace nvmebalance
