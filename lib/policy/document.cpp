#include "policy/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "policy/fault.hpp"
#include "policy/limits.hpp"

namespace nvmebalance::yaml {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr const char* damaged_text = "the text is damaged UTF-16 or UTF-32; save it as UTF-8";

std::size_t closing_quote(std::string_view line, std::size_t opening) {
  const char mark = line[opening];
  for (std::size_t i = opening + 1; i < line.size(); ++i) {
    if (line.substr(i).starts_with(mark == '"' ? "\\" : "''")) {
      ++i;
    } else if (line[i] == mark) {
      return i;
    }
  }
  return nowhere;
}

// Returns the line without its comment. yaml-cpp would let an unclosed quote swallow the rest of the file, and would
// take a pasted no-break space for part of a value.
std::string_view checked_content(std::string& line, std::size_t line_number) {
  constexpr std::string_view no_break_space = "\u00a0";
  if (line.starts_with("```")) throw Fault{line_number, "a Markdown code fence; remove this line"};
  bool value_may_start = true;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line.compare(i, no_break_space.size(), no_break_space) == 0) line.replace(i, no_break_space.size(), " ");
    const char letter = line[i];
    if (letter == ' ' || letter == '\t') continue;
    if (letter == '#' && (i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t')) return {line.data(), i};
    if (value_may_start && letter == '&') {
      i = std::min(line.find(' ', i), line.size());
      continue;
    }
    if (value_may_start && (letter == '"' || letter == '\'')) {
      i = closing_quote(line, i);
      if (i == nowhere) throw Fault{line_number, fmt::format("the quote {} is not closed on its line", letter)};
    }
    value_may_start = std::string_view{":,[{"}.find(letter) != nowhere || (value_may_start && letter == '-');
  }
  return line;
}

// Checks each line of UTF-8 text, and returns the text with no comments and with plain line ends.
std::string checked_lines(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\ufeff";
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string checked;
  for (std::size_t line_number = 1; !text.empty(); ++line_number) {
    std::string line{text.substr(0, text.find_first_of("\r\n"))};
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
    const auto control = std::ranges::find_if(line, [](unsigned char byte) { return byte < ' ' && byte != '\t'; });
    if (control != line.end()) {
      throw Fault{line_number, fmt::format("control character {:#04x}; a policy is plain text", int{*control})};
    }
    const std::string_view content = checked_content(line, line_number);
    if (const auto first = content.find_first_not_of(" \t"); first != nowhere) {
      if (content.find('\t') < first) throw Fault{line_number, "a tab in the indentation; indent with spaces"};
      checked += content.substr(0, content.find_last_not_of(" \t") + 1);
    }
    checked += '\n';
  }
  return checked;
}

std::size_t line_of(const YAML::Mark& mark) { return std::max(mark.line, 0) + 1; }

std::size_t weight_of(const Value& value) {
  std::size_t weight = 1 + value.key.size() + value.text.size();
  for (const Value& child : value.children) weight += weight_of(child);
  return weight;
}

std::size_t depth_of(const Value& value) {
  std::size_t depth = 0;
  for (const Value& child : value.children) depth = std::max(depth, 1 + depth_of(child));
  return depth;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  // `text` is the UTF-8 that the parser reads. It is empty if only the parser can decode the file.
  explicit TreeBuilder(std::string_view text) : text_{text} {}
  [[nodiscard]] Value take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (!std::exchange(started_, true)) return;
    // yaml-cpp also starts a new document at a stray token such as ',', and would do so without end.
    const std::string_view rest = text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
    throw Fault{line_of(mark), rest.empty() || rest.starts_with("---")
                                   ? "a second document; a policy file holds one, so remove this '---'"
                                   : fmt::format("{} is outside the document", quote(rest.substr(0, rest.find('\n'))))};
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.line = line_of(mark)}, anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    refuse_tag(mark, tag);
    const bool is_quoted = tag == "!";
    if (!is_quoted && (text.starts_with("\u201c") || text.starts_with("\u2018") || text.starts_with("\u201e"))) {
      throw Fault{line_of(mark), "a typographic quote; type a plain \" or '"};
    }
    // Our line checks have not seen UTF-16 or UTF-32. There, yaml-cpp marks what it cannot decode with U+FFFD, and
    // ends a quote that is never closed with the file's last line break, which it turns into white space.
    if (text_.empty() && mentions(text, "\ufffd")) throw Fault{line_of(mark), damaged_text};
    if (text_.empty() && is_quoted && (text.ends_with(' ') || text.ends_with('\n'))) {
      throw Fault{line_of(mark), "a quote is not closed, or its value ends in white space"};
    }
    add({.kind = Value::Kind::Text, .line = line_of(mark), .text = std::string{trim(text)}}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::size_t line = line_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Fault{line, "an alias inside the value that it names"};
    if (++aliases_ > policy_limits::aliases) {
      throw Fault{line, fmt::format("more than {} aliases", policy_limits::aliases)};
    }
    check_depth(line, depth_of(found->second));
    add(copy(found->second, line), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::List, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::Map, mark, tag, anchor);
  }
  void OnMapEnd() override { close(); }

