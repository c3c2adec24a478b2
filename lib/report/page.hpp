#pragma once

#include <string>
#include <string_view>

namespace nvmebalance::report {

// Text for a terminal. All of it passes through printable(), and all but commands is wrapped.
class Page {
 public:
  static constexpr std::size_t usual_width = 100;

  explicit Page(std::size_t width = usual_width) : width_{width} {}

  void paragraph(std::string_view text, std::size_t indent = 0);
  // One entry of a list, whose further lines are indented more.
  void item(std::string_view text);
  // A label in the margin, left out if it repeats the row above.
  void row(std::string_view label, std::string_view text);
  // On one line however long, so that it can be pasted.
  void command(std::string_view text);
  void gap();

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void wrap(std::string margin, std::string_view text, std::size_t hanging);

  std::size_t width_;
  std::string text_;
  std::string last_label_;
};

}  // namespace nvmebalance::report
