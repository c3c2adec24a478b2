#pragma once

#include <string>

namespace nvmebalance {

// 256 CPUs, and drives with a queue for each of the 128 cores. Every third drive has writable vectors.
void write_large_host(const std::string& directory, unsigned drives);

// Prints the milliseconds that `program plan` takes, those of only reading its files, and its peak memory in kB.
void time_plan(const std::string& program, const std::string& directory);

// Runs the daemon's passes by a made-up clock, and prints its resident kB after each day.
void simulate_week(const std::string& directory);

}  // namespace nvmebalance
