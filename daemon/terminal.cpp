#include "terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "console.hpp"
#include "signals.hpp"

namespace nvmebalance {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool has_full_screen() { return ::isatty(STDOUT_FILENO) != 0 && environment("TERM") != "dumb"; }

Screen scrolling_screen() {
  Screen screen{.colour = has_full_screen() && environment("NO_COLOR").empty()};
  winsize window{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) screen.columns = window.ws_col;
  return screen;
}

FullScreen::FullScreen() {
  const sigset_t signals = signal_set({SIGWINCH, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP});
  signals_ = FileDescriptor{::signalfd(-1, &signals, SFD_CLOEXEC)};
  if (signals_) pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  // Under `timeout` or `&` the keyboard is somebody else's, and touching it would stop us.
  if (termios keys{}; ::tcgetpgrp(STDIN_FILENO) == ::getpgrp() && ::tcgetattr(STDIN_FILENO, &keys) == 0) {
    keyboard_ = keys;
    keys.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    ::tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  }
  static_cast<void>(console::print("\x1b[?1049h\x1b[?25l\x1b[?7l"));  // the other screen; no cursor; no wrapping
}

FullScreen::~FullScreen() {
  static_cast<void>(console::print("\x1b[?7h\x1b[?25h\x1b[?1049l"));
  if (keyboard_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &*keyboard_);
}

Screen FullScreen::size() {
  winsize window{};
  const bool is_known = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 0 && window.ws_col > 0;
  if (!is_known) window = {.ws_row = 24, .ws_col = 80};
  return {window.ws_col, window.ws_row, scrolling_screen().colour};
}

bool FullScreen::draw(std::string_view text) {
  // Line by line, since clearing the whole screen flickers. A newline on the last row would scroll.
  const bool fills_screen = std::cmp_greater_equal(std::ranges::count(text, '\n'), *size().rows);
  if (fills_screen) text.remove_suffix(1);
  std::string frame = "\x1b[H\x1b[K";
  for (const char letter : text) frame.append(1, letter).append(letter == '\n' ? "\x1b[K" : "");
  return console::print(fills_screen ? frame : frame + "\x1b[J") == ExitStatus::Done;
}

FullScreen::Event FullScreen::wait_until(Time deadline) {
  std::array<pollfd, 2> sources{{{signals_.get(), POLLIN}, {keyboard_ ? STDIN_FILENO : -1, POLLIN}}};
  while (true) {
    const Duration left = std::max(std::chrono::ceil<Duration>(deadline - Time::clock::now()), Duration::zero());
    if (::poll(sources.data(), sources.size(), static_cast<int>(left.count())) <= 0) return Event::Timeout;
    if (signalfd_siginfo signal{}; sources[0].revents != 0 && ::read(signals_.get(), &signal, sizeof signal) > 0) {
      return signal.ssi_signo == SIGWINCH ? Event::Resize : Event::Quit;
    }
    if (char key = 0; ::read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' || key == 'Q') return Event::Quit;
  }
}

}  // namespace nvmebalance
