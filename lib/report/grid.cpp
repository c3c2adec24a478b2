#include "report/grid.hpp"

#include <fmt/color.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/grouping.hpp"
#include "report/phrases.hpp"

namespace nvmebalance::report {
namespace {

using Row = StatusView::Controller;

constexpr std::size_t margin_width = 26;
constexpr std::size_t tail_width = 12;  // the columns `cache` and `data`
constexpr double notable_mismatch = 0.15;
constexpr std::string_view marks = "local: finishes on the submitter's node;  ! shares differ;  . none;  ? unknown";

struct CellStyle {
  std::size_t half;  // the width of each of its two figures
  std::string_view node_prefix, submit, finish, legend;

  [[nodiscard]] constexpr std::size_t width() const { return 2 * half + 2; }
};

constexpr auto cell_styles = std::to_array<CellStyle>({
    {7, "node ", "submit", "finish", ""},
    {4, "node ", "sub", "fin", ""},
    {1, "", "s", "f", "s submits, f finishes, in tenths; # is all"},
});

double share_on(const std::map<NodeId, double>& shares, NodeId node) {
  const auto found = shares.find(node);
  return found == shares.end() ? 0 : found->second;
}

std::string figure_text(double share, const CellStyle& style) {
  if (style.half > 1) return share < 0.005 ? "." : fmt::format("{:.0f}{}", 100 * share, style.half > 4 ? "%" : "");
  return {".123456789#"[std::clamp(std::lround(10 * share), 0L, 10L)]};
}

std::string rate_text(std::optional<double> rate) {
  if (!rate) return "?";
  if (*rate < 10'000) return fmt::format("{:.0f}", *rate);
  return *rate < 1e6 ? fmt::format("{:.0f}k", *rate / 1e3) : fmt::format("{:.1f}M", *rate / 1e6);
}

std::string judged(const std::string& text, bool is_good, bool colour) {
  if (!colour) return text;
  return fmt::format(is_good ? fg(fmt::terminal_color::green) : fg(fmt::terminal_color::red) | fmt::emphasis::bold,
                     "{}", text);
}

std::string share_or_unknown(std::optional<double> share) { return share ? percent(*share) : "?"; }

std::string heading_lines(const std::vector<NodeId>& nodes, const CellStyle& style) {
  std::string upper(margin_width, ' ');
  std::string lower = fmt::format("{:13}{:>6}{:>7}", "controller", "req/s", "local");
  for (const NodeId node : nodes) {
    upper += fmt::format("{:>{}} ", fmt::format("{}{}", style.node_prefix, number(node)), style.width() - 1);
    lower += fmt::format(" {0:>{2}}{1:>{2}} ", style.submit, style.finish, style.half);
  }
  return fmt::format("{}\n{}", upper, lower);
}

std::string row_line(const Row& row, const std::vector<NodeId>& nodes, const CellStyle& style, bool colour) {
  const bool is_loaded = !row.submitters.empty();
  const std::string local = fmt::format("{:>7}", share_or_unknown(row.locality));
  std::string line = fmt::format("{:13.13}{:>6}{}", row.name, rate_text(row.rate),
                                 judged(local, row.locality > 1 - notable_mismatch, colour && is_loaded));
  for (const NodeId node : nodes) {
    const double submits = share_on(row.submitters, node);
    const double finishes = share_on(row.work, node);
    const bool mismatch = is_loaded && !row.work.empty() && std::abs(submits - finishes) > notable_mismatch;
    const std::string cell = fmt::format(" {0:>{3}}{1:>{3}}{2}", figure_text(submits, style),
                                         figure_text(finishes, style), mismatch ? '!' : ' ', style.half);
    line += judged(cell, !mismatch, colour && is_loaded && submits + finishes >= 0.01);
  }
  return line;
}

}  // namespace

std::string grid_of(const StatusView& status, const Screen& screen) {
  const std::size_t room = screen.columns - std::min(screen.columns, margin_width);
  // The nodes come first: the last two columns are left out where even the narrowest cells leave no room for them.
  const auto has_tail_figure = [](const Row& row) { return row.cache || row.data; };
  const bool has_tail = std::ranges::any_of(status.controllers, has_tail_figure) &&
                        cell_styles.back().width() * status.nodes.size() + tail_width <= room;
  const auto fits = [&](const CellStyle& style) {
    return style.width() * status.nodes.size() + (has_tail ? tail_width : 0) <= room;
  };
  const CellStyle& style = *std::find_if(cell_styles.begin(), cell_styles.end() - 1, fits);
  const std::vector<NodeId> nodes = weightiest(status.nodes, room / style.width(), [&](NodeId node) {
    double rate = 0;
    for (const Row& row : status.controllers) {
      rate += row.rate.value_or(0) * (share_on(row.submitters, node) + share_on(row.work, node));
    }
    return rate;
  });

  constexpr std::size_t other_lines = 4;
  const std::size_t most_rows = screen.rows ? std::max(*screen.rows, other_lines + 1) - other_lines : SIZE_MAX;
  const std::vector<Row> rows = weightiest(status.controllers, most_rows, [](const Row& row) {
    if (!row.trouble.empty()) return HUGE_VAL;
    return row.rate.value_or(0) * (1.01 - row.locality.value_or(1));  // remote requests count a hundredfold
  });

  const auto tail = [&](std::string_view cache, std::string_view data) {
    return has_tail ? fmt::format("{0:>{2}}{1:>{2}}\n", cache, data, tail_width / 2) : "\n";
  };
  std::string text = heading_lines(nodes, style) + tail("cache", "data");
  for (const Row& row : rows) {
    if (!row.trouble.empty()) {
      text +=
          fmt::format("{:13.13}{}\n", row.name, judged(row.trouble + ", so it carries no I/O", false, screen.colour));
      continue;
    }
    text += row_line(row, nodes, style, screen.colour) + tail(share_or_unknown(row.cache), share_or_unknown(row.data));
  }
  const auto left_out = [](std::size_t count, std::string_view noun) {
    return count == 0 ? "" : "+" + counted(count, noun);
  };
  const std::string foot = phrase({left_out(status.controllers.size() - rows.size(), "controller"),
                                   left_out(status.nodes.size() - nodes.size(), "node"), style.legend},
                                  "; ");
  return text + phrase({foot, marks}, "\n") + '\n';
}

}  // namespace nvmebalance::report
