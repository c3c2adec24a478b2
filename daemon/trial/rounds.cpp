#include "trial/rounds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <random>

#include "console.hpp"
#include "signals.hpp"

namespace nvmebalance {
namespace {

using Side = Placements::Side;

sigset_t interruptions() { return signal_set({SIGINT, SIGQUIT, SIGTERM, SIGHUP}); }

Result<void> pause_for(Duration length) {
  const sigset_t signals = interruptions();
  const timespec time{length.count() / 1000, length.count() % 1000 * 1'000'000};
  if (::sigtimedwait(&signals, nullptr, &time) > 0) return failure("", "interrupted, so there is no verdict");
  return {};
}

// The first tenth is not measured: moves take effect and caches warm up.
Result<Block> run_block(Placements& placements, Side side, Stopwatch& stopwatch, Duration length) {
  return placements.set(side)
      .and_then([&] { return pause_for(length / 10); })
      .and_then([&] {
        stopwatch.lap();
        return pause_for(length - length / 10);
      })
      .map([&] { return stopwatch.lap(); });
}

void show_progress(std::size_t done, Duration block_length) {
  const auto left = std::chrono::ceil<std::chrono::seconds>(2 * block_length * (pairs_in_a_trial - done));
  const std::string line =
      fmt::format("pair {} of {}; {} s left; Ctrl-C restores", done + 1, pairs_in_a_trial, left.count());
  if (::isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "\r%-50s\r", line.c_str());
  } else if (done % 5 == 0) {
    console::note(line);
  }
}

Result<std::vector<BlockPair>> run_pairs(Placements& placements, Stopwatch& stopwatch, Duration block_length) {
  std::random_device coin;
  std::vector<BlockPair> pairs;
  const auto is_idle = [](const BlockPair& pair) {
    return (pair.original.throughput + pair.ours.throughput).both().requests == 0;
  };
  while (pairs.size() < pairs_in_a_trial) {
    if (pairs.size() == 3 && std::ranges::all_of(pairs, is_idle)) break;
    show_progress(pairs.size(), block_length);
    BlockPair& pair = pairs.emplace_back();
    const bool ours_first = coin() % 2 == 0;
    for (const bool ours : {ours_first, !ours_first}) {
      const auto block = run_block(placements, ours ? Side::Ours : Side::Original, stopwatch, block_length);
      if (!block) return failure(block);
      (ours ? pair.ours : pair.original) = *block;
    }
  }
  return pairs;
}

}  // namespace

void defer_interruptions() {
  const sigset_t signals = interruptions();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Result<std::vector<BlockPair>> run_rounds(Placements& placements, Stopwatch& stopwatch, Duration block_length) {
  auto pairs = run_pairs(placements, stopwatch, block_length);
  if (::isatty(STDERR_FILENO) != 0) std::fprintf(stderr, "\r%50s\r", "");
  return pairs;
}

}  // namespace nvmebalance
