#include <fmt/format.h>

#include <fstream>

#include "parts.hpp"
#include "service/balancer.hpp"
#include "service/exporter.hpp"

namespace nvmebalance {

void simulate_week(const std::string& directory) {
  using namespace std::chrono_literals;
  const DirectoryRoot root = DirectoryRoot::open(directory).value();
  std::vector<Error> warnings;
  spdlog::logger log{""};
  Balancer balancer{root, Writer::open(root, warnings).value(), log};
  if (const auto set = balancer.set_policy({.takeover = true}); !set) throw std::runtime_error{set.error().message()};

  Time now{};
  for (unsigned hour = 1; hour <= 7 * 24; ++hour) {
    // Each hour somebody misplaces a vector of the first drive, and asks for the status.
    std::ofstream{fmt::format("{}/proc/irq/{}/smp_affinity_list", directory, 41 + hour % 128)} << "0-255\n";
    balancer.loop().attend(now);
    static_cast<void>(
        to_status_json(balancer.report(), {balancer.journal(), balancer.writes(), now}, {.with_queues = false}));
    for (const Time end = now + 1h; now < end; now += balancer.loop().pause_after_pass(now)) balancer.pass(now);
    if (hour % 24 == 0) fmt::print("{} ", own_resident_bytes() / 1024);
  }
  fmt::print("\n");
  if (!balancer.finish()) throw std::runtime_error{"the host was not restored"};
}

}  // namespace nvmebalance
