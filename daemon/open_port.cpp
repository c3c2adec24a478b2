// nvmebalance-port@.service: started for each connection from the daemon, which is our standard input.

#include <cstdio>

#include "service/listener.hpp"

int main() {  // NOLINT(bugprone-exception-escape): only when out of memory
  const auto done = nvmebalance::hand_over_listener(STDIN_FILENO);
  if (!done) std::fprintf(stderr, "%s\n", done.error().message().c_str());
  return done ? 0 : 1;
}
