// The steps of `remedy` on a directory. What a reset really does is proved in guests.

#include "advice/hosts.hpp"
#include "commands/fake_machine.hpp"
#include "remedy/boot_files.hpp"
#include "remedy/runner.hpp"
#include "remedy/text.hpp"

namespace nvmebalance::remedy {
namespace {

using Lines = std::vector<std::string>;

class RemedySteps : public testing::Test {
 protected:
  void start_with(const FakeHost& host) {
    for (const char* folder : {"sys", "proc", "run"}) std::filesystem::remove_all(files / folder);
    unpack(host.root(), files.path());
  }

  Steps choose(const Request& request = {}) const {
    Scene scene{read_snapshot(root)};
    scene.policy = policy;
    for (const Controller& controller : scene.snapshot.controllers) scene.load(controller.name, CpuRates{});
    if (rate > 0) scene.load("nvme0", "5", rate);
    return choose_steps(root, scene.snapshot, scene.plan(), request).value();
  }
  Steps choose_undo(bool allow_single_path = false) const {
    return choose_undo_steps(root, read_snapshot(root), allow_single_path).value();
  }

  Runner runner_for(const Steps& steps) const { return Runner::start(root, steps, {.for_reconnect = {}}).value(); }
  void take(const Steps& steps, std::size_t most = SIZE_MAX) const {
    Runner runner = runner_for(steps);
    for (std::size_t index = 0; index < std::min(most, steps.steps.size()); ++index) {
      const auto taken = runner.take(steps.steps[index]);
      ASSERT_TRUE(taken) << taken.error().message();
    }
  }

  // Each step's first two words.
  static Lines outline(const Steps& steps) {
    Lines lines;
    for (const Step& step : steps.steps) {
      const std::string text = describe(step);
      const auto words = split(text, " ,");
      lines.push_back(fmt::format("{} {}", words.at(0), words.at(1)));
    }
    return lines;
  }
  std::string value(const std::string& path) const { return std::string{trim(files.read(path))}; }
  void set(const std::string& controller, const std::string& name, const std::string& text) const {
    files.write("/sys/class/nvme/" + controller + '/' + name, text + '\n');
  }
  bool was_reset(const std::string& controller) const {
    return value("/sys/class/nvme/" + controller + "/reset_controller") == "1";
  }

