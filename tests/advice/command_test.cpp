#include <sys/stat.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "advice/hosts.hpp"
#include "commands/fake_machine.hpp"
#include "commands/process.hpp"

namespace nvmebalance {
namespace {

constexpr const char* wq_unbound_file = "/sys/module/nvme_tcp/parameters/wq_unbound";

// Standard input is a terminal on which `answer` has been typed, or without one /dev/null.
Finished run_remedy(const TemporaryDirectory& root, Words words, const std::optional<std::string>& answer = {}) {
  words.insert(words.end(), {"--submitters", "5"});
  const FileDescriptor keyboard{::posix_openpt(O_RDWR | O_NOCTTY)};
  EXPECT_EQ(::unlockpt(keyboard.get()), 0);
  const FileDescriptor input{::open(answer ? ::ptsname(keyboard.get()) : "/dev/null", O_RDONLY | O_NOCTTY)};
  if (answer) {
    EXPECT_EQ(::write(keyboard.get(), answer->data(), answer->size()), std::ssize(*answer));
  }
  return run_on(root, std::move(words), {.input = input.get()});
}

TEST(RemedyCommand, ChangesNothingWithoutAYes) {
  const FakeDirectory root{array_host(2)};
  for (const std::optional<std::string>& answer : {std::optional<std::string>{}, {"\n"}, {"no\n"}}) {
    const Finished run = run_remedy(root, {"remedy"}, answer);
    EXPECT_EQ(run.status, 0) << run.err;
    EXPECT_THAT(run.out, ContainsRegex("3 steps.*Nothing was changed"));
    EXPECT_EQ(mentions(run.out, "[y/N]"), answer.has_value());
  }
  EXPECT_EQ(root.read(wq_unbound_file), "N\n");
  EXPECT_FALSE(std::filesystem::exists(root / "run"));

  EXPECT_THAT(run_remedy(root, {"remedy"}, "y\n").out,
              ContainsRegex("\\[3/3\\] Reset nvme1[^\n]* done.*systemctl enable"));
  EXPECT_EQ(root.read(wq_unbound_file), "Y\n");
  root.set_policy("broken");
  EXPECT_EQ(run_on(root, {"remedy", "--undo", "--yes"}).status, 0);
  EXPECT_EQ(root.read(wq_unbound_file), "N\n");
}

TEST(RemedyCommand, FailsAndChangesNothingWhereItMustRefuse) {
  const FakeDirectory lone{array_host(1)};
  const Finished refused = run_remedy(lone, {"remedy", "--yes"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, HasSubstr("--allow-single-path"));
  EXPECT_EQ(lone.read(wq_unbound_file), "N\n");

  const FakeDirectory old{array_host(2, FakeWorkqueue::AlwaysBound, {.kernel = "6.1.0"})};
  const Finished lacking = run_remedy(old, {"remedy", "--yes", "--persist"});
  EXPECT_EQ(lacking.status, 1);
  EXPECT_THAT(on_one_line(lacking.out), ContainsRegex("no wq_unbound parameter.*--nr-io-queues=8"));
  EXPECT_FALSE(std::filesystem::exists(old / "etc") || std::filesystem::exists(old / "run"));
}

TEST(RemedyCommand, UndoesARunThatEndedBeforeItsFirstWrite) {
  const FakeDirectory root{array_host(2)};
  struct stat found{};
  ASSERT_EQ(::stat((root / "/sys/class/nvme/nvme0").c_str(), &found), 0);
  root.write("/run/nvmebalance/remedy", fmt::format("version 1\nreset nvme0 {} chosen\n", found.st_ino));
  const FileDescriptor no_terminal{::open("/dev/null", O_RDONLY)};
  const auto next_run = [&] { return run_on(root, {"remedy"}, {.input = no_terminal.get()}).out; };
  ASSERT_THAT(next_run(), HasSubstr("Reset nvme0"));
  EXPECT_EQ(run_on(root, {"remedy", "--undo", "--yes"}).status, 0);
  EXPECT_THAT(next_run(), HasSubstr("Nothing for remedy to do"));
}

TEST(RemedyCommand, NamesAMistakeInItsWords) {
  const FakeDirectory root{array_host(2)};
  for (const auto& [words, cause] : std::vector<std::pair<Words, std::string>>{
           {{"remedy", "unbound-workqueue", "typo", "--yes"}, "'typo' is no advice's id"},
           {{"remedy", "too-few-queues"}, "only you can follow"},
           {{"remedy", "--undo", "--persist"}, "cannot go with"},
           {{"remedy", "--undo", "iopolicy-numa"}, "takes no ADVICE-ID"}}) {
    const Finished run = run_on(root, words);
    EXPECT_EQ(run.status, 2) << cause;
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

// No kernel that a guest can boot has cpu_affinity_list.
TEST(RemedyCommand, CarriesOutThePrintedAdviceToReconnect) {
  FakeHost host = array_host(2);
  host.load_tcp_module({.workqueue = FakeWorkqueue::AlwaysBound, .cpu_affinity_list = ""});
  Scene scene = loaded_from_cpu_5(host);
  const std::string command = advice_on(scene.plan(), "reconnect").command.value();
  const FakeDirectory root{host};
  const auto printed = split(command);
  const Words words{printed.begin() + 1, printed.end()};
  EXPECT_THAT(run_remedy(root, words, "y\n").out, HasSubstr("apply"));
  EXPECT_EQ(root.read("/sys/class/nvme/nvme0/reset_controller"), "\n") << "the list is not written yet";
  ASSERT_EQ(run_on(root, {"apply", "--submitters", "5"}).status, 0);
  EXPECT_EQ(run_remedy(root, words, "y\n").status, 0);
  EXPECT_EQ(root.read("/sys/class/nvme/nvme0/reset_controller"), "1\n");
}

TEST(Help, OfEachCommandHasAnExampleThatItAccepts) {
  const std::string all = run_program({program, "--help"}).out;
  const std::string list = all.substr(all.find("Commands:"));
  const std::regex command{"\n  ([-a-z]+)  "}, example{"\nExample: [^\n]+\n *nvmebalance ([^\n]+)"};
  int commands = 0;
  for (std::sregex_iterator name{list.begin(), list.end(), command}; name != std::sregex_iterator{};
       ++name, ++commands) {
    const std::string help = run_program({program, name->str(1), "--help"}).out;
    std::smatch found;
    ASSERT_TRUE(std::regex_search(help, found, example)) << help;
    const std::string line = found.str(1);
    EXPECT_THAT(line, testing::StartsWith(name->str(1)));
    const auto words = split(line);
    // A root that is not there stops it right after its words are accepted. `probe` has no --root, and guests run it.
    if (words.front() == "probe") continue;
    EXPECT_THAT(run_program(command_on("/nonexistent", {words.begin(), words.end()})).err, HasSubstr("/nonexistent"))
        << line;
  }
  EXPECT_GE(commands, 12);
}

TEST(PolicyWarnings, LeaveThePolicyValid) {
  const FakeDirectory root;
  root.set_policy("rules: [{match: {name: nvme0n1}, strategy: ignore}]\n");
  for (const char* command : {"check-config", "plan"}) {
    const Finished run = run_on(root, {command});
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(run.err, HasSubstr("warning: rule 1 of the policy: 'nvme0n1'")) << command;
  }
  EXPECT_EQ(nlohmann::json::parse(run_on(root, {"plan", "--json"}).out)["warnings"].size(), 1);
}

}  // namespace
}  // namespace nvmebalance
