#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/ids.hpp"

namespace nvmebalance {

class CpuSet {
 public:
  // Visits the CPUs in ascending order.
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = CpuId;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = CpuId;

    Iterator() = default;
    Iterator(const CpuSet* set, unsigned cpu) : set_{set}, cpu_{cpu} {}
    CpuId operator*() const { return CpuId{cpu_}; }
    Iterator& operator++() {
      cpu_ = set_->first_from(cpu_ + 1);
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const CpuSet* set_ = nullptr;
    unsigned cpu_ = 0;
  };

  CpuSet() = default;
  CpuSet(std::initializer_list<CpuId> cpus);
  [[nodiscard]] static CpuSet range(CpuId first, CpuId last);

  // "0-3,8" or "0, 1, 2". Blank text and the kernel's "(null)" are the empty set.
  [[nodiscard]] static Result<CpuSet> parse_list(std::string_view text);
  // Like parse_list, but text that is not a CPU list gives the empty set.
  [[nodiscard]] static CpuSet list_or_empty(std::string_view text);
  // "00000010,000000ff"
  [[nodiscard]] static Result<CpuSet> parse_mask(std::string_view text);
  [[nodiscard]] std::string list() const;
  [[nodiscard]] std::string mask() const;

  void insert(CpuId cpu);
  [[nodiscard]] bool contains(CpuId cpu) const;
  [[nodiscard]] bool covers(const CpuSet& other) const;
  [[nodiscard]] bool intersects(const CpuSet& other) const;
  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] CpuId front() const { return *begin(); }  // the set must not be empty

  [[nodiscard]] Iterator begin() const { return {this, first_from(0)}; }
  [[nodiscard]] Iterator end() const { return {this, past_the_end}; }

  CpuSet& operator|=(const CpuSet& other);
  CpuSet& operator&=(const CpuSet& other);
  CpuSet& operator-=(const CpuSet& other);
  friend CpuSet operator|(CpuSet left, const CpuSet& right) { return std::move(left |= right); }
  friend CpuSet operator&(CpuSet left, const CpuSet& right) { return std::move(left &= right); }
  friend CpuSet operator-(CpuSet left, const CpuSet& right) { return std::move(left -= right); }
  bool operator==(const CpuSet&) const = default;

 private:
  static constexpr unsigned past_the_end = ~0U;
  static constexpr unsigned word_bits = 64;

  [[nodiscard]] unsigned first_from(unsigned cpu) const;
  void insert_range(unsigned first, unsigned last);
  void drop_empty_tail();

  std::vector<std::uint64_t> words_;  // the last is never 0, so equal sets have equal words
};

}  // namespace nvmebalance
