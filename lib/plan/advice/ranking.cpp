#include "plan/advice/ranking.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace nvmebalance {
namespace {

struct Terms {
  AdviceId id;
  std::string_view effect{}, price{};
  std::string_view gist{};  // only for those that are cures for one fault: a worker or vector that cannot move
};

constexpr std::string_view finishes_locally = "Its I/O then finishes on the submitter's node.";
constexpr std::string_view replies_are_steered = "Replies are then received beside the worker that reads them.";
constexpr std::string_view nic_is_changed = "The NIC's other traffic may change CPU too.";
constexpr std::string_view load_is_confined =
    "The application has fewer CPUs, and its memory stays where it is until it restarts.";
constexpr std::string_view policy_is_edited = "An edit of the policy, and a reload.";
constexpr std::string_view vectors_stay = "The vectors then stay where we put them.";
constexpr std::string_view irqbalance_restarts = "irqbalance places all other interrupts anew when it restarts.";

// The best first: mistakes that block all else, then what acts at once, then what needs a reconnect or moves the load.
constexpr auto terms_by_merit = std::to_array<Terms>({
    {"no-allowed-cpu", "The controller is then placed again.", policy_is_edited},
    {"no-such-node", "The rule's node then counts.", policy_is_edited},
    {.id = "unbound-workqueue", .gist = "let the worker follow the load, with nvmebalance remedy"},
    {"allow-io-cpu", "The worker then follows the load, with no reconnect.",
     "Only a new connect gives the choice of CPU back to the kernel.", "set irreversible: true in the policy"},
    {.id = "reconnect", .effect = finishes_locally, .gist = "reset the controller, with nvmebalance remedy"},
    {.id = "iopolicy-numa"},
    {"network-off", replies_are_steered, nic_is_changed},
    {"nic-shared", replies_are_steered, nic_is_changed},
    {"nic-tuned", replies_are_steered, "That tuning is overwritten until the service stops."},
    {"arrival-remote", "Replies then interrupt a CPU beside the worker that reads them.", nic_is_changed},
    {"irqbalance-unreachable", vectors_stay, irqbalance_restarts},
    {"irqbalance-list-full", vectors_stay, irqbalance_restarts},
    {"too-few-queues", finishes_locally, load_is_confined, "ask for more I/O queues at the next connect"},
    {"target-caps-queues", finishes_locally, load_is_confined,
     "run the application beside the worker, as the target grants too few I/O queues"},
    {"worker-remote", finishes_locally, load_is_confined,
     "run the application beside the worker, as more I/O queues would not help"},
    {"managed-vector-remote", finishes_locally, load_is_confined},
    {"workers-piled", "The workers then have more than one CPU between them.", "A socket for each further queue.",
     "give the workers more CPUs, with more I/O queues at the next connect"},
    {"cpu-overloaded", "Once the work is spread, requests no longer wait for a saturated CPU.",
     "The CPUs that take the work have less room for their own."},
    {"managed-vector-on-barred-cpu", "Those CPUs then take interrupts only for their own I/O.", "A reboot."},
    {"worker-on-barred-cpu", "Those CPUs then do no work for other CPUs' I/O.", "A reconnect, or a reboot."},
    {"receive-on-barred-cpu", "Those CPUs then receive no replies for other CPUs.", nic_is_changed},
    {"outside-unit", "The unit then pays for its own I/O.", "The unit runs on other CPUs than now."},
    {"other-cache", "Its I/O then finishes in the submitter's cache.",
     "The load, or the NIC's flows, keep to fewer CPUs."},
    {"vmd", "The drive then has vectors of its own.", "A reboot, and no RAID or LED control through VMD."},
    {"yielded", "We then place it again.", "The other tuning is overwritten."},
    {"move-undone", "The trial shows which placement is faster under your load.",
     "The service must be stopped for it, and the load has the slower placement half of the time."},
    {"out-of-reach", finishes_locally, load_is_confined},
});
constexpr Terms last_resort{.id = "install-module",
                            .gist = "install the module (on Debian, nvmebalance-dkms), which taints the kernel"};

const Terms* terms_of(AdviceId id) {
  if (id == last_resort.id) return &last_resort;
  const auto* found = std::ranges::find(terms_by_merit, id, &Terms::id);
  return found == terms_by_merit.end() ? nullptr : found;
}

std::ptrdiff_t place_in_order(const Advice& advice) {
  return std::ranges::find(terms_by_merit, advice.id, &Terms::id) - terms_by_merit.begin();
}

}  // namespace

std::string_view name_of(Rank rank) {
  switch (rank) {
    case Rank::Recommended: return "recommended";
    case Rank::Further: return "further";
    case Rank::Alternative: return "alternative";
    case Rank::Remark: return "remark";
  }
  return {};
}

std::string Advice::in_full() const {
  return text + (effect.empty() ? "" : " Effect: " + effect) + (price.empty() ? "" : " Price: " + price);
}

std::string_view gist_of(AdviceId id) {
  const Terms* terms = terms_of(id);
  return terms == nullptr ? "" : terms->gist;
}

std::vector<Advice> ranked(std::vector<Advice> remedies, std::vector<Advice> remarks) {
  std::ranges::stable_sort(remedies, {}, place_in_order);
  std::set<std::string> cured;  // the controllers that already have a cure for work that cannot move
  for (Advice& advice : remedies) {
    if (const Terms* terms = terms_of(advice.id)) {
      if (advice.effect.empty()) advice.effect = terms->effect;
      if (advice.price.empty()) advice.price = terms->price;
    }
    const bool is_a_cure = !gist_of(advice.id).empty();
    const bool has_better = advice.controller.empty() ? !cured.empty() : cured.contains(advice.controller);
    advice.rank = advice.id == remedies.front().id ? Rank::Recommended
                  : is_a_cure && has_better        ? Rank::Alternative
                                                   : Rank::Further;
    if (is_a_cure) cured.insert(advice.controller);
  }
  for (Advice& remark : remarks) {
    remark.rank = Rank::Remark;
    remedies.push_back(std::move(remark));
  }
  return remedies;
}

}  // namespace nvmebalance
