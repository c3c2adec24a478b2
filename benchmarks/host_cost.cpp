// The parts of scripts/benchmark-cost that a shell cannot do.

#include <iostream>
#include <vector>

#include "parts.hpp"

int main(int argc, char** argv) try {
  const std::vector<std::string> words{argv + 1, argv + argc};
  if (words.size() == 3 && words[0] == "tree") {
    nvmebalance::write_large_host(words[1], static_cast<unsigned>(std::stoul(words[2])));
  } else if (words.size() == 3 && words[0] == "fabric") {
    nvmebalance::write_fabric_host(words[1], static_cast<unsigned>(std::stoul(words[2])));
  } else if (words.size() == 3 && words[0] == "plan") {
    nvmebalance::time_plan(words[1], words[2]);
  } else if (words.size() == 1 && words[0] == "flows") {
    nvmebalance::time_flows();
  } else if (words.size() == 2 && words[0] == "week") {
    nvmebalance::simulate_week(words[1]);
  } else {
    std::cerr << "usage: host-cost tree DIR DRIVES | fabric DIR CONTROLLERS | plan PROGRAM DIR | flows | week DIR\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "host-cost: " << error.what() << '\n';
  return 1;
}
