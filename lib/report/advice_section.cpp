#include <fmt/core.h>

#include <algorithm>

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

// Prints similar advice once, with the first one's text. Controllers whose advice differs are listed after it.
void add_like_advice(Page& page, std::span<const Advice> like, Rows rows) {
  const Advice& first = like.front();
  std::vector<Advice> shown;
  std::vector<Advice> left_out;
  std::vector<std::string> commands;
  for (const Advice& item : like) {
    const bool new_command = item.command && std::ranges::find(commands, *item.command) == commands.end();
    const bool fits = item.text == first.text && (!new_command || commands.size() < most_commands);
    (fits ? shown : left_out).push_back(item);
    if (fits && new_command) commands.push_back(*item.command);
  }
  const std::string names = controllers_of(shown, rows);
  page.gap();
  page.paragraph(fmt::format("Advice for {} ({})", names.empty() ? "the host" : names, first.id));
  page.paragraph(first.text, 2);
  for (const std::string& command : commands) page.command(command);
  if (left_out.empty()) return;
  const std::string others = controllers_of(left_out, rows);
  page.paragraph(
      fmt::format("Likewise for {}; --all shows each.", others.empty() ? counted(left_out.size(), "other") : others),
      2);
}

}  // namespace

void add_advice(Page& page, std::span<const Advice> advice, Rows rows) {
  const auto topic = [](const Advice& item) { return std::pair{item.id, item.command.has_value()}; };
  for (const auto& same_id : grouped(advice, topic)) {
    const auto variants = grouped(same_id, [&](const Advice& item) {
      return std::pair{item.text, rows == Rows::All ? item.command : std::nullopt};
    });
    if (rows == Rows::Folded && variants.size() > 2) {
      add_like_advice(page, same_id, rows);
    } else {
      for (const auto& like : variants) add_like_advice(page, like, rows);
    }
  }
}

}  // namespace nvmebalance::report
