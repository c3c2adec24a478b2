#pragma once

#include <initializer_list>
#include <span>

#include "policy/document.hpp"
#include "policy/policy.hpp"

// Each reads the value of one key, or throws a Fault that names the key and says what to write.
namespace nvmebalance::yaml {

[[noreturn]] void refuse(const Value& value, std::string_view cause);
void expect(const Value& value, Value::Kind kind, std::string_view wanted);

[[nodiscard]] bool as_flag(const Value& value);
[[nodiscard]] unsigned as_number(const Value& value);
[[nodiscard]] NodeId as_node(const Value& value);
[[nodiscard]] CpuSet as_cpus(const Value& value);
[[nodiscard]] Duration as_interval(const Value& value);
[[nodiscard]] Policy::Metrics::Endpoint as_endpoint(const Value& value);
[[nodiscard]] std::string as_path(const Value& value);
[[nodiscard]] std::string as_volume_path(const Value& value);
[[nodiscard]] std::string as_glob(const Value& value);
[[nodiscard]] std::string as_unit_glob(const Value& value);
[[nodiscard]] std::string as_transport_glob(const Value& value);
[[nodiscard]] std::size_t as_index(const Value& value, std::span<const std::string_view> words);

template <typename Choice>
[[nodiscard]] Choice as_one_of(const Value& value, std::initializer_list<Choice> choices) {
  std::vector<std::string_view> words;
  for (const Choice choice : choices) words.push_back(name_of(choice));
  return std::data(choices)[as_index(value, words)];
}

}  // namespace nvmebalance::yaml
