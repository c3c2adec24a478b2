#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "commands/fake_machine.hpp"
#include "commands/process.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

// One vector for all CPUs, which fires on CPU 2. The load is supposed to run on CPU 5.
class TrialCommand : public testing::Test {
 protected:
  static FakeHost host() {
    FakeHost host;
    host.add_drive({.node = -1, .queues = {{.cpus = "0-7", .effective = "2"}}, .vectors = FakeVectors::Single});
    return host;
  }

  // Plays the drive. Its latency is 100 us, or `local_latency` while the vector is on CPU 5.
  void run_load(long local_latency) {
    load = std::jthread{[this, local_latency](const std::stop_token& stop) {
      const auto start = std::chrono::steady_clock::now();
      for (long requests = 0, microseconds = 0; !stop.stop_requested();) {
        const long more = (std::chrono::steady_clock::now() - start) / std::chrono::microseconds{10} - requests;
        requests += more;
        microseconds += more * (root.affinity(40) == "5" ? local_latency : 100);
        root.write("stat", fmt::format("{} 0 {} {} 0 0 0 0 0 0 0\n", requests, 8 * requests, microseconds / 1000));
        std::filesystem::rename(root / "stat", root / "sys/block/nvme0n1/stat");
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
      }
    }};
  }

  Words trial(const std::string& duration) const {
    return command_on(root.path(), {"trial", "--submitters", "5", "--duration", duration});
  }
  bool is_as_it_was() const {
    return root.affinity(40) == "0-7" && !std::filesystem::exists(root / "run/nvmebalance/journal");
  }

  FakeDirectory root{host()};
  std::jthread load;
};

TEST_F(TrialCommand, MeasuresADifferenceAndRestores) {
  run_load(300);
  Words words = trial("6s");
  words.emplace_back("--json");
  const Finished done = run_program(words);
  ASSERT_EQ(done.status, 0) << done.err;
  const auto result = nlohmann::json::parse(done.out);
  EXPECT_EQ(result["verdict"], "worse");
  EXPECT_EQ(result["reads"]["mean_latency_seconds"]["verdict"], "worse");
  EXPECT_TRUE(result["writes"]["iops"].is_null());
  EXPECT_EQ(result["changes"][0]["from"], "2");
  EXPECT_THAT(done.err, HasSubstr("pair 26 of 30"));
  EXPECT_TRUE(is_as_it_was());
}

TEST_F(TrialCommand, RestoresWhenInterruptedOrKilled) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    Process process{trial("1min")};
    ASSERT_TRUE(eventually([&] { return root.affinity(40) != "0-7"; }));
    process.signal(signal);
    EXPECT_EQ(process.wait(), signal == SIGKILL ? 128 + SIGKILL : 1);
    EXPECT_TRUE(eventually([&] {
      return is_as_it_was() && process.err().find(signal == SIGKILL ? "is back" : "interrupted") != std::string::npos;
    })) << process.err();
  }
}

TEST_F(TrialCommand, SaysWhyItCannotMeasure) {
  EXPECT_THAT(run_on(root, {"trial", "--submitters", "2"}).out, HasSubstr("Nothing to try"));
  EXPECT_THAT(run_program(trial("1s")).err, HasSubstr("at least 6s"));
  EXPECT_THAT(run_program(trial("6s")).err,
              testing::AllOf(HasSubstr("too little I/O"), testing::Not(HasSubstr("pair 6"))));
  EXPECT_TRUE(is_as_it_was());

  ASSERT_EQ(run_on(root, {"apply", "--submitters", "5"}).status, 0);
  EXPECT_THAT(run_program(trial("6s")).err, HasSubstr("run `nvmebalance restore` first"));
  root.set_policy("mode: observe");
  EXPECT_EQ(run_program(trial("6s")).status, 2);
  EXPECT_EQ(root.affinity(40), "5");
}

}  // namespace
}  // namespace nvmebalance
