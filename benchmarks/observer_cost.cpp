// observer-cost DEVICE: what the BPF observer costs in each of its states, and for each change of state.
// It prints "NAME NANOSECONDS" lines, and means something only in the lab, pinned to one CPU.
//
// The guest's clock counts the instructions of all CPUs. A thread of the lowest priority uses up the idle time and
// counts its loops, so the rest of the elapsed time is all the work done, in interrupts and on other CPUs too.
#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <atomic>
#include <functional>
#include <thread>

#include "discover/read.hpp"
#include "fs/directory_root.hpp"
#include "observe/observer.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

double nanoseconds_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

class WorkMeter {
 public:
  WorkMeter() {
    std::this_thread::sleep_for(100ms);
    const double start = nanoseconds_on(CLOCK_MONOTONIC);
    const auto loops = loops_.load();
    std::this_thread::sleep_for(500ms);
    loop_nanoseconds_ = (nanoseconds_on(CLOCK_MONOTONIC) - start) / static_cast<double>(loops_ - loops);
  }

  // The median of several rounds, since now and then some other process does work too.
  [[nodiscard]] double cost_of(
      int calls, const std::function<void()>& work, const std::function<void()>& prepare = [] {}) const {
    std::array<double, 7> rounds{};
    for (double& round : rounds) {
      prepare();
      const double before = busy_nanoseconds();
      for (int call = 0; call < calls; ++call) work();
      round = (busy_nanoseconds() - before) / calls;
    }
    std::ranges::sort(rounds);
    return rounds[rounds.size() / 2];
  }

 private:
  [[nodiscard]] double busy_nanoseconds() const {
    return nanoseconds_on(CLOCK_MONOTONIC) - static_cast<double>(loops_) * loop_nanoseconds_;
  }

  void spin(const std::stop_token& stop) {
    const sched_param none{};
    ::sched_setscheduler(0, SCHED_IDLE, &none);
    for (std::uint64_t loops = 0; !stop.stop_requested();) loops_.store(++loops, std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> loops_ = 0;
  double loop_nanoseconds_ = 0;
  std::jthread spinner_{[this](const std::stop_token& stop) { spin(stop); }};
};

void measure_observer(const char* device) {
  const auto root = DirectoryRoot::live().value();
  const Snapshot snapshot = read_snapshot(root);
  Snapshot stays_attached = snapshot;
  stays_attached.processors.isolated = CpuSet{CpuId{0}};
  const auto observer = make_observer(root, ObserverChoice::Bpf).value();
  const auto watch = [&](const Snapshot& host, Attention attention) {
    observer->watch(host, Time::clock::now(), attention);
  };

  const FileDescriptor disk{::open(device, O_RDONLY | O_DIRECT)};
  alignas(4096) std::array<char, 4096> block{};
  const auto request = [&] {
    if (::pread(disk.get(), block.data(), block.size(), 0) < 0)
      throw std::system_error{errno, std::system_category(), device};
  };
  constexpr int requests = 100;
  for (int count = 0; count < requests; ++count) request();  // The first ones are dearer, which would flatter us.
  const double start = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
  for (int count = 0; count < requests; ++count) request();
  fmt::print("submitters-own {:.0f}\n", (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / requests);

  const WorkMeter meter;
  const auto print_request = [&](const char* name) {
    fmt::print("{} {:.0f}\n", name, meter.cost_of(requests, request));
  };
  print_request("request-detached");
  watch(snapshot, Attention::Submitters);
  observer->pause(snapshot, Time::clock::now());  // It has seen no load yet, so the program stays attached.
  print_request("request-paused");
  watch(stays_attached, Attention::None);
  print_request("request-all-paused");
  // A sample's first requests cost more than its later ones, which are counted in batches.
  const auto start_sample = [&] { std::ignore = observer->sample(Time::clock::now()); };
  for (const auto& [attention, name] : {std::pair{Attention::Submitters, "short"}, {Attention::All, "full"}}) {
    watch(snapshot, attention);
    fmt::print("request-{}-early {:.0f}\n", name, meter.cost_of(requests, request, start_sample));
    fmt::print("request-{}-late {:.0f}\n", name, meter.cost_of(requests, request));
  }

  // Each sample has one request in it, so that there is something to read. The wait lets deferred work finish.
  const auto print_sample = [&](const char* name, const Snapshot& host, Attention attention) {
    const double idle = meter.cost_of(1, [&] { request(), std::this_thread::sleep_for(50ms); });
    watch(host, Attention::None);
    const double sampled = meter.cost_of(1, [&] {
      attention == Attention::All ? watch(host, attention) : observer->resume(host, Time::clock::now());
      request();
      std::ignore = observer->sample(Time::clock::now());
      &host == &stays_attached ? observer->pause(host, Time::clock::now()) : watch(host, Attention::None);
      std::this_thread::sleep_for(50ms);
    });
    fmt::print("{} {:.0f}\n", name, sampled - idle);
  };
  print_sample("short-sample-staying", stays_attached, Attention::Submitters);
  print_sample("full-sample-staying", stays_attached, Attention::All);
  print_sample("short-sample-attaching", snapshot, Attention::Submitters);
  print_sample("full-sample-attaching", snapshot, Attention::All);
}

}  // namespace
}  // namespace nvmebalance

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument{"usage: observer-cost DEVICE"};
  nvmebalance::measure_observer(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "observer-cost: %s\n", error.what());
  return 1;
}
