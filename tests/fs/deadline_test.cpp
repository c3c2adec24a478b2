#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "fs/directory_root.hpp"
#include "support/temporary_directory.hpp"

namespace nvmebalance {
namespace {

// Returns once somebody has opened the FIFO at `path` for writing.
Result<std::string> wait_for_fifo(const Root& root, const std::string& path) {
  const FileDescriptor fifo{::open(root.host_path(path).value().c_str(), O_RDONLY)};
  return "opened";
}

Result<std::string> own_process(const Root& /*root*/, const std::string& /*argument*/) {
  return std::to_string(::getpid());
}

class Deadline : public testing::Test {
 protected:
  // A busy machine can miss a deadline with nothing stuck.
  Result<std::string> call(const std::string& key, Root::Call function, const std::string& argument = "") const {
    while (true) {
      auto result = root.call_with_deadline(key, function, argument);
      if (result || result.error().code != std::errc::timed_out) return result;
      std::this_thread::yield();
    }
  }

  TemporaryDirectory directory;
  DirectoryRoot root = DirectoryRoot::open(directory.path()).value();
};

TEST_F(Deadline, AReadGivesWhatAnOrdinaryOneGives) {
  directory.write("large", std::string(1 << 20, 'x') + '\0' + "end");
  directory.write("empty", "");
  const Root::Call read = [](const Root& same, const std::string& path) { return same.read(path); };
  for (const char* path : {"/large", "/empty", "/missing", "/"})
    EXPECT_TRUE(call(path, read, path) == root.read(path)) << path;
}

TEST_F(Deadline, AStuckCallCostsOnlyItsOwnKeyUntilItReturns) {
  ASSERT_EQ(::mkfifo((directory / "fifo").c_str(), 0600), 0);
  EXPECT_EQ(root.call_with_deadline("disk", wait_for_fifo, "/fifo").error().code, std::errc::timed_out);
  EXPECT_EQ(root.call_with_deadline("disk", own_process, "").error().message(), "disk: the call has not returned yet");
  EXPECT_TRUE(call("another disk", own_process));

  const FileDescriptor release{::open((directory / "fifo").c_str(), O_WRONLY)};
  EXPECT_TRUE(call("disk", own_process));
}

TEST_F(Deadline, AChildThatWasKilledIsReplaced) {
  const std::string first = call("key", own_process).value();
  ASSERT_NE(first, std::to_string(::getpid()));
  ::kill(std::stoi(first), SIGKILL);
  siginfo_t ended{};
  ::waitid(P_PID, std::stoi(first), &ended, WEXITED | WNOWAIT);
  EXPECT_NE(call("key", own_process).value(), first);
}

}  // namespace

}  // namespace nvmebalance
