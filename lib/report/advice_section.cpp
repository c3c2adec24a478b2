#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "plan/advice/ranking.hpp"
#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"

namespace nvmebalance::report {
namespace {

constexpr std::size_t most_commands = 4;  // enough for each path of an array

std::string controllers_of(std::span<const Advice> advice, Rows rows) {
  std::vector<std::string> names;
  for (const Advice& item : advice) {
    if (!item.controller.empty()) names.push_back(item.controller);
  }
  return name_list(names, rows);
}

std::string_view heading_word(Rank rank) {
  switch (rank) {
    case Rank::Recommended: return "Recommended";
    case Rank::Alternative: return "Alternative";
    case Rank::Remark: return "Remark";
    case Rank::Further: break;
  }
  return "Advice";
}

// Prints similar advice once, with the first one's text. Controllers whose advice differs are listed after it.
void add_like_advice(Page& page, std::span<const Advice> like, Rows rows) {
  const Advice& first = like.front();
  std::vector<Advice> shown;
  std::vector<Advice> left_out;
  std::vector<std::string> commands;
  for (const Advice& item : like) {
    const bool new_command = item.command && std::ranges::find(commands, *item.command) == commands.end();
    const bool fits = item.in_full() == first.in_full() && (!new_command || commands.size() < most_commands);
    (fits ? shown : left_out).push_back(item);
    if (fits && new_command) commands.push_back(*item.command);
  }
  const std::string names = controllers_of(shown, rows);
  page.gap();
  page.paragraph(fmt::format("{} for {} ({})", heading_word(first.rank), names.empty() ? "the host" : names, first.id));
  page.paragraph(first.text, 2);
  page.row("effect", first.effect);
  page.row("price", first.price);
  for (const std::string& command : commands) page.command(command);
  if (left_out.empty()) return;
  const std::string others = controllers_of(left_out, rows);
  page.paragraph(
      fmt::format("Likewise for {}; --all shows each.", others.empty() ? counted(left_out.size(), "other") : others),
      2);
}

void add_folded_alternatives(Page& page, std::span<const Advice> alternatives) {
  if (alternatives.empty()) return;
  page.gap();
  page.paragraph("Alternatives; --all gives each with its price");
  for (const auto& same_id : grouped(alternatives, &Advice::id)) {
    const Advice& first = same_id.front();
    const std::string_view gist = gist_of(first.id);
    page.item(fmt::format("{}: {}. {}", phrase({first.id, controllers_of(same_id, Rows::Folded)}, " for "),
                          gist.empty() ? first.text : gist, first.effect));
  }
}

}  // namespace

void add_advice(Page& page, std::span<const Advice> advice, Rows rows) {
  std::vector<Advice> unfolded, alternatives;
  for (const Advice& item : advice) {
    (rows == Rows::Folded && item.rank == Rank::Alternative ? alternatives : unfolded).push_back(item);
  }
  const auto topic = [](const Advice& item) { return std::tuple{item.id, item.rank, item.command.has_value()}; };
  for (const auto& same_id : grouped(unfolded, topic)) {
    const Rank rank = same_id.front().rank;
    if (rank == Rank::Remark) add_folded_alternatives(page, std::exchange(alternatives, {}));
    const auto variants = grouped(same_id, [&](const Advice& item) {
      return std::pair{item.in_full(), rows == Rows::All ? item.command : std::nullopt};
    });
    if (rows == Rows::Folded && variants.size() > (rank == Rank::Recommended ? 1U : 2U)) {
      add_like_advice(page, same_id, rows);
    } else {
      for (const auto& like : variants) add_like_advice(page, like, rows);
    }
  }
  add_folded_alternatives(page, alternatives);
}

}  // namespace nvmebalance::report
