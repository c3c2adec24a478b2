#include "apply/journal.hpp"

#include <fmt/core.h>

#include <span>

#include "base/text.hpp"
#include "model/irq_list.hpp"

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

bool is_value_of(SettingKind kind, const std::string& value) {
  if (kind == SettingKind::IrqbalanceBan) return parse_irq_list(value).has_value();
  if (value.empty() && is_interrupt_affinity(kind)) return false;
  return value_from_file(kind, value_to_file(kind, value, ""), "") == value;
}

std::optional<JournalEntry> parse_holding(SettingKind kind, JournalFields& fields) {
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

bool parse_journal_entry(std::span<const std::string_view> words, JournalState& journal) {
  if (words.size() < 2) return false;
  const auto kind = setting_kind_named(words[1]);
  JournalFields fields{words.subspan(2)};
  const auto device = fields.take("device");
  const auto item = fields.take("item");
  if (!kind || !device || !item) return false;
  const SettingId id{*kind, *device, *item};
  if (words[0] == "held") {
    const auto holding = parse_holding(*kind, fields);
    return holding && fields.exhausted() && journal.held.emplace(id, *holding).second;
  }
  if (!fields.exhausted()) return false;
  if (words[0] == "refused") return journal.refused.insert(id).second;
  return words[0] == "yielded" && journal.yielded.insert(id).second;
}

}  // namespace

std::string format_journal(const JournalState& journal) {
  std::string text = fmt::format("{} {}\n", journal_magic, journal_version);
  for (const auto& [id, holding] : journal.held) {
    begin_entry(text, "held", id);
    append_field(text, "original", holding.original);
    append_field(text, "written", holding.written);
    if (holding.intended) append_field(text, "intended", *holding.intended);
    append_field(text, "incarnation", std::to_string(holding.incarnation));
    append_field(text, "exposed", holding.exposed ? "1" : "0");
    if (holding.overruled > 0) append_field(text, "overruled", std::to_string(holding.overruled));
    append_field(text, "reason", holding.reason);
    text += '\n';
  }
  for (const auto& [verb, ids] : {std::pair{"refused", &journal.refused}, std::pair{"yielded", &journal.yielded}}) {
    for (const SettingId& id : *ids) {
      begin_entry(text, verb, id);
      text += '\n';
    }
  }
  return text + "end\n";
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
    } else if (!words.empty() && !parse_journal_entry(words, parsed.journal)) {
      fault("cannot understand " + quote(line));
    }
  }
  if (!ended) fault("it is cut short");
  if (faults > 1) parsed.damage->cause += fmt::format(" (the first of {} faults)", faults);
  return parsed;
}

}  // namespace nvmebalance
