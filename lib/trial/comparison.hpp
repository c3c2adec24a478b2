#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/activity.hpp"
#include "trial/student.hpp"

namespace nvmebalance {

// What the disks did for a short while under one placement.
struct Block {
  Throughput throughput;
  std::optional<double> read_p99, write_p99;  // in seconds
};

// Two blocks back to back, which share the load's drift. A coin decides which comes first.
struct BlockPair {
  Block original, ours;
};

constexpr std::size_t pairs_in_a_trial = 30;
// The probability that all of a trial's confidence intervals hold, so that it reports no false difference.
constexpr double trial_confidence = 0.95;

enum class Direction { Reads, Writes };
enum class Figure { Iops, Bytes, MeanLatency, TailLatency };
inline constexpr std::array all_figures{Figure::Iops, Figure::Bytes, Figure::MeanLatency, Figure::TailLatency};
enum class Judgement { NoDifference, Better, Worse };  // a later one overrides an earlier one
// "reads"; "iops"; "no-measurable-difference"
[[nodiscard]] std::string_view name_of(Direction direction);
[[nodiscard]] std::string_view name_of(Figure figure);
[[nodiscard]] std::string_view name_of(Judgement judgement);

struct Finding {
  Direction direction{};
  Figure figure{};
  double original = 0, ours = 0;  // geometric means; per second, or in seconds
  Estimate change;                // 0.05 if ours is 5% higher
  Judgement judgement{};
};

struct Comparison {
  Judgement judgement{};
  std::vector<Finding> findings;  // a figure that too few pairs have is left out
};

[[nodiscard]] Comparison compare_placements(std::span<const BlockPair> pairs);

}  // namespace nvmebalance
