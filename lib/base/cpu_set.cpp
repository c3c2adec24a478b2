#include "base/cpu_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned mask_group_bits = 32;

tl::unexpected<Error> cpu_number_too_high(std::string_view text) {
  return failure("", fmt::format("{} names a CPU above {}", quote(text), number(highest_cpu)));
}

}  // namespace

CpuSet::CpuSet(std::initializer_list<CpuId> cpus) {
  for (const CpuId cpu : cpus) insert(cpu);
}

CpuSet CpuSet::range(CpuId first, CpuId last) {
  CpuSet set;
  set.insert_range(number(first), number(last));
  return set;
}

Result<CpuSet> CpuSet::parse_list(std::string_view text) {
  CpuSet set;
  if (trim(text) == "(null)") return set;
  // This avoids split(), which allocates, because the planner parses thousands of lists.
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    const std::string_view piece = trim(text.substr(start, end - start));
    if (piece.empty()) continue;
    const auto dash = piece.find('-');
    const auto first = parse_number<std::uint64_t>(piece.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number<std::uint64_t>(piece.substr(dash + 1));
    if (!first || !last) return failure("", fmt::format("{} is not a CPU list such as 0-3,8", quote(trim(text))));
    if (*first > *last) return failure("", fmt::format("the CPU range {} runs backwards", quote(piece)));
    if (*last > number(highest_cpu)) return cpu_number_too_high(piece);
    set.insert_range(static_cast<unsigned>(*first), static_cast<unsigned>(*last));
  }
  return set;
}

CpuSet CpuSet::list_or_empty(std::string_view text) { return parse_list(text).value_or(CpuSet{}); }

Result<CpuSet> CpuSet::parse_mask(std::string_view text) {
  text = trim(text);
  CpuSet set;
  std::size_t bit = 0;
  std::size_t group_start = 0;
  for (auto digit = text.rbegin(); digit != text.rend(); ++digit) {
    if (*digit == ',' && bit > group_start && bit <= group_start + mask_group_bits) {
      bit = group_start += mask_group_bits;
      continue;
    }
    const auto nibble = parse_number<unsigned>({&*digit, 1}, 16);
    if (!nibble) return failure("", fmt::format("{} is not a CPU mask such as 000000f0", quote(text)));
    if (*nibble != 0 && bit > number(highest_cpu)) return cpu_number_too_high(text);
    for (unsigned offset = 0; offset < 4; ++offset) {
      if ((*nibble >> offset & 1U) != 0) set.insert(CpuId{static_cast<unsigned>(bit) + offset});
    }
    bit += 4;
  }
  return set;
}

std::string CpuSet::list() const {
  std::string text;
  for (unsigned first = first_from(0); first != past_the_end;) {
    unsigned last = first;
    while (contains(CpuId{last + 1})) ++last;
    if (!text.empty()) text += ',';
    text += std::to_string(first);
    if (last != first) text.append("-").append(std::to_string(last));
    first = first_from(last + 1);
  }
  return text;
}

std::string CpuSet::mask() const {
  std::string text;
  for (std::size_t group = words_.size() * 2; group-- > 0;) {
    const auto bits = static_cast<std::uint32_t>(words_[group / 2] >> (group % 2 * mask_group_bits));
    // The kernel refuses a mask that is wider than its own, so leading zeros are left out.
    if (!text.empty()) {
      text += fmt::format(",{:08x}", bits);
    } else if (bits != 0) {
      text = fmt::format("{:x}", bits);
    }
  }
  return text.empty() ? "0" : text;
}

void CpuSet::insert(CpuId cpu) { insert_range(number(cpu), number(cpu)); }

bool CpuSet::contains(CpuId cpu) const {
  const unsigned word = number(cpu) / word_bits;
  return word < words_.size() && (words_[word] >> number(cpu) % word_bits & 1U) != 0;
}

bool CpuSet::covers(const CpuSet& other) const {
  const auto is_within = [](std::uint64_t theirs, std::uint64_t ours) { return (theirs & ~ours) == 0; };
  return other.words_.size() <= words_.size() &&
         std::equal(other.words_.begin(), other.words_.end(), words_.begin(), is_within);
}

bool CpuSet::intersects(const CpuSet& other) const {
  for (std::size_t word = 0; word < std::min(words_.size(), other.words_.size()); ++word) {
    if ((words_[word] & other.words_[word]) != 0) return true;
  }
  return false;
}

std::size_t CpuSet::size() const {
  std::size_t count = 0;
  for (const auto word : words_) count += std::popcount(word);
  return count;
}

CpuSet& CpuSet::operator|=(const CpuSet& other) {
  words_.resize(std::max(words_.size(), other.words_.size()));
  for (std::size_t word = 0; word < other.words_.size(); ++word) words_[word] |= other.words_[word];
  return *this;
}

CpuSet& CpuSet::operator&=(const CpuSet& other) {
  words_.resize(std::min(words_.size(), other.words_.size()));
  for (std::size_t word = 0; word < words_.size(); ++word) words_[word] &= other.words_[word];
  drop_empty_tail();
  return *this;
}

CpuSet& CpuSet::operator-=(const CpuSet& other) {
  const auto shared = std::min(words_.size(), other.words_.size());
  for (std::size_t word = 0; word < shared; ++word) words_[word] &= ~other.words_[word];
  drop_empty_tail();
  return *this;
}

unsigned CpuSet::first_from(unsigned cpu) const {
  for (; cpu / word_bits < words_.size(); cpu += word_bits - cpu % word_bits) {
    const auto rest = words_[cpu / word_bits] >> cpu % word_bits;
    if (rest != 0) return cpu + std::countr_zero(rest);
  }
  return past_the_end;
}

void CpuSet::insert_range(unsigned first, unsigned last) {
  if (first > last) return;
  words_.resize(std::max<std::size_t>(words_.size(), last / word_bits + 1));
  for (unsigned word = first / word_bits; word <= last / word_bits; ++word) {
    const unsigned low = word == first / word_bits ? first % word_bits : 0;
    const unsigned high = word == last / word_bits ? last % word_bits : word_bits - 1;
    words_[word] |= ~std::uint64_t{} << low & ~std::uint64_t{} >> (word_bits - 1 - high);
  }
}

void CpuSet::drop_empty_tail() {
  while (!words_.empty() && words_.back() == 0) words_.pop_back();
}

}  // namespace nvmebalance
