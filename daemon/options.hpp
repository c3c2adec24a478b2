#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace nvmebalance {

enum class Command { Plan, Apply, Daemon, Restore, Status, Trial, CheckConfig, Locate, Run, Probe, Capture };

enum class Format { Table, Json, Script };

// The command line. An option that the command does not take has been refused already.
struct Options {
  Command command = Command::Plan;
  std::optional<std::string> root;
  std::optional<std::string> host;
  std::optional<std::string> config;
  std::optional<Duration> observe;
  std::vector<std::string> submitters;
  bool dry_run = false;  // of the daemon: `apply --dry-run` is Command::Plan
  Format format = Format::Table;
  bool check = false;
  std::optional<std::string> fail_on;  // plan: verdicts, with commas between them
  bool all = false;
  bool after_crash = false;          // restore
  bool quiet = false;                // check-config, status
  bool watch = false;                // status
  bool reload_on_change = false;     // daemon
  std::optional<Duration> duration;  // trial
  std::optional<std::string> unit;   // trial

  std::string path;                  // locate PATH, run --near PATH, probe DEVICE
  std::vector<std::string> program;  // run -- COMMAND...; never empty there
  std::string output;                // capture -o FILE
};

enum class ExitStatus { Done = 0, Failed = 1, BadUsage = 2, CheckFailed = 3 };

}  // namespace nvmebalance
