#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

// A unit that is confined to `list` submits this share of nvme0's requests.
void submit_from_unit(Scene& scene, const char* list, double share = 1, const std::string& name = "db.service") {
  scene.load("nvme0", list);
  scene.activity.controllers["nvme0"].units[name] = {evenly(cpus(list), share * 10'000), cpus(list)};
}

TEST(Units, GetTheirWritableVectorAndKeepItThroughAPause) {
  Scene scene{with_drive(shared_vector())};
  submit_from_unit(scene, "0-1");
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("0", Reason::OutsideUnit)));
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  scene.load("nvme0", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Units, ThatShareAQueueWithOthersHaveNoClaimOnIt) {
  Scene scene{with_drive(shared_vector())};
  submit_from_unit(scene, "0-1", 0.5);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Units, OnIsolatedCpusHaveTheirWorkKeptOffThem) {
  Scene scene{with_drive({.queues = {{"0-3"}, {"4-7"}}, .vectors = FakeVectors::Managed}, {.isolated = "6-7"})};
  submit_from_unit(scene, "6-7");
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Units, WhoseManagedVectorFiresElsewhereAreNamedAsText) {
  Scene scene{with_drive({.vectors = FakeVectors::Managed})};
  submit_from_unit(scene, "6-7", 1, "vm\x1b.scope");
  EXPECT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_on(scene.plan(), "outside-unit").text,
              HasSubstr("vm\\x1b.scope, confined to CPUs 6-7, is finished on CPU 4"));
  submit_from_unit(scene, "4-5");
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Units, WhoseManagedVectorFiresElsewhereAreNamedOnlyToRoot) {
  Scene scene{with_drive({.vectors = FakeVectors::Managed})};
  submit_from_unit(scene, "6-7");
  EXPECT_THAT(advice_on(scene.plan(), "outside-unit").text_without_names,
              testing::StartsWith("The I/O of a unit, confined to CPUs 6-7, is finished on CPU 4"));
}

TEST(Units, GetTheUnboundWorkers) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  submit_from_unit(scene, "2-3");
  EXPECT_THAT(scene.apply().changes, Contains(Sets("2-3", Reason::OutsideUnit)));
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

}  // namespace
}  // namespace nvmebalance