 private:
  struct Unfinished {
    Value value;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Value> next_key;
    std::map<std::string, std::size_t> key_lines;
  };

  static void refuse_tag(const YAML::Mark& mark, const std::string& tag) {
    if (tag.empty() || tag == "?" || tag == "!") return;  // the parser's own marks for plain and quoted
    throw Fault{line_of(mark),
                fmt::format("the tag {} means nothing here; quote a value that starts with !", quote(tag))};
  }

  void check_depth(std::size_t line, std::size_t more) const {
    if (open_.size() + more <= policy_limits::nesting) return;
    throw Fault{line, fmt::format("nested more than {} levels deep", policy_limits::nesting)};
  }

  Value copy(const Value& value, std::size_t line) {
    copied_ += weight_of(value);
    if (copied_ <= policy_limits::bytes) return value;
    throw Fault{line, fmt::format("anchors and aliases expand to more than {} KiB", policy_limits::kibibytes)};
  }

  void open(Value::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    refuse_tag(mark, tag);
    check_depth(line_of(mark), 1);
    open_.push_back({.value = {.kind = kind, .line = line_of(mark)}, .anchor = anchor});
  }

  void close() {
    Unfinished last = std::move(open_.back());
    open_.pop_back();
    add(std::move(last.value), last.anchor);
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = copy(value, value.line);
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Unfinished& parent = open_.back(); parent.value.kind == Value::Kind::List) {
      parent.value.children.push_back(std::move(value));
    } else if (parent.next_key) {
      add_entry(parent, std::move(value));
    } else {
      add_key(parent, std::move(value));
    }
  }

  static void add_key(Unfinished& map, Value key) {
    if (key.kind != Value::Kind::Text) throw Fault{key.line, "a key must be a word"};
    if (const auto [first, is_new] = map.key_lines.emplace(key.text, key.line); !is_new) {
      throw Fault{key.line, fmt::format("duplicate key {}; it is also on line {}", quote(key.text), first->second)};
    }
    map.next_key = std::move(key);
  }

  static void add_entry(Unfinished& map, Value value) {
    Value key = *std::exchange(map.next_key, std::nullopt);
    value.key = std::move(key.text);
    value.key_line = key.line;
    if (value.kind == Value::Kind::Nothing) value.line = key.line;  // yaml-cpp gives it the next token's line
    map.value.children.push_back(std::move(value));
  }

  std::string_view text_;
  Value root_;
  std::vector<Unfinished> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t aliases_ = 0;
  std::size_t copied_ = 0;
  bool started_ = false;
};

std::string reworded(const std::string& message) {
  namespace said = YAML::ErrorMsg;
  if (message == said::END_OF_MAP || message == said::END_OF_SEQ) return "this does not line up with the lines above";
  if (message == said::MAP_VALUE) return "a ':' out of place; check the indentation, or quote the value";
  if (message == said::END_OF_MAP_FLOW) return "a '{' is not closed, or a ',' is missing";
  if (message == said::END_OF_SEQ_FLOW) return "a '[' is not closed, or a ',' is missing";
  if (message == said::UNKNOWN_TOKEN) return "a character out of place; quote a value that holds ?, @ or `";
  if (message.starts_with(said::UNKNOWN_ANCHOR) || message == said::ALIAS_NOT_FOUND) {
    return "an alias with no anchor; quote a value that starts with *";
  }
  return printable(message);
}

}  // namespace

Value parse_document(std::string_view bytes) {
  // UTF-16 and UTF-32 have a zero byte in their first character, and go to yaml-cpp as they are.
  const bool is_wide = bytes.substr(0, 4).find('\0') != nowhere;
  if (is_wide && bytes.size() % 2 != 0) throw Fault{1, damaged_text};
  if (is_wide && mentions(bytes, "\r") && !mentions(bytes, "\n")) {
    throw Fault{1, "the lines end in CR alone; save the file as UTF-8"};
  }
  const std::string text = is_wide ? std::string{bytes} : checked_lines(bytes);
  std::istringstream stream{text};
  TreeBuilder builder{is_wide ? std::string_view{} : text};
  try {
    YAML::Parser parser{stream};
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const std::size_t last_line = std::max<std::size_t>(std::ranges::count(text, '\n'), 1);
    throw Fault{std::min(line_of(error.mark), last_line), "not valid YAML: " + reworded(error.msg)};
  }
  return builder.take();
}

}  // namespace nvmebalance::yaml
