#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <ranges>
#include <set>

#include "report/grid.hpp"
#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"
#include "report/status_view.hpp"

namespace nvmebalance {
namespace report {
namespace {

std::string status_headline(const StatusView& status) {
  if (status.controllers.empty()) return "Nothing to do: this host has no NVMe controller.";
  const std::string withheld = status.mode == "observe" ? " kept back by mode: observe" : " waiting";
  std::string found;
  for (const std::string& harm : status.harms) found = phrase({found, harm});
  const bool opens_with_harms = !found.empty() && status.verdict == name_of(Verdict::Optimal);
  const std::string placement = fmt::format(
      "Placement: {}.",
      phrase({opens_with_harms ? "nothing to change" : status.verdict, counted(status.held, "setting") + " changed",
              status.withheld.empty() ? "" : counted(status.withheld.size(), "change") + withheld,
              "observer: " + status.observer},
             "; "));
  return opens_with_harms ? phrase({found, placement}) : phrase({placement, found});
}

std::string shares_text(const std::vector<std::pair<std::string, double>>& shares) {
  std::string text;
  for (const auto& [name, share] : shares) text = phrase({text, phrase({name, percent(share)})}, ", ");
  return text;
}

std::string age_text(long seconds) {
  constexpr long minute = 60, hour = 60 * minute, day = 24 * hour;
  if (seconds < 2 * minute) return fmt::format("{} s ago", seconds);
  if (seconds < 2 * hour) return fmt::format("{} min ago", seconds / minute);
  return seconds < 2 * day ? fmt::format("{} h ago", seconds / hour) : fmt::format("{} d ago", seconds / day);
}

void add_heading(Page& page, std::string_view heading) {
  page.gap();
  page.paragraph(heading);
}

void add_list(Page& page, std::string_view heading, const std::vector<std::string>& lines, std::size_t most) {
  if (!lines.empty()) add_heading(page, heading);
  for (const std::string& line : lines | std::views::take(most)) page.item(line);
  if (lines.size() > most) page.item(fmt::format("and {} more; status --all shows each", lines.size() - most));
}

void add_submitters(Page& page, const StatusView& status, std::size_t most) {
  std::vector<StatusView::Controller> busy = status.controllers;
  std::erase_if(busy, [](const StatusView::Controller& controller) { return controller.cpus.empty(); });
  busy = weightiest(busy, most, [](const StatusView::Controller& controller) { return controller.rate.value_or(0); });
  if (!busy.empty()) add_heading(page, "Who submits");
  std::set<std::string> named;
  for (const StatusView::Controller& controller : busy) {
    const CpuSet cpus = CpuSet::list_or_empty(controller.cpus);
    page.row(controller.name, phrase({shares_text(controller.processes), cpu_list(cpus, Rows::Folded)}, " on "));
    if (!controller.units.empty()) page.row(controller.name, "units: " + shares_text(controller.units));
    for (const auto& [unit, share] : controller.units) {
      const std::string& place = status.unit_places.at(unit);
      if (!place.empty() && named.size() < most && named.insert(unit).second)
        page.row("", fmt::format("{}: {}", unit, place));
    }
  }
}

void add_past(Page& page, const StatusView& status, std::size_t most) {
  if (!status.moves.empty()) add_heading(page, "Latest moves");
  for (std::size_t index = 0; index < std::min(status.moves.size(), most); ++index) {
    page.row(age_text(status.moves[index].seconds_ago), status.moves[index].text);
  }
  add_list(page, "Left to whoever changed them", status.yielded, most);
}

std::size_t lines_in(std::string_view text) { return std::ranges::count(text, '\n'); }

// Escape sequences take no room, and are kept even past the edge so that no colour stays on.
std::string clipped(std::string_view text, std::size_t columns, std::size_t rows) {
  std::string kept;
  std::size_t column = 0;
  bool in_escape = false;
  for (const char letter : text) {
    in_escape = in_escape || letter == '\x1b';
    if (!in_escape && (letter & 0xc0) != 0x80) column = letter == '\n' ? 0 : column + 1;
    if (in_escape || column <= columns) kept += letter;
    in_escape = in_escape && letter != 'm';
    if (letter == '\n' && --rows == 0) break;
  }
  return kept;
}

}  // namespace
}  // namespace report

std::string to_screen(const StatusView& status, const Screen& screen) {
  constexpr std::size_t narrowest_page = 40;
  const std::size_t width = std::max(screen.columns, narrowest_page);
  report::Page head{width};
  head.paragraph(report::phrase({report::status_headline(status), status.advice.empty() ? "" : "See the advice."}));
  head.paragraph(status.limitation);
  report::add_overload(head, status.overloaded, status.has_room, screen.detail);
  head.gap();

  const std::size_t most_scrolling = screen.detail == Rows::All ? INT_MAX : 10;
  const std::size_t most_entries = screen.rows ? std::max<std::size_t>(*screen.rows / 8, 1) : most_scrolling;
  report::Page foot{width};
  report::add_list(foot, status.mode == "observe" ? "What mode: enforce would change" : "Changes that are waiting",
                   status.withheld, most_entries);
  report::add_submitters(foot, status, most_entries);
  report::add_past(foot, status, most_entries);
  report::add_advice(foot, status.advice, screen.detail);
  report::add_volumes(foot, status.volumes, screen.detail, most_entries);
  report::add_list(foot, "Warnings", status.warnings, most_entries);

  if (!screen.rows)
    return head.text() + (status.controllers.empty() ? "" : report::grid_of(status, screen)) + foot.text();
  const std::size_t rows = std::max<std::size_t>(*screen.rows, 1);
  const std::size_t taken = report::lines_in(head.text()) + std::min(report::lines_in(foot.text()), rows / 3);
  const Screen for_grid{screen.columns, rows - std::min(rows, taken), screen.colour};
  return report::clipped(head.text() + report::grid_of(status, for_grid) + foot.text(), screen.columns, rows);
}

}  // namespace nvmebalance
