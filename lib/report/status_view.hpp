#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"
#include "report/volumes.hpp"

namespace nvmebalance {

// The daemon's answer, as its client needs it. All text is printable.
struct StatusView {
  struct Controller {
    std::string name, cpus;
    std::optional<double> rate, locality, cache, data;
    std::map<NodeId, double> submitters, work;
    std::vector<std::pair<std::string, double>> processes, units;
  };
  struct Move {
    long seconds_ago = 0;
    std::string text;
  };

  std::string verdict, mode, observer, limitation;
  std::size_t held = 0, withheld = 0;
  std::vector<NodeId> nodes;  // those that have CPUs
  std::vector<std::string> harms;
  std::vector<OverloadedCpu> overloaded;
  CpuSet has_room;
  std::vector<report::ReportedVolume> volumes;
  std::vector<Controller> controllers;
  std::map<std::string, std::string> unit_places;  // where each unit that submits is, in words
  std::vector<Move> moves;                         // the newest first
  std::vector<std::string> yielded;
  std::vector<Advice> advice;
};

[[nodiscard]] Result<StatusView> parse_status(std::string_view json);

struct Screen {
  std::size_t columns = 100;
  std::optional<std::size_t> rows;  // none if it scrolls
  bool colour = false;
};

// If the screen has a number of rows, the text is cut to fit it, however large the host is.
[[nodiscard]] std::string to_screen(const StatusView& status, const Screen& screen);

}  // namespace nvmebalance
