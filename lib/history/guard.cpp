#include "history/guard.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

// A sample with fewer requests is noise. The floor is lower after a move, or the worst harm would leave no samples.
constexpr double fewest_requests = 500;
constexpr double fewest_requests_after_a_move = 25;
constexpr std::size_t fewest_samples_before = 3;
constexpr std::size_t most_samples_before = 6;
constexpr std::size_t samples_after = 8;
constexpr Duration longest_gap_in_samples = 3s;
constexpr Duration longest_evaluation = 8s;

// The share of comparisons that must show a slowdown. Noise of any size reaches it in under 2% of evaluations.
constexpr double clear_consistency = 0.9;
constexpr double clear_slowdown = 1.06;
constexpr double least_recovery = 1.02;

constexpr Duration first_veto = 5min;
constexpr Duration longest_veto = 4h;
// A veto ends once this share of the load has been on other nodes for longer than a burst.
constexpr Duration longest_burst = 5s;
constexpr double share_that_makes_a_new_load = 0.5;

bool is_clear(const Slowdown& slowdown) {
  return slowdown.ratio >= clear_slowdown && slowdown.consistency >= clear_consistency;
}

// Returns latency or throughput, whichever is nearer to showing harm. Latency comes first, because the application has
// less influence on it.
std::optional<Slowdown> slowdown_between(std::span<const LoadSample> before, std::span<const LoadSample> after) {
  const auto latency = latency_slowdown(before, after);
  if (latency && is_clear(*latency)) return latency;
  const auto throughput = throughput_slowdown(before, after);
  const bool has_fallen = throughput && throughput->ratio >= clear_slowdown;
  return has_fallen && (!latency || throughput->consistency >= latency->consistency) ? throughput : latency;
}

}  // namespace

void Guard::note_samples(const std::map<std::string, LoadSample>& samples, Time now) {
  std::erase_if(recent_, [&](const auto& entry) { return now - entry.second.latest > longest_gap_in_samples; });
  std::erase_if(vetoes_, [&](const auto& entry) { return now - entry.second.until > longest_veto; });
  for (const auto& [controller, sample] : samples) {
    if (sample.is_significant(evaluations_.contains(controller) ? fewest_requests_after_a_move : fewest_requests))
      add_sample(controller, sample, now);
  }

  for (auto& [controller, evaluation] : std::exchange(evaluations_, {})) {
    // End early after half the samples, if the other half could no longer make it a clear slowdown.
    const auto so_far = evaluation.after.size() >= samples_after / 2 && !evaluation.judges_undo
                            ? slowdown_between(evaluation.before, evaluation.after)
                            : std::nullopt;
    const bool is_harmless = so_far && (so_far->consistency + 1) / 2 < clear_consistency;
    const bool is_over = is_harmless || evaluation.after.size() >= samples_after || now >= evaluation.deadline;
    auto next = is_over ? conclude(controller, evaluation, now) : std::move(evaluation);
    if (next) evaluations_.emplace(controller, std::move(*next));
  }
}

void Guard::add_sample(const std::string& controller, const LoadSample& sample, Time now) {
  for (auto& [setting, veto] : vetoes_) {
    if (veto.controller != controller) continue;
    if (share_moved(sample.submitters, veto.submitters) <= share_that_makes_a_new_load) {
      veto.load_away_since.reset();
    } else if (!veto.load_away_since) {
      veto.load_away_since = now;
    } else if (now - *veto.load_away_since >= longest_burst) {
      veto.until = std::min(veto.until, now);
    }
  }

  if (const auto found = evaluations_.find(controller); found != evaluations_.end()) {
    Evaluation& evaluation = found->second;
    if (evaluation.samples_to_skip > 0) {
      --evaluation.samples_to_skip;
      return;
    }
    evaluation.after.push_back(sample);
  }

  Recent& recent = recent_[controller];
  recent.latest = now;
  recent.samples.push_back(sample);
  if (recent.samples.size() > most_samples_before) recent.samples.erase(recent.samples.begin());
}

std::optional<Guard::Evaluation> Guard::conclude(const std::string& controller, const Evaluation& evaluation,
                                                 Time now) {
  if (evaluation.judges_undo) {
    // If undoing did not help, the move was not the cause.
    const auto recovery = slowdown_between(evaluation.after, evaluation.before);
    if (recovery && recovery->ratio < least_recovery) {
      std::erase_if(vetoes_, [&](const auto& entry) {
        return evaluation.previous.contains(entry.first) && !entry.second.undo_to;
      });
    }
    return std::nullopt;
  }

  const auto slowdown = slowdown_between(evaluation.before, evaluation.after);
  if (!slowdown || !is_clear(*slowdown)) return std::nullopt;
  for (const auto& [setting, previous] : evaluation.previous) {
    const Duration length = std::clamp(2 * vetoes_[setting].length, first_veto, longest_veto);
    vetoes_[setting] = {controller, previous, *slowdown, evaluation.before.back().submitters, now + length, length};
  }
  recent_.erase(controller);
  // The next pass writes the undo, so the next two samples are not wholly after it.
  return Evaluation{evaluation.previous, evaluation.after, {}, 2, now + longest_evaluation, true};
}

void Guard::note_move(const SettingId& setting, const std::string& controller, const std::string& previous, Time now) {
  Recent recent = std::exchange(recent_[controller], {});
  if (recent.samples.size() >= fewest_samples_before && now - recent.latest <= longest_gap_in_samples) {
    // Moves for one load that come in quick succession are judged and undone together.
    Evaluation& open = evaluations_[controller];
    const bool is_for_this_load = !open.judges_undo && slowdown_between(open.before, recent.samples);
    if (!is_for_this_load) open = {.before = std::move(recent.samples)};
  }

  const auto found = evaluations_.find(controller);
  if (found == evaluations_.end() || found->second.judges_undo) return;
  Evaluation& evaluation = found->second;
  evaluation.previous.try_emplace(setting, previous);
  evaluation.after.clear();
  evaluation.samples_to_skip = 1;
  evaluation.deadline = now + longest_evaluation;
}

void Guard::note_written(const SettingId& setting) {
  if (const auto veto = vetoes_.find(setting); veto != vetoes_.end()) veto->second.undo_to.reset();
}

std::map<SettingId, Veto> Guard::vetoes_in_force(Time now) const {
  std::map<SettingId, Veto> in_force = vetoes_;
  std::erase_if(in_force, [&](const auto& entry) { return entry.second.until <= now || entry.second.load_away_since; });
  return in_force;
}

}  // namespace nvmebalance
