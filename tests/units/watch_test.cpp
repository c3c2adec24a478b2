#include "observe/observer.hpp"
#include "plan/units/shortage.hpp"
#include "units/unit_scene.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

// The kernel's counters for the database on CPUs 4-7.
class NarrowUnit : public testing::Test {
 protected:
  // Returns whether the unit is short of CPU after a second with these shares.
  bool is_short_after(double waiting, double node_busy) {
    waited_ += static_cast<unsigned>(waiting * 1e6);
    busy_ += static_cast<unsigned>(node_busy * 100);
    ticks_ += 100;
    host_.write(database_group + "/cpu.pressure", fmt::format("some avg10=0.00 total={}\nfull total=0", waited_));
    std::string stat;
    for (int cpu = 4; cpu < 8; ++cpu) stat += fmt::format("cpu{} {} 0 0 {}\n", cpu, busy_, ticks_ - busy_);
    host_.write("/proc/stat", stat);
    const auto load = observer_->sample_cpus(snapshot_, now_ += 1s);
    return load && units_short_of_cpu({.held = {{database_cpus, {.written = "4-7"}}}}, *load).contains(database);
  }

 private:
  FakeHost host_ = database_host();
  Snapshot snapshot_ = read_snapshot(host_.root(), {.applications = {database}});
  std::unique_ptr<Observer> observer_ = make_observer(host_.root(), ObserverChoice::Auto).value();
  Time now_{1h};
  unsigned waited_ = 0, busy_ = 0, ticks_ = 0;
};

TEST_F(NarrowUnit, IsShortOfCpuWhenItWaitsOrItsNodeIsFull) {
  EXPECT_FALSE(is_short_after(1, 1));  // what went before the first reading does not count
  EXPECT_FALSE(is_short_after(0.15, 0.8));
  EXPECT_TRUE(is_short_after(0.25, 0.5));
  EXPECT_FALSE(is_short_after(0, 0.5));
  EXPECT_TRUE(is_short_after(0, 0.95));
}

}  // namespace
}  // namespace nvmebalance
