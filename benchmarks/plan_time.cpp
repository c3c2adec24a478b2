#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <set>

#include "engine/host_machine.hpp"
#include "inputs.hpp"
#include "parts.hpp"

namespace nvmebalance {
namespace {

// Notes each file and folder that a reader finds.
class NotingRoot final : public Root {
 public:
  explicit NotingRoot(const Root& root) : root_{root} {}

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] Result<std::string> read(std::string_view path) const override {
    return noted(root_.read(path), path, files);
  }
  [[nodiscard]] Result<std::vector<std::string>> list(std::string_view path) const override {
    return noted(root_.list(path), path, folders);
  }
  [[nodiscard]] Result<FileStatus> status(std::string_view path) const override {
    return noted(root_.status(path), path, others);
  }
  [[nodiscard]] Result<std::string> resolve(std::string_view path) const override { return root_.resolve(path); }

  mutable std::set<std::string> files, folders, others;

 private:
  template <typename T>
  static Result<T> noted(Result<T> result, std::string_view path, std::set<std::string>& paths) {
    if (result) paths.emplace(path.substr(1));
    return result;
  }

  const Root& root_;
};

void read_all(const std::string& directory, const NotingRoot& needed) {
  const FileDescriptor top{::open(directory.c_str(), O_PATH)};
  std::array<char, 16384> block{};
  for (const std::string& path : needed.files) {
    const FileDescriptor file{::openat(top.get(), path.c_str(), O_RDONLY)};
    while (::read(file.get(), block.data(), block.size()) > 0) {
    }
  }
  for (const std::string& path : needed.others) ::close(::openat(top.get(), path.c_str(), O_PATH));
  for (const std::string& path : needed.folders) {
    const Handle<DIR, ::closedir> folder{::fdopendir(::openat(top.get(), path.c_str(), O_RDONLY))};
    while (::readdir(folder.get()) != nullptr) {
    }
  }
}

struct Usage {
  double milliseconds = 0;
  long kilobytes = 0;
};

// CPU time, which other work on the machine disturbs less than the clock's.
Usage usage_of_child(const auto& work) {
  if (::fork() == 0) {
    work();
    ::_exit(0);
  }
  int status = 0;
  rusage usage{};
  if (::wait3(&status, 0, &usage) < 0 || status != 0) throw std::runtime_error{"a run failed"};
  const auto milliseconds = [](timeval time) {
    return static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec) / 1e3;
  };
  return {milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime), usage.ru_maxrss};
}

Usage median_of(std::vector<Usage> runs) {
  std::ranges::sort(runs, {}, &Usage::milliseconds);
  return runs[runs.size() / 2];
}

}  // namespace

void time_plan(const std::string& program, const std::string& directory) {
  const DirectoryRoot root = DirectoryRoot::open(directory).value();
  const NotingRoot needed{root};
  static_cast<void>(read_machine(needed, JournalState{}));
  std::erase_if(needed.others,
                [&](const std::string& path) { return needed.files.contains(path) || needed.folders.contains(path); });
  ::malloc_trim(0);  // or a child would count our memory as its own

  std::vector<Usage> plans;
  std::vector<Usage> readings;
  for (int run = 0; run < 11; ++run) {
    readings.push_back(usage_of_child([&] { read_all(directory, needed); }));
    plans.push_back(usage_of_child([&] {
      ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
      ::execl(program.c_str(), "nvmebalance", "plan", "--root", directory.c_str(), nullptr);
      ::_exit(1);
    }));
  }
  fmt::print("{:.0f} {:.0f} {}\n", median_of(plans).milliseconds, median_of(readings).milliseconds,
             median_of(plans).kilobytes);
}

}  // namespace nvmebalance
