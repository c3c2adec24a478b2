#pragma once

#include <string>

namespace nvmebalance {

// 256 CPUs without SMT, and idle drives with a queue for every two. Every third drive has writable vectors.
void write_large_host(const std::string& directory, unsigned drives);

// 32 CPUs, and idle NVMe-TCP controllers of two queues each behind one NIC.
void write_fabric_host(const std::string& directory, unsigned controllers);

// Prints the milliseconds that `program plan` takes, those of only reading its files, and its peak memory in kB.
void time_plan(const std::string& program, const std::string& directory);

// Prints the milliseconds to plan for 2,000 busy TCP queues on a NIC of 256 channels: with their flows known, without,
// and known but under `network: off`.
void time_flows();

// Runs the daemon's passes by a made-up clock, and prints its resident kB after each day.
void simulate_week(const std::string& directory);

}  // namespace nvmebalance
