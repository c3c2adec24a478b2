#pragma once

#include <termios.h>

#include <optional>
#include <string_view>

#include "base/handle.hpp"
#include "base/time.hpp"
#include "report/status_view.hpp"

namespace nvmebalance {

// Standard output as a place that scrolls, with colour if it is a terminal and NO_COLOR is not set.
[[nodiscard]] Screen scrolling_screen();
// It is a terminal that can redraw.
[[nodiscard]] bool has_full_screen();

// The terminal's whole window, until this is destroyed. Meanwhile no signal ends or stops the program unnoticed.
class FullScreen {
 public:
  enum class Event { Timeout, Resize, Quit };

  FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen();

  [[nodiscard]] static Screen size();
  // False once the terminal has gone.
  static bool draw(std::string_view text);
  [[nodiscard]] Event wait_until(Time deadline);

 private:
  FileDescriptor signals_;
  std::optional<termios> keyboard_;  // as it was
};

}  // namespace nvmebalance
