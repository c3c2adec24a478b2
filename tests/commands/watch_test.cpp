#include <fmt/format.h>

#include "commands/running_daemon.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

// `status --watch` in a real terminal, on a host of 1,024 CPUs in 16 nodes, with 30 drives.
class Watch : public RunningDaemon {
 protected:
  void SetUp() override {
    FakeMachine machine{.nodes = {}};
    for (unsigned node = 0; node < 16; ++node)
      machine.nodes.push_back({fmt::format("{}-{}", 64 * node, 64 * node + 63)});
    FakeHost host{machine};
    for (int drive = 0; drive < 30; ++drive)
      host.add_drive({.queues = {{"0-63", "900"}}, .vectors = FakeVectors::Managed});
    std::filesystem::remove_all(root / "sys");
    std::filesystem::remove_all(root / "proc");
    unpack(host.root(), root.path());
    start();
    load = std::jthread{[this](const std::stop_token& stop) {
      for (long count = 0; !stop.stop_requested(); count += 100) {
        root.write("count", fmt::format("{}\n", count));
        std::filesystem::rename(root / "count", root / "sys/kernel/irq/99/per_cpu_count");  // the last drive's
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
      }
    }};
  }

  void TearDown() override { tmux({"kill-server"}); }

  std::string tmux(Words words) const {
    words.insert(words.begin(), {"tmux", "-S", manager / "tmux", "-f", "/dev/null"});
    return run_program(std::move(words)).out;
  }

  void open(const std::string& environment) const {
    const std::string command = fmt::format("env {} {} status --watch --root {}; echo ended $?; stty -a; sleep 300",
                                            environment, shell_word(program), shell_word(root.path()));
    tmux({"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", command});
  }

  bool shows(const std::string& pattern) {
    return eventually(
        [&] { return testing::Value(screen = tmux({"capture-pane", "-p"}), testing::ContainsRegex(pattern)); });
  }

  bool has_colour() const { return tmux({"capture-pane", "-p", "-e"}).find("\x1b[") != std::string::npos; }

  std::jthread load;
  std::string screen;
};

TEST_F(Watch, FitsEightyColumnsFollowsAResizeAndLeavesTheTerminalAsItWas) {
  open("-u NO_COLOR");
  ASSERT_TRUE(shows("nvme29 .* #\\.!.* \\.#!")) << screen;
  EXPECT_THAT(screen, testing::AllOf(testing::StartsWith("Placement: "), HasSubstr("controllers; +3 nodes")));
  EXPECT_TRUE(has_colour());

  tmux({"resize-window", "-x", "200", "-y", "70"});
  ASSERT_TRUE(shows("node 15")) << screen;
  EXPECT_THAT(screen, testing::AllOf(HasSubstr("nvme28"), testing::Not(HasSubstr("controllers; +"))));

  stop();
  ASSERT_TRUE(shows("no daemon is running")) << screen;
  tmux({"send-keys", "q"});
  ASSERT_TRUE(shows(" icanon iexten echo ")) << screen;
  EXPECT_THAT(screen, testing::AllOf(HasSubstr("ended 0"), testing::Not(HasSubstr("no daemon"))));
}

TEST_F(Watch, HonoursNoColor) {
  open("NO_COLOR=1");
  ASSERT_TRUE(shows("nvme29 .* #\\.!")) << screen;
  EXPECT_FALSE(has_colour());
}

TEST_F(Watch, InAPipePrintsPlainFramesUntilTheReaderGoes) {
  // On a starved machine the daemon can be too slow for the first question, which ends the watch with no frame.
  Finished piped;
  eventually([&] {
    piped =
        run_program({"sh", "-c", R"("$0" status --watch --root "$1" | sed '1!{/^Placement/q}')", program, root.path()});
    return !piped.out.empty();
  });
  EXPECT_EQ(piped.status, 0);
  EXPECT_THAT(piped.out, testing::ContainsRegex("Placement.*nvme29.*Placement"));
  EXPECT_THAT(piped.out + piped.err, testing::Not(HasSubstr("\x1b")));
}

}  // namespace
}  // namespace nvmebalance
