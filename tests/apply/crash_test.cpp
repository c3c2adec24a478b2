#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "bench.hpp"

namespace nvmebalance {
namespace {

enum class Mishap { Failure, Death };

// Two rounds of changes, then a restore.
void live_a_life(Bench& bench) {
  bench.restart();
  bench.write({{first_vector, "2"}, {second_vector, "5"}, {completions, "2"}});
  bench.look();
  bench.write({{second_vector, "6-7"}, {completions, "0"}});
  bench.restore();
}

// Lives it in a child process that meets the mishap at one step. False if its life has fewer steps than that.
bool live_until_step(Bench& bench, int fateful_step, Mishap mishap) {
  // Shared, since some steps are taken by the child's own children.
  void* memory = ::mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int& steps = *static_cast<int*>(memory);
  bench.writer.reset();
  const pid_t child = ::fork();
  if (child == 0) {
    const pid_t self = ::getpid();
    bench.system->fault = [&](Step, std::string_view) {
      if (++steps != fateful_step) return 0;
      if (mishap == Mishap::Death) {
        ::kill(self, SIGKILL);
        ::_exit(0);
      }
      return ENOMEM;
    };
    live_a_life(bench);
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  const bool reached = steps >= fateful_step;
  ::munmap(memory, sizeof(int));
  EXPECT_EQ(status, reached && mishap == Mishap::Death ? SIGKILL : 0);
  return reached;
}

class AtEachStep : public testing::TestWithParam<Mishap> {};

TEST_P(AtEachStep, TheOriginalsSurvive) {
  Bench bench;
  int step = 1;
  for (; live_until_step(bench, step, GetParam()); ++step) {
    SCOPED_TRACE(step);
    while (PendingWrite::is_under_way(bench.root, completions)) ::usleep(1000);
    bench.restart();
    ASSERT_THAT(bench.writer->journal().yielded, testing::IsEmpty());
    ASSERT_THAT(bench.restore(), testing::Each(Status::Written));
    bench.look();
    ASSERT_EQ(bench.snapshot.settings.at(first_vector).value, "0-3");
    ASSERT_EQ(bench.snapshot.settings.at(second_vector).value, "4-7");
    ASSERT_EQ(bench.snapshot.settings.at(completions).value, "1");
    ASSERT_THAT(bench.run_files(), testing::ElementsAre("lock"));
    ASSERT_THAT(bench.warnings, testing::IsEmpty());
  }
  EXPECT_GT(step, 50);
}

INSTANTIATE_TEST_SUITE_P(Writer, AtEachStep, testing::Values(Mishap::Failure, Mishap::Death),
                         [](const auto& mishap) { return mishap.param == Mishap::Death ? "Death" : "Failure"; });

}  // namespace
}  // namespace nvmebalance
