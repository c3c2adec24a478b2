#include <fmt/format.h>

#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

FakeHost host_with_tcp() {
  FakeHost host;
  host.add_nic();
  host.add_tcp_controller();
  return host;
}

void set_reads(WatchedHost& watched, unsigned requests, unsigned sectors) {
  watched.host.write("/sys/class/nvme/nvme0/nvme0c0n1/stat",
                     fmt::format("  {} 0 {} 77 0 0 0 0 0 88 99 0 0 0 0 0 0", requests, sectors));
}

void set_nic_bytes(WatchedHost& watched, std::uint64_t received, std::uint64_t sent) {
  watched.host.write("/sys/class/net/eth0/statistics/rx_bytes", std::to_string(received));
  watched.host.write("/sys/class/net/eth0/statistics/tx_bytes", std::to_string(sent));
}

TEST(Traffic, CountsHeadersAsWellAsData) {
  // A read's frames at an MTU of 1500: one with the command, then those with data and response.
  const struct {
    unsigned sectors;
    double on_the_wire;
  } cases[] = {{1, (66 + 72) + (66 + 24 + 512 + 24)}, {512, (66 + 72) + (182 * 66 + 24 + 262'144 + 24)}};
  for (const auto& c : cases) {
    WatchedHost watched{host_with_tcp()};
    set_reads(watched, 5, 40);
    watched.watch();
    set_reads(watched, 5 + 200, 40 + 200 * c.sectors);
    const auto seen = watched.pass_after(std::chrono::seconds{2}).controllers.at("nvme0");
    EXPECT_NEAR(seen.wire_bytes / (100 * c.on_the_wire), 1, 0.05) << c.sectors;
    EXPECT_EQ(seen.source, ActivitySource::None);
  }
}

TEST(Traffic, AddsBothDirectionsOfANicAndSurvivesItsReset) {
  WatchedHost watched{host_with_tcp()};
  set_nic_bytes(watched, 5'000'000'000, 100);
  watched.watch();
  set_nic_bytes(watched, 5'000'003'000, 1100);
  EXPECT_EQ(watched.pass_after(std::chrono::seconds{2}).nic_bytes.at("eth0"), 2000);
  set_nic_bytes(watched, 10, 10);
  EXPECT_FALSE(watched.pass_after(std::chrono::seconds{1}).nic_bytes.contains("eth0"));
  set_nic_bytes(watched, 20, 15);
  EXPECT_EQ(watched.pass_after(std::chrono::seconds{1}).nic_bytes.at("eth0"), 15);
}

TEST(Traffic, AmongManyDisksMeasuresThoseInUse) {
  FakeHost host = host_with_tcp();
  for (int more = 0; more < 200; ++more) host.add_tcp_controller({.interface = ""});
  WatchedHost watched{host};
  unsigned requests = 0;
  const auto bytes_after = [&](unsigned more) {
    requests += more;
    set_reads(watched, requests, 8 * requests);
    return watched.observer->sample(watched.now += std::chrono::seconds{1}).controllers.at("nvme0").wire_bytes;
  };
  set_reads(watched, 0, 0);
  watched.watch();
  EXPECT_EQ(bytes_after(0), 0);
  EXPECT_EQ(bytes_after(100), 0) << "the first reading of a disk that has become busy gives no rate";
  EXPECT_NEAR(bytes_after(100), 100 * 4096, 50'000);
}

TEST(CpuLoad, TellsInterruptsFromTasks) {
  WatchedHost watched{FakeHost::standard()};
  watched.host.write("/proc/stat", "cpu  1 1 1 1\ncpu0 10 0 10 50 5 0 0 0 0 0\ncpu2 0 0 0 0 0 0 0 0\nintr 5 5");
  watched.watch();
  watched.host.write("/proc/stat", "cpu  2 2 2 2\ncpu0 20 0 50 65 15 5 20 0 7 0\ncpu2 0 0 0 100 0 0 0 0\ncpu3 9");
  const Activity activity = watched.pass_after(std::chrono::seconds{1});
  EXPECT_EQ(activity.cpu_busy, rates({{0, 0.75}, {2, 0}}));
  EXPECT_EQ(activity.cpu_interrupts, rates({{0, 0.25}, {2, 0}}));
}

}  // namespace
}  // namespace nvmebalance
