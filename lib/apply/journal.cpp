#include "apply/journal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view journal_magic = "nvmebalance-journal";
constexpr unsigned journal_version = 1;

void append_field(std::string& line, std::string_view key, std::string_view value) {
  line.append(" ").append(key).append("=");
  for (const char c : value) {
    if (c > ' ' && c <= '~' && c != '%') {
      line += c;
    } else {
      line += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
}

std::optional<std::string> unescape_field(std::string_view text) {
  std::string value;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] <= ' ' || text[i] > '~') return std::nullopt;
    if (text[i] != '%') {
      value += text[i];
      continue;
    }
    const auto byte = i + 2 < text.size() ? parse_number<unsigned char>(text.substr(i + 1, 2), 16) : std::nullopt;
    if (!byte) return std::nullopt;
    value += static_cast<char>(*byte);
    i += 2;
  }
  return value;
}

void begin_entry(std::string& text, std::string_view verb, const SettingId& id) {
  text.append(verb).append(" ").append(name_of(id.kind));
  append_field(text, "device", id.device);
  append_field(text, "item", id.item);
}

// The key=value words of one line, taken in the order of writing.
class JournalFields {
 public:
  explicit JournalFields(std::span<const std::string_view> words) : words_{words} {}

  std::optional<std::string> take(std::string_view key) {
    if (words_.empty() || !words_[0].starts_with(key) || !words_[0].substr(key.size()).starts_with('=')) return {};
    auto value = unescape_field(words_[0].substr(key.size() + 1));
    if (value) words_ = words_.subspan(1);
    return value;
  }
  [[nodiscard]] bool exhausted() const { return words_.empty(); }

 private:
  std::span<const std::string_view> words_;
};

std::optional<JournalEntry> parse_held(SettingKind kind, JournalFields& fields) {
  const auto original = fields.take("original");
  const auto written = fields.take("written");
  const auto intended = fields.take("intended");
  const auto incarnation = parse_number<std::uint64_t>(fields.take("incarnation").value_or(""));
  const auto exposed = fields.take("exposed");
  const auto overruled = parse_number<unsigned>(fields.take("overruled").value_or("0"));
  const auto reason = fields.take("reason");
  if (!original || !written || !incarnation || !overruled || !reason || (exposed != "0" && exposed != "1"))
    return std::nullopt;
  if (!is_value_of(kind, *original) || !is_value_of(kind, *written) || (intended && !is_value_of(kind, *intended))) {
    return std::nullopt;
  }
  return JournalEntry{*original, *written, *incarnation, *reason, intended, exposed == "1", *overruled};
}

std::optional<std::uint64_t> take_incarnation(JournalFields& fields) {
  const auto incarnation = parse_number<std::uint64_t>(fields.take("incarnation").value_or("0"));
  return fields.exhausted() ? incarnation : std::nullopt;
}

bool parse_setting_line(std::string_view verb, const SettingId& id, JournalFields& fields, JournalState& journal) {
  if (verb == "held") {
    const auto entry = parse_held(id.kind, fields);
    return entry && fields.exhausted() && journal.held.emplace(id, *entry).second;
  }
  if (verb == "effective") {
    const auto value = fields.take("value");
    if (!value || !is_value_of(id.kind, *value) || !fields.exhausted() || !journal.held.contains(id)) return false;
    journal.held.at(id).effective = *value;
    return true;
  }
  const auto incarnation = take_incarnation(fields);
  if (!incarnation || (verb != "refused" && verb != "yielded")) return false;
  return (verb == "refused" ? journal.refused : journal.yielded).emplace(id, *incarnation).second;
}

// A later release's line has a verb, a kind and fields, like ours. Damage seldom leaves one that is all printable.
bool is_of_later_release(std::string_view line, std::span<const std::string_view> words) {
  const auto is_name = [](std::string_view word) {
    return word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
  };
  if (words.size() < 3 || !is_name(words[0]) || !is_name(words[1]) || !mentions(words[2], "=") ||
      printable(line) != line)
    return false;
  const bool is_our_verb =
      words[0] == "held" || words[0] == "effective" || words[0] == "refused" || words[0] == "yielded";
  return !is_our_verb || !setting_kind_named(words[1]);
}

