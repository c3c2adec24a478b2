#include <fcntl.h>
#include <fmt/format.h>
#include <numaif.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>

#include "base/handle.hpp"
#include "topology/probe.hpp"
#include "topology/this_thread.hpp"

namespace nvmebalance {
namespace {

constexpr std::size_t probe_read_size = 4096;

int unmap_probe_buffer(void* buffer) { return ::munmap(buffer, probe_read_size); }
using ProbeBuffer = Handle<void, unmap_probe_buffer>;

Result<ProbeBuffer> allocate_on(NodeId node) {
  if (const auto preferred = this_thread::prefer_memory(node); !preferred) return failure(preferred);
  void* page = ::mmap(nullptr, probe_read_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return system_failure("mmap", errno);
  ProbeBuffer buffer{page};
  std::memset(page, 0, probe_read_size);
  int placed = -1;
  if (::get_mempolicy(&placed, nullptr, 0, page, MPOL_F_NODE | MPOL_F_ADDR) < 0) {
    return system_failure("get_mempolicy", errno);
  }
  if (placed != static_cast<int>(number(node))) return failure(fmt::format("node {}", number(node)), "no free memory");
  return buffer;
}

// Always the same block, which the drive soon has in its cache: the flash would only add noise.
Result<Latency> time_batch(const std::string& device, const FileDescriptor& file, const ProbeBuffer& buffer) {
  constexpr int warm_up_reads = 3, timed_reads = 9;
  std::vector<Latency> times;
  for (int read = -warm_up_reads; read < timed_reads; ++read) {
    const auto start = std::chrono::steady_clock::now();
    const auto size = ::pread(file.get(), buffer.get(), probe_read_size, 0);
    if (size < 0) return system_failure(device, errno);
    if (size != probe_read_size) return failure(device, "too small to read from");
    if (read >= 0) times.emplace_back(std::chrono::steady_clock::now() - start);
  }
  return median(times);
}

}  // namespace

Result<LatencyRounds> time_reads(const std::string& device, std::vector<ProbePlan::Site> sites) {
  constexpr int most_rounds = 400;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{10};
  const FileDescriptor file{::open(device.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC)};
  if (!file) return system_failure(device, errno);

  std::map<NodeId, ProbeBuffer> buffers;
  for (const auto& site : sites) {
    auto buffer = allocate_on(site.memory);
    if (!buffer) return failure(buffer);
    buffers.emplace(site.node, std::move(*buffer));
  }

  LatencyRounds rounds;
  std::mt19937 random{std::random_device{}()};
  for (int round = 0; round < most_rounds && std::chrono::steady_clock::now() < deadline; ++round) {
    std::ranges::shuffle(sites, random);
    for (const auto& site : sites) {
      // Each round uses another CPU, so that one fast core cannot decide its node's result.
      const CpuId cpu = *std::next(site.cpus.begin(), static_cast<std::ptrdiff_t>(random() % site.cpus.size()));
      const auto latency =
          this_thread::run_on({cpu}).and_then([&] { return this_thread::prefer_memory(site.memory); }).and_then([&] {
            return time_batch(device, file, buffers.at(site.node));
          });
      if (!latency) return failure(latency);
      rounds[site.node].push_back(*latency);
    }
  }
  return rounds;
}

}  // namespace nvmebalance
