#include <thread>

#include "base/text.hpp"
#include "commands/commands.hpp"
#include "console.hpp"
#include "control/client.hpp"
#include "inputs.hpp"
#include "terminal.hpp"

namespace nvmebalance {
namespace {

constexpr Duration refresh_interval = std::chrono::seconds{1};

Result<StatusView> fetch_status(const DirectoryRoot& root, std::chrono::seconds patience = patience_with_daemon) {
  return ask_for_status(root, false, patience).and_then(parse_status);
}

// A daemon that restarts does not end the watch.
std::string frame_of(const Result<StatusView>& status, const Screen& screen) {
  return status ? to_screen(*status, screen) : printable(status.error().message()) + '\n';
}

ExitStatus watch_on_terminal(const DirectoryRoot& root, Result<StatusView> status) {
  FullScreen screen;
  for (Time next = Time::clock::now() + refresh_interval; FullScreen::draw(frame_of(status, FullScreen::size()));) {
    const FullScreen::Event event = screen.wait_until(next);
    if (event == FullScreen::Event::Quit) return ExitStatus::Done;
    if (event == FullScreen::Event::Resize) continue;
    status = fetch_status(root, std::chrono::seconds{2});  // keys wait for this
    next = Time::clock::now() + refresh_interval;
  }
  return ExitStatus::Failed;
}

ExitStatus watch_in_pipe(const DirectoryRoot& root, Result<StatusView> status) {
  while (console::print(frame_of(status, scrolling_screen()) + '\n') == ExitStatus::Done) {
    std::this_thread::sleep_for(refresh_interval);
    status = fetch_status(root);
  }
  return ExitStatus::Failed;
}

}  // namespace

ExitStatus status_command(const Options& options) {
  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const DirectoryRoot& root = *source->directory;

  if (options.quiet) {
    const auto answered = ping_daemon(root);
    return answered ? ExitStatus::Done : console::fail(answered.error());
  }
  if (options.format == Format::Json) {
    const auto json = ask_for_status(root, true);
    return json ? console::print(*json) : console::fail(json.error());
  }
  const auto status = fetch_status(root);
  if (!status) return console::fail(status.error());
  if (!options.watch) {
    Screen screen = scrolling_screen();
    if (options.all) screen.detail = Rows::All;
    return console::print(to_screen(*status, screen));
  }
  return has_full_screen() ? watch_on_terminal(root, status) : watch_in_pipe(root, status);
}

}  // namespace nvmebalance
