#pragma once

#include <fcntl.h>
#include <grp.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/handle.hpp"
#include "support/temporary_directory.hpp"

namespace nvmebalance {

using Words = std::vector<std::string>;

inline constexpr const char* program = NVMEBALANCE_BUILD "/nvmebalance";

// The limit only keeps a broken test from hanging.
bool eventually(auto condition) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
  return true;
}

struct Launch {
  Words environment;
  int input = -1, output = -1;
  bool unprivileged = false;
};

// A child whose output is kept. It does not outlive this object.
class Process {
 public:
  explicit Process(Words words, Launch launch = {}) : pid_{::fork()} {
    if (pid_ < 0) throw std::system_error{errno, std::generic_category(), "fork"};
    if (pid_ == 0) become(words, launch);
  }
  ~Process() {
    if (status_) return;
    signal(SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  void signal(int number) const { ::kill(pid_, number); }
  // As a shell gives it.
  int wait() {
    int status = 0;
    if (!status_ && eventually([&] { return ::waitpid(pid_, &status, WNOHANG) == pid_; })) {
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return status_.value_or(-1);
  }
  std::string out() const { return files_.read("out"); }
  std::string err() const { return files_.read("err"); }

 private:
  [[noreturn]] void become(Words& words, Launch& launch) const {
    const auto create = [&](const char* name) { return ::creat((files_ / name).c_str(), 0600); };
    ::dup2(launch.output >= 0 ? launch.output : create("out"), STDOUT_FILENO);
    ::dup2(create("err"), STDERR_FILENO);
    if (launch.input >= 0) ::dup2(launch.input, STDIN_FILENO);
    ::unsetenv("NOTIFY_SOCKET");
    for (std::string& variable : launch.environment) ::putenv(variable.data());
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    if (launch.unprivileged && ::geteuid() == 0) {
      constexpr unsigned nobody = 65534;
      const int file = ::open(arguments[0], O_RDONLY);  // while the build directory is still in reach
      if (::setgroups(0, nullptr) == 0 && ::setgid(nobody) == 0 && ::setuid(nobody) == 0) {
        ::fexecve(file, arguments.data(), environ);
      }
    } else {
      ::execvp(arguments[0], arguments.data());
    }
    ::_exit(127);
  }

  TemporaryDirectory files_;
  pid_t pid_;
  std::optional<int> status_;
};

struct Finished {
  int status = 0;
  std::string out, err;
};

inline Finished run_program(Words words, Launch launch = {}) {
  Process process{std::move(words), std::move(launch)};
  const int status = process.wait();
  return {status, process.out(), process.err()};
}

// Always under --root, so that no test touches the machine that runs it.
inline Words command_on(const std::string& root, Words words) {
  words.insert(words.begin(), {program, "--root", root});
  return words;
}

inline Finished run_on(const TemporaryDirectory& root, Words words, Launch launch = {}) {
  return run_program(command_on(root.path(), std::move(words)), std::move(launch));
}

}  // namespace nvmebalance
