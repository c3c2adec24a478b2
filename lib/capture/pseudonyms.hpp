#pragma once

#include <map>
#include <string>
#include <string_view>

namespace nvmebalance {

// Stand-ins for identifiers: equal ones get the same, and different ones differ.
// They are numbered in order of appearance, so nothing of the original can be worked out from them.
class Pseudonyms {
 public:
  [[nodiscard]] std::string serial(std::string_view original);
  [[nodiscard]] std::string nqn(std::string_view original);
  [[nodiscard]] std::string uuid(std::string_view original);
  // An IP address keeps its family and scope. A loopback address stays as it is.
  [[nodiscard]] std::string host_address(std::string_view original);
  // Replaces the identifiers that show by their form: UUIDs, and MACs in interface names such as enx001b21a0b1c2.
  std::string within(std::string_view text);

 private:
  using Numbers = std::map<std::string, std::size_t>;
  static std::size_t number_in(Numbers& numbers, std::string original);

  Numbers serials_, nqns_, uuids_, addresses_, macs_;
};

}  // namespace nvmebalance
