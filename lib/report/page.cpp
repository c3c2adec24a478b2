#include "report/page.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace nvmebalance::report {
namespace {

constexpr std::size_t label_width = 14;

// Chooses where to wrap: after a clause if it can, else after a word, after a comma, or between two characters.
std::size_t line_length(std::string_view text, std::size_t room) {
  if (text.size() <= room) return text.size();
  if (const auto clause = text.rfind("; ", room - 1); clause != std::string_view::npos && clause > room / 3)
    return clause + 1;
  if (const auto space = text.rfind(' ', room); space != std::string_view::npos && space > room / 3) return space;
  if (const auto comma = text.rfind(',', room - 1); comma != std::string_view::npos) return comma + 1;
  while ((text[room] & 0xc0) == 0x80) --room;
  return room;
}

}  // namespace

void Page::paragraph(std::string_view text, std::size_t indent) {
  last_label_.clear();
  wrap(std::string(indent, ' '), text, indent);
}

void Page::item(std::string_view text) {
  last_label_.clear();
  wrap("  ", text, 4);
}

void Page::row(std::string_view label, std::string_view text) {
  wrap(fmt::format("  {:{}}", label == last_label_ ? "" : label, label_width - 2), text, label_width + 2);
  last_label_ = label;
}

void Page::command(std::string_view text) { text_ += fmt::format("    {}\n", printable(text)); }

void Page::gap() {
  last_label_.clear();
  text_ += '\n';
}

void Page::wrap(std::string margin, std::string_view text, std::size_t hanging) {
  const std::string safe = printable(text);
  for (std::string_view rest = trim(safe); !rest.empty(); margin.assign(hanging, ' ')) {
    const std::size_t length = line_length(rest, width_ - margin.size());
    text_ += fmt::format("{}{}\n", margin, trim(rest.substr(0, length)));
    rest = trim(rest.substr(length));
  }
}

}  // namespace nvmebalance::report
