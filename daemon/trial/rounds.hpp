#pragma once

#include "trial/placements.hpp"
#include "trial/stopwatch.hpp"

namespace nvmebalance {

// From now on, the signals that would end the program end only run_rounds, so that its caller can restore.
void defer_interruptions();

// Alternates the placements, with progress on stderr. Fails if it is interrupted, and stops early without a load.
[[nodiscard]] Result<std::vector<BlockPair>> run_rounds(Placements& placements, Stopwatch& stopwatch,
                                                        Duration block_length);

}  // namespace nvmebalance
