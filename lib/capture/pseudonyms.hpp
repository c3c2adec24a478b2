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
  // "192.0.2.10 4420 192.0.2.1 40312", where "*" may stand for any word.
  [[nodiscard]] std::string flow(std::string_view original);
  [[nodiscard]] std::string volume(std::string_view original);
  // The root directory stays as it is.
  [[nodiscard]] std::string mount_point(std::string_view original);
  // A unit keeps its type, such as ".service".
  [[nodiscard]] std::string unit(std::string_view original);
  // Replaces the identifiers that show by their form: UUIDs, MACs in interface names such as enx001b21a0b1c2, and the
  // names of arrays such as md_home.
  std::string within(std::string_view text);

 private:
  using Numbers = std::map<std::string, std::size_t>;
  static std::size_t number_in(Numbers& numbers, std::string original);

  Numbers serials_, nqns_, uuids_, addresses_, macs_, volumes_, mount_points_, units_;
};

}  // namespace nvmebalance
