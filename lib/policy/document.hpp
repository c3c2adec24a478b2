#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance::yaml {

// Scalars stay text: only the key can say whether "010" or "off" is a number, a flag or a name.
struct Value {
  enum class Kind { Nothing, Text, List, Map };

  Kind kind = Kind::Nothing;
  std::size_t line = 1;
  std::string key;  // in a map
  std::size_t key_line = 1;
  std::string text;
  std::vector<Value> children;
};

// One YAML document, within policy_limits, with its aliases expanded and no key given twice. Throws Fault.
[[nodiscard]] Value parse_document(std::string_view bytes);

}  // namespace nvmebalance::yaml
