#include "model/setting.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

enum class Spelling { Verbatim, CpuList, CpuMask, Number, Word, CpuOrUnbound };

struct KindTraits {
  SettingKind kind;
  std::string_view name;
  Spelling spelling;
};

constexpr auto kind_traits = std::to_array<KindTraits>({
    {SettingKind::IrqbalanceBan, "irqbalance-ban", Spelling::Verbatim},
    {SettingKind::IrqAffinity, "irq-affinity", Spelling::CpuList},
    {SettingKind::ThreadAffinity, "thread-affinity", Spelling::CpuList},
    {SettingKind::RqAffinity, "rq-affinity", Spelling::Number},
    {SettingKind::WorkqueueScope, "workqueue-scope", Spelling::Word},
    {SettingKind::WorkqueueStrict, "workqueue-strict", Spelling::Number},
    {SettingKind::WorkqueueCpus, "workqueue-cpumask", Spelling::CpuMask},
    {SettingKind::IoCpu, "io-cpu", Spelling::CpuOrUnbound},
    {SettingKind::CpuAffinityList, "cpu-affinity-list", Spelling::CpuList},
    {SettingKind::NicIrqAffinity, "nic-irq-affinity", Spelling::CpuList},
    {SettingKind::RfsTable, "rfs-table", Spelling::Number},
    {SettingKind::RfsFlows, "rfs-flows", Spelling::Number},
    {SettingKind::Rps, "rps", Spelling::CpuMask},
    {SettingKind::Xps, "xps", Spelling::CpuMask},
});

const KindTraits& traits_of(SettingKind kind) { return *std::ranges::find(kind_traits, kind, &KindTraits::kind); }

Spelling spelling_of(SettingKind kind, std::string_view path) {
  return path.ends_with("/smp_affinity") ? Spelling::CpuMask : traits_of(kind).spelling;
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

std::string_view name_of(SettingKind kind) {
  return static_cast<std::size_t>(kind) < kind_traits.size() ? traits_of(kind).name : "";
}

std::optional<SettingKind> setting_kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(kind_traits, name, &KindTraits::name);
  return found == kind_traits.end() ? std::nullopt : std::optional{found->kind};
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
    case Spelling::Verbatim: break;
  }
  return std::string{text};
}

std::string value_to_file(SettingKind kind, std::string_view value, std::string_view path) {
  // The newline matters for an empty list: a write of no bytes never reaches the kernel's parser.
  if (spelling_of(kind, path) == Spelling::CpuMask) {
    if (const auto cpus = CpuSet::parse_list(value)) return cpus->mask() + '\n';
  }
  return std::string{value} + '\n';
}

}  // namespace nvmebalance
