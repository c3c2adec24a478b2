#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <mutex>
#include <thread>

#include "base/handle.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "model/irq_list.hpp"
#include "support/temporary_directory.hpp"

namespace nvmebalance {

// Serves irqbalance's socket inside a directory. Like a killed irqbalance, it leaves the file behind.
class MockIrqbalance {
 public:
  struct State {
    std::string bans;
    std::string banned_cpus = "00000000";
    bool unresponsive = false;
    bool unresponsive_after_ban = false;
    std::optional<Duration> unresponsive_for;  // after a ban; by default until it is woken
    bool ignores_bans = false;
    unsigned ban_commands = 0;
    unsigned broken_pipes = 0;  // each would have killed the real one
  };

  MockIrqbalance(const TemporaryDirectory& root, int pid, const std::string& bans = "") {
    state_.bans = bans;
    std::filesystem::create_directories(root / "run/irqbalance");
    const FileDescriptor folder{::open((root / "run/irqbalance").c_str(), O_PATH)};
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to(address.sun_path, "/proc/self/fd/{}/irqbalance{}.sock", folder.get(), pid);
    if (::bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(listener_.get(), 1) != 0) {
      throw std::system_error{errno, std::generic_category(), address.sun_path};
    }
    thread_ = std::jthread{[this](const std::stop_token& stop) {
      while (!stop.stop_requested()) serve();
    }};
  }

  State state() {
    const std::scoped_lock lock{mutex_};
    return state_;
  }
  template <typename T, typename U>
  void set(T State::* member, const U& value) {
    const std::scoped_lock lock{mutex_};
    state_.*member = value;
  }
  // Returns once those who called while it was unresponsive have been served.
  void wake() {
    set(&State::unresponsive, false);
    while (has_caller(0)) std::this_thread::yield();
  }

 private:
  bool has_caller(int milliseconds) const {
    pollfd waiting{.fd = listener_.get(), .events = POLLIN};
    return ::poll(&waiting, 1, milliseconds) > 0;
  }

  void serve() {
    if (const State now = state(); now.unresponsive && now.unresponsive_for) {
      std::this_thread::sleep_for(*now.unresponsive_for);
      set(&State::unresponsive, false);
    }
    if (!has_caller(5) || state().unresponsive) return std::this_thread::sleep_for(std::chrono::microseconds{100});
    const std::scoped_lock lock{mutex_};
    const FileDescriptor caller{::accept(listener_.get(), nullptr, nullptr)};
    std::array<char, 501> buffer{};
    ::recv(caller.get(), buffer.data(), 500, 0);
    const std::string_view command = buffer.data();
    if (command == "setup") {
      std::string reply = "SLEEP 10 ";
      for (const auto irqs = parse_irq_list(state_.bans); const IrqId irq : *irqs) {
        reply += fmt::format("IRQ {} LOAD 0 DIFF 0 CLASS 0 ", number(irq));
      }
      reply += "BANNED " + state_.banned_cpus;
      if (::send(caller.get(), reply.data(), reply.size(), MSG_NOSIGNAL) < 0) ++state_.broken_pipes;
    } else if (command.starts_with("settings ban irqs ")) {
      std::set<IrqId> irqs;
      for (const auto word : split(command)) {
        if (const auto irq = parse_number<unsigned>(word)) irqs.insert(IrqId{*irq});
      }
      if (!state_.ignores_bans) state_.bans = irq_list(irqs);
      state_.unresponsive = std::exchange(state_.unresponsive_after_ban, false);
      ++state_.ban_commands;
    }
  }

  FileDescriptor listener_{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::mutex mutex_;
  State state_;
  std::jthread thread_;
};

}  // namespace nvmebalance