bool parse_journal_line(std::string_view line, std::span<const std::string_view> words, JournalState& journal) {
  if (words[0] == "interface") {
    JournalFields fields{words.subspan(1)};
    const auto name = fields.take("device");
    const auto incarnation = take_incarnation(fields);
    return name && incarnation > 0U && journal.interfaces.emplace(*name, *incarnation).second;
  }
  if (is_of_later_release(line, words)) {
    journal.unknown_lines.emplace_back(line);
    return true;
  }
  if (words.size() < 2) return false;
  JournalFields fields{words.subspan(2)};
  const auto kind = setting_kind_named(words[1]);
  const auto device = fields.take("device");
  const auto item = fields.take("item");
  return kind && device && item && parse_setting_line(words[0], {*kind, *device, *item}, fields, journal);
}

}  // namespace

std::string format_journal(const JournalState& journal) {
  std::string text = fmt::format("{} {}\n", journal_magic, journal_version);
  for (const auto& [id, entry] : journal.held) {
    begin_entry(text, "held", id);
    append_field(text, "original", entry.original);
    append_field(text, "written", entry.written);
    if (entry.intended) append_field(text, "intended", *entry.intended);
    append_field(text, "incarnation", std::to_string(entry.incarnation));
    append_field(text, "exposed", entry.exposed ? "1" : "0");
    if (entry.overruled > 0) append_field(text, "overruled", std::to_string(entry.overruled));
    append_field(text, "reason", entry.reason);
    text += '\n';
    if (entry.effective.empty()) continue;
    // On a line of its own, so that a release that does not know it can still read the original.
    begin_entry(text, "effective", id);
    append_field(text, "value", entry.effective);
    text += '\n';
  }
  const auto end_with = [&](std::uint64_t incarnation) {
    if (incarnation != 0) append_field(text, "incarnation", std::to_string(incarnation));
    text += '\n';
  };
  for (const auto& [verb, facts] : {std::pair{"refused", &journal.refused}, std::pair{"yielded", &journal.yielded}}) {
    for (const auto& [id, incarnation] : *facts) {
      begin_entry(text, verb, id);
      end_with(incarnation);
    }
  }
  for (const auto& [name, incarnation] : journal.interfaces) {
    append_field(text += "interface", "device", name);
    end_with(incarnation);
  }
  for (const std::string& line : journal.unknown_lines) text += line + '\n';
  return text + "end\n";
}

std::optional<Error> report_unknown_lines(const JournalState& journal) {
  if (journal.unknown_lines.empty()) return std::nullopt;
  std::set<std::string_view> kinds;
  for (const std::string& line : journal.unknown_lines) kinds.insert(split(line, " ").at(1));
  return Error{
      std::string{journal_path},
      fmt::format("it has lines about {}, which this version cannot undo. They are kept: run `restore` with the "
                  "nvmebalance that wrote them",
                  fmt::join(kinds, ", "))};
}

Result<ParsedJournal> parse_journal(std::string_view text) {
  ParsedJournal parsed;
  std::size_t line_number = 0;
  std::size_t faults = 0;
  const auto fault = [&](std::string cause) {
    if (faults++ == 0) parsed.damage = {fmt::format("{}:{}", journal_path, line_number), std::move(cause)};
  };
  bool ended = false;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const auto words = split(line, " ");
    if (++line_number == 1) {
      const auto version = words.size() >= 2 && words[0] == journal_magic ? parse_number<unsigned>(words[1]) : 0;
      if (version > journal_version) {
        return failure(journal_path,
                       fmt::format("has version {}, and this program knows only version {}: run `restore` "
                                   "with the nvmebalance that wrote it",
                                   *version, journal_version));
      }
      if (version == journal_version) continue;
      fault("the first line is not a header");
    }
    if (trim(line) == "end") {
      ended = true;
    } else if (!words.empty() && !parse_journal_line(line, words, parsed.journal)) {
      fault("cannot understand " + quote(line));
    }
  }
  if (!ended) fault("it is cut short");
  if (faults > 1) parsed.damage->cause += fmt::format(" (the first of {} faults)", faults);
  return parsed;
}

}  // namespace nvmebalance
