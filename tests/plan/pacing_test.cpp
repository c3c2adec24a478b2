#include <random>

#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

// Runs the daemon's pass once a second, and counts its writes.
std::size_t writes_over(Scene& scene, int seconds, const auto& before_pass) {
  std::size_t writes = 0;
  for (int second = 0; second < seconds; ++second) {
    before_pass(second);
    scene.now += std::chrono::seconds{1};
    writes += scene.apply().changes.size();
  }
  return writes;
}

Scene patient_scene(const FakeDrive& drive = shared_vector()) {
  Scene scene{with_drive(drive)};
  scene.history.pacing = Pacing::patient();
  return scene;
}

TEST(Pacing, TakesAGainOnceItHasLastedThreePasses) {
  Scene scene = patient_scene();
  const auto steady = [&](int) { scene.load("nvme0", "5"); };
  EXPECT_EQ(writes_over(scene, 2, steady), 0);
  EXPECT_EQ(writes_over(scene, 1, steady), 1);
  EXPECT_EQ(writes_over(scene, 120, steady), 0);
}

TEST(Pacing, IgnoresBursts) {
  Scene scene = patient_scene();
  EXPECT_EQ(writes_over(scene, 120, [&](int second) { scene.load("nvme0", second % 3 == 0 ? "2" : "5"); }), 0);
}

TEST(Pacing, IgnoresNoiseOnAnEvenSplit) {
  Scene scene = patient_scene();
  std::mt19937 random{7};
  std::normal_distribution<double> rate{1000, 150};
  EXPECT_EQ(
      writes_over(scene, 600, [&](int) { scene.load("nvme0", {{CpuId{1}, rate(random)}, {CpuId{5}, rate(random)}}); }),
      0);
}

TEST(Pacing, SlowsDownForALoadThatKeepsChangingSides) {
  Scene scene = patient_scene();
  const auto flapping = [&](int second) { scene.load("nvme0", second / 4 % 2 == 0 ? "5" : "1"); };
  EXPECT_EQ(writes_over(scene, 40, flapping), 10);
  writes_over(scene, 160, flapping);
  EXPECT_LE(writes_over(scene, 600, flapping), 600 / 15 + 1);
}

TEST(Pacing, CorrectsAMaskAtOnce) {
  Scene scene = patient_scene({.queues = {{"0-3", "6"}, {"4-7"}}});
  EXPECT_EQ(writes_over(scene, 1, [](int) {}), 1);
}

TEST(Pacing, BacksOffFromAWriteThatKeepsFailing) {
  Scene scene = patient_scene({.queues = {{"0-3", "6"}, {"4-7"}}});
  std::vector<int> attempts;
  for (int second = 0; second < 20; ++second, scene.now += std::chrono::seconds{1}) {
    for (const Change& change : scene.plan().changes) {
      scene.history.pacing.note_failed(change.setting, scene.now);
      attempts.push_back(second);
    }
  }
  EXPECT_THAT(attempts, ElementsAre(0, 1, 3, 7, 15));
}

}  // namespace
}  // namespace nvmebalance
