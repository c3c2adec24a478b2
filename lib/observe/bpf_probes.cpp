#include "observe/bpf_probes.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <probes.skel.h>

#include <algorithm>

#include "observe/bpf_failure.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {
namespace {

constexpr int tallies_for_each_cpu = 256;
constexpr int fewest_cpus_to_allow_for = 8;

// The skeleton owns `link`.
Result<void> set_attached(const bpf_program* program, bpf_link*& link, bool wanted) {
  if (!wanted) {
    bpf_link__destroy(std::exchange(link, nullptr));
  } else if (link == nullptr) {
    link = bpf_program__attach(program);
    const int cause = errno;
    constexpr int kernel_enotsupp = 524;  // leaks to user space, which has no name for it
    if (link == nullptr) {
      return system_failure(fmt::format("BPF {}", bpf_program__section_name(program)),
                            cause == kernel_enotsupp || !bpf_program__autoload(program) ? EOPNOTSUPP : cause);
    }
  }
  return {};
}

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

Result<BpfProbes> BpfProbes::load() {
  libbpf_set_print(nullptr);
  int cause = 0;
  for (const bool with_function_entry : {true, false}) {
    Skeleton skeleton{probes_bpf__open()};
    if (!skeleton) return bpf_load_failure(errno);
    bpf_program__set_autoload(skeleton->progs.nb_handled, with_function_entry);
    // Emptying a map visits every bucket, so a small host gets small maps.
    const auto room =
        static_cast<__u32>(tallies_for_each_cpu * std::max(libbpf_num_possible_cpus(), fewest_cpus_to_allow_for));
    for (bpf_map* map : {skeleton->maps.nb_queues, skeleton->maps.nb_threads, skeleton->maps.nb_sockets}) {
      bpf_map__set_max_entries(map, std::min(bpf_map__max_entries(map), room));
    }
    cause = -probes_bpf__load(skeleton.get());
    if (cause == 0) return BpfProbes{std::move(skeleton)};
  }
  return bpf_load_failure(cause);
}

Result<void> BpfProbes::watch(const Snapshot& snapshot, Attention attention) {
  owners_ = disk_owners(snapshot);
  const bool any = std::ranges::any_of(snapshot.controllers, [](const auto& each) { return !each.name.empty(); });
  const bool any_tcp = std::ranges::count(snapshot.controllers, "tcp", &Controller::transport) > 0;
  const auto& programs = skeleton_->progs;
  auto& links = skeleton_->links;
  if (!any) attention = Attention::None;
  // Attaching patches the kernel's code, which interrupts every CPU. Isolated ones are spared that: there the
  // programs stay, and return at once while they are not wanted.
  const Attention attached_for = any && !snapshot.processors.isolated.empty() ? Attention::All : attention;
  const bool all = attached_for == Attention::All;

  if (auto attached = set_attached(programs.nb_submitted, links.nb_submitted, attached_for != Attention::None);
      !attached) {
    return attached;
  }
  const auto try_to_see = [&](const std::string& what, const bpf_program* program, bpf_link*& link, bool wanted) {
    if (!wanted) blind_spots_.erase(what);
    if (blind_spots_.contains(what)) return;
    if (const auto attached = set_attached(program, link, wanted); !attached) {
      blind_spots_[what] = attached.error().message();
    }
  };
  try_to_see("submitting threads", programs.nb_thread, links.nb_thread, all);
  try_to_see("completion handlers", programs.nb_handled, links.nb_handled, all);
  try_to_see("receive paths", programs.nb_received, links.nb_received, all && any_tcp);

  auto& switches = *skeleton_->bss;
  switches.following_sockets = any_tcp && attention == Attention::All ? 1 : 0;
  switches.counting_submitters = attention != Attention::None ? 1 : 0;
  switches.counting_all = attention == Attention::All ? 1 : 0;
  if (std::exchange(attention_, attention) != attention && attention != Attention::None) {
    static_cast<void>(take_tallies());  // those of an earlier look, perhaps at disks that have gone
    since_ = Time::clock::now();
  }
  return {};
}

bool BpfProbes::sees_handlers() const { return skeleton_->links.nb_handled != nullptr; }

Tallies BpfProbes::take_tallies() {
  // A queue's first request in each sample registers its socket anew, so the address of a freed queue cannot linger.
  if (skeleton_->bss->following_sockets != 0) take_entries<__u64, queue_key>(skeleton_->maps.nb_sockets);
  if (attention_ != Attention::All) return {.queues = take_entries<queue_key, tally>(skeleton_->maps.nb_queues)};
  return {.queues = take_entries<queue_key, tally>(skeleton_->maps.nb_queues),
          .threads = take_entries<thread_key, tally>(skeleton_->maps.nb_threads)};
}

void BpfProbes::sample(Activity& activity) {
  const Time now = Time::clock::now();
  if (attention_ == Attention::None || now <= since_) return;
  const Tallies tallies = take_tallies();
  add_tallies(tallies, seconds_between(std::exchange(since_, now), now), owners_, activity);
  for (auto& [name, controller] : activity.controllers) controller.source = ActivitySource::Bpf;

  for (const auto& [what, why] : blind_spots_) activity.add_limitation(fmt::format("{} are not seen: {}", what, why));
  if (tallies.queues.size() >= bpf_map__max_entries(skeleton_->maps.nb_queues)) {
    activity.add_limitation("more disks and CPUs are busy than BPF has room to count");
  }
}

}  // namespace nvmebalance