  static constexpr const char* iopolicy = "/sys/class/nvme-subsystem/nvme-subsys0/iopolicy";
  FakeDirectory files{array_host(3)};
  DirectoryRoot root = DirectoryRoot::open(files.path()).value();
  Policy policy;
  double rate = 10'000;
};

TEST_F(RemedySteps, ResetEveryPathOfTheVolumeTheBusyOneLastAndNoOtherController) {
  FakeHost host = array_host(3);
  host.add_tcp_controller();
  start_with(host);
  const Steps steps = choose();
  EXPECT_THAT(outline(steps), ElementsAre("Set nvme_tcp's", "Reset nvme1", "Reset nvme2", "Reset nvme0"));
  EXPECT_THAT(to_listing(steps), HasSubstr("Passthrough commands in flight can fail"));
  take(steps);
  EXPECT_EQ(value(parameter_path), "Y");
  EXPECT_TRUE(was_reset("nvme0"));
  const Snapshot after = read_snapshot(root);
  EXPECT_EQ(after.controllers[0].connection->binding, WorkerBinding::Arrival);
  EXPECT_EQ(after.controllers[3].connection->binding, WorkerBinding::Unknown);
  EXPECT_THAT(outline(choose()), IsEmpty());
}

TEST_F(RemedySteps, NeedALoadUnlessTheAdviceIsNamed) {
  rate = 0;
  EXPECT_THAT(outline(choose()), IsEmpty());
  EXPECT_THAT(outline(choose({.ids = {"unbound-workqueue"}})), Contains("Reset nvme0"));
  EXPECT_THAT(outline(choose({.ids = {"iopolicy-numa"}})), IsEmpty());
  policy.strategy = Strategy::Ignore;
  EXPECT_THAT(outline(choose({.ids = {"unbound-workqueue"}})), IsEmpty());
}

TEST_F(RemedySteps, CountOnlyLiveUsableNativePaths) {
  for (const auto& [file, text] :
       {std::pair{"state", "connecting"}, {"nvme0c1n1/ana_state", "inaccessible"}, {"nvme0c1n1/ana_state", "change"}}) {
    start_with(array_host(2));
    set("nvme1", file, text);
    EXPECT_THAT(outline(choose()), Not(Contains("Reset nvme0"))) << text;
    EXPECT_THAT(choose().refusals, ElementsAre(ContainsRegex("nvme0 .*--allow-single-path"))) << text;
  }
  set("nvme1", "nvme0c1n1/ana_state", "non-optimized");
  EXPECT_THAT(outline(choose()), Contains("Reset nvme0"));

  set("nvme0", "nvme0c0n2/nsid", "2");
  EXPECT_THAT(choose().refusals, ElementsAre(HasSubstr("nvme0n2 has no other live path")));
}

TEST_F(RemedySteps, ResetALastPathOnlyWithTheFlagAndAWarning) {
  start_with(array_host(1));
  EXPECT_THAT(outline(choose()), IsEmpty());
  const Steps steps = choose({.allow_single_path = true});
  EXPECT_THAT(to_listing(steps), HasSubstr("WARNING: this is the last path of nvme0n1"));
  take(steps);
  EXPECT_TRUE(was_reset("nvme0"));
}

TEST_F(RemedySteps, NeverResetALastPathThatMayNotComeBack) {
  for (const auto& [file, text, cause] : {std::tuple{"tls_key", "1a2b3c4d", "TLS"},
                                          {"dhchap_secret", "DHHC-1:00:secret:", "authentication"},
                                          {"fast_io_fail_tmo", "0", "fast_io_fail_tmo"},
                                          {"ctrl_loss_tmo", "0", "ctrl_loss_tmo"}}) {
    start_with(array_host(1));
    set("nvme0", file, text);
    const Steps steps = choose({.allow_single_path = true});
    EXPECT_THAT(outline(steps), IsEmpty()) << file;
    EXPECT_THAT(steps.refusals, ElementsAre(AllOf(HasSubstr(cause), Not(HasSubstr("DHHC")))));
    EXPECT_THAT(outline(choose({.persist = true})), ElementsAre(std::string{"Write "} + modprobe_file));

    start_with(array_host(2));
    set("nvme0", file, text);
    EXPECT_THAT(outline(choose()), Contains("Reset nvme0")) << file;
  }
}

TEST_F(RemedySteps, NeverResetAConnectionThatMayBeFromAnotherNamespace) {
  files.write("/run/nvmebalance/captured/connections", "version 1\nnamespace nvme0 other\nnamespace nvme1 unknown\n");
  const Steps steps = choose({.allow_single_path = true});
  EXPECT_THAT(outline(steps), ElementsAre("Set nvme_tcp's", "Reset nvme2"));
  EXPECT_THAT(steps.refusals, ElementsAre(HasSubstr("network namespace"), HasSubstr("network namespace")));
}

TEST_F(RemedySteps, StopIfAPathHasBecomeTheLastEvenWithTheFlag) {
  start_with(array_host(2));
  const Steps steps = choose({.allow_single_path = true});
  Runner runner = runner_for(steps);
  ASSERT_TRUE(runner.take(steps.steps.at(0)) && runner.take(steps.steps.at(1)));
  set("nvme1", "state", "connecting");
  const auto taken = runner.take(steps.steps.at(2));
  ASSERT_FALSE(taken);
  EXPECT_THAT(taken.error().message(), HasSubstr("become the last live path of nvme0n1"));
  EXPECT_FALSE(was_reset("nvme0"));
  EXPECT_THAT(on_one_line(describe_host(root, steps)),
              HasSubstr("wq_unbound is Y nvme1 is connecting nvme0 is live, and is still to be reset"));
}

TEST_F(RemedySteps, StopIfAnotherNamespaceHasLostItsOtherPath) {
  start_with(array_host(2));
  set("nvme0", "nvme0c0n2/nsid", "2");
  const Steps steps = choose({.allow_single_path = true});
  Runner runner = runner_for(steps);
  ASSERT_TRUE(runner.take(steps.steps.at(0)) && runner.take(steps.steps.at(1)));
  set("nvme1", "state", "connecting");
  EXPECT_FALSE(runner.take(steps.steps.at(2)));
  EXPECT_FALSE(was_reset("nvme0"));
}

TEST_F(RemedySteps, ResetNoFurtherPathWhileOneHasNotComeBack) {
  const auto inode = root.status("/sys/class/nvme-subsystem/nvme-subsys0").value().inode;
  files.write(remedy_record_path, to_text({.open_resets = {{"nvme-subsys0", {inode, "nvme1", 3}}}}));
  set("nvme1", "state", "connecting");
  EXPECT_THAT(outline(choose({.allow_single_path = true})), IsEmpty());
  EXPECT_THAT(choose().refusals, Contains(HasSubstr("nvme1 has not come back")));
  set("nvme1", "state", "live");
  EXPECT_THAT(outline(choose()), Contains("Reset nvme0"));
  set("nvme2", "state", "connecting");
  EXPECT_THAT(outline(choose()), Contains("Reset nvme0")) << "another path is down, but the one that we reset is back";
}

TEST_F(RemedySteps, LeaveABootFileThatSomebodyHasEdited) {
  take(choose({.persist = true}));
  const std::string edited = files.read(modprobe_file) + "options nvme_tcp so_priority=6\n";
  files.write(modprobe_file, edited);
  EXPECT_THAT(choose_undo().refusals, ElementsAre(HasSubstr("has edited")));
  take(choose_undo());
  EXPECT_EQ(files.read(modprobe_file), edited);
}

TEST_F(RemedySteps, AreFinishedOrUndoneFromWhereverARunEnded) {
  for (std::size_t taken = 0; taken < 4; ++taken) {
    for (const bool goes_on : {true, false}) {
      start_with(array_host(3));
      rate = 10'000;
      const Lines all = outline(choose());
      take(choose(), taken);
      rate = 0;
      if (goes_on) {
        EXPECT_THAT(outline(choose()),
                    testing::UnorderedElementsAreArray(all.begin() + static_cast<long>(taken), all.end()));
      } else {
        EXPECT_EQ(choose_undo().steps.size(), taken);
        take(choose_undo());
        EXPECT_EQ(value(parameter_path), "N");
        EXPECT_FALSE(root.exists(remedy_record_path));
      }
    }
  }
}

TEST_F(RemedySteps, AreTakenByOneRunAtATime) {
  const Steps steps = choose();
  {
    const Runner first = runner_for(steps);
    EXPECT_THAT(Runner::start(root, steps, {}).error().cause, HasSubstr("another remedy is running"));
  }
  EXPECT_THAT(Runner::start(root, steps, {}).error().cause, HasSubstr("has changed since"));
}

TEST_F(RemedySteps, PersistLaterAndLeaveNoTraceAfterUndo) {
  rate = 45'000;
  take(choose());
  EXPECT_EQ(value(iopolicy), "queue-depth");
  EXPECT_FALSE(root.exists("/etc"));
  take(choose({.persist = true}));
  EXPECT_THAT(files.read(modprobe_file), testing::EndsWith("\noptions nvme_tcp wq_unbound=Y\n"));
  EXPECT_THAT(files.read(udev_file), HasSubstr(R"(=="nqn.2020-01.example:storage", ATTR{iopolicy}="queue-depth")"));
  EXPECT_THAT(outline(choose({.persist = true})), IsEmpty());

  take(choose_undo());
  EXPECT_EQ(value(iopolicy) + value(parameter_path), "numaN");
  EXPECT_FALSE(root.exists("/etc"));
  EXPECT_THAT(outline(choose_undo()), IsEmpty());
}

TEST_F(RemedySteps, UndoOnlyWhatIsOurs) {
  files.write(parameter_path, "Y\n");
  files.write(modprobe_file, "options nvme_tcp so_priority=1\n");
  rate = 45'000;
  const Steps steps = choose({.ids = {"unbound-workqueue", "iopolicy-numa"}, .persist = true});
  EXPECT_THAT(steps.refusals, ElementsAre(HasSubstr("did not write this file")));
  take(steps);
  files.write(iopolicy, "round-robin\n");
  take(choose_undo());
  EXPECT_EQ(value(iopolicy) + value(parameter_path), "round-robinY");
  EXPECT_EQ(value(modprobe_file), "options nvme_tcp so_priority=1");
}

TEST_F(RemedySteps, LeaveALastPathForTheNextBootWhenUndoingWithoutTheFlag) {
  start_with(array_host(1));
  take(choose({.allow_single_path = true}));
  EXPECT_THAT(choose_undo().notes, ElementsAre(HasSubstr("next boot")));
  take(choose_undo());
  EXPECT_EQ(value(parameter_path), "N");
  EXPECT_THAT(outline(choose_undo(true)), ElementsAre("Reset nvme0"));
}

TEST_F(RemedySteps, ForgetAControllerWhoseNameIsUsedAgain) {
  take(choose());
  const auto directory = std::filesystem::canonical(files / "/sys/class/nvme/nvme0");
  std::filesystem::rename(directory, files / "old");
  std::filesystem::copy(files / "old", directory,
                        std::filesystem::copy_options::recursive | std::filesystem::copy_options::copy_symlinks);
  EXPECT_THAT(outline(choose_undo()), ElementsAre("Clear nvme_tcp's", "Reset nvme1", "Reset nvme2"));
}

TEST_F(RemedySteps, RefuseARecordThatTheyCannotRead) {
  files.write(remedy_record_path, "version 1\nreset ../nvme0 1 done\n");
  EXPECT_THAT(choose_undo_steps(root, read_snapshot(root), false).error().message(), HasSubstr(remedy_record_path));
}

TEST(UdevRule, TakesATargetsNqnAsText) {
  EXPECT_THAT(udev_line("a\", RUN+=\"b*|$c\n", "round-robin"), HasSubstr(R"(=="a???RUN+??b???c?", ATTR{iopolicy})"));
}

}  // namespace
}  // namespace nvmebalance::remedy
