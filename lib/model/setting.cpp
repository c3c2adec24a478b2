#include "model/setting.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/irq_list.hpp"
#include "model/rss_table.hpp"

namespace nvmebalance {
namespace {

Spelling spelling_of(SettingKind kind, std::string_view path) {
  return path.ends_with("/smp_affinity") ? Spelling::CpuMask : kind_of(kind).spelling;
}

Result<std::string> canonical_number(std::string_view text) {
  if (const auto value = parse_number<unsigned>(text)) return std::to_string(*value);
  return failure("", quote(text) + " is not a number");
}

Result<std::string> first_word(std::string_view text) {
  const std::string_view word = text.substr(0, text.find(' '));
  if (!word.empty() && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos) {
    return std::string{word};
  }
  return failure("", quote(text) + " is not a word");
}

}  // namespace

std::string queue_item(QueueId queue) { return std::string{"q"}.append(std::to_string(number(queue))); }

std::string label_of(const SettingId& id) {
  return printable(trim(std::string{name_of(id.kind)} + " of " + id.device + ' ' + id.item));
}

bool needs(const SettingId& dependent, const SettingId& prerequisite) {
  return kind_of(dependent.kind).needs == prerequisite.kind &&
         (kind_of(prerequisite.kind).owner == Owner::Host || dependent.device == prerequisite.device);
}

bool is_value_of(SettingKind kind, const std::string& value) {
  if (value.empty() && is_interrupt_affinity(kind)) return false;
  return value_from_file(kind, value_to_file(kind, value)) == value;
}

CpuSet Setting::cpus() const { return CpuSet::list_or_empty(value); }

Result<std::string> value_from_file(SettingKind kind, std::string_view text, std::string_view path) {
  text = trim(text);
  switch (spelling_of(kind, path)) {
    case Spelling::CpuList: return CpuSet::parse_list(text).map(&CpuSet::list);
    case Spelling::CpuMask: return CpuSet::parse_mask(text).map(&CpuSet::list);
    case Spelling::Number: return canonical_number(text);
    case Spelling::Word: return first_word(text);
    case Spelling::CpuOrUnbound: return text == "-1" || text == "unbound" ? "unbound" : canonical_number(text);
    case Spelling::NumberOrNone: return text.empty() ? std::string{} : canonical_number(text);
    case Spelling::RssTable:
      if (RssTable::is_value(text)) return std::string{text};
      return failure("", quote(text) + " is not an RSS table");
    case Spelling::IrqList: break;
  }
  if (const auto irqs = parse_irq_list(text)) return irq_list(*irqs);
  return failure("", quote(text) + " is not a list of IRQs");
}

std::string value_to_file(SettingKind kind, std::string_view value, std::string_view path) {
  // The newline matters for an empty list: a write of no bytes never reaches the kernel's parser.
  if (spelling_of(kind, path) == Spelling::CpuMask) {
    if (const auto cpus = CpuSet::parse_list(value)) return cpus->mask() + '\n';
  }
  return std::string{value} + '\n';
}

}  // namespace nvmebalance
