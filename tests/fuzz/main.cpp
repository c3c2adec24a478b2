// fuzz --target=NAME [libFuzzer's options] CORPUS: adds the target's seeds to the corpus, then fuzzes.
// Given a file instead, it runs that one input.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>

#include "targets.hpp"

namespace nvmebalance {
namespace {

// libFuzzer's entry points take no context.
FuzzTarget& chosen_target() {
  static FuzzTarget target{};
  return target;
}

void plant_seeds(const std::filesystem::path& corpus) {
  unsigned count = 0;
  for (const std::string& seed : chosen_target().seeds()) {
    std::ofstream{corpus / ("seed-" + std::to_string(count++)), std::ios::binary} << seed;
  }
}

void start_fuzzing(std::span<char*> arguments) {
  for (const FuzzTarget& target : {text_target(), policy_target(), archive_target(), plan_target()}) {
    if (arguments.size() > 1 && arguments[1] == "--target=" + std::string{target.name}) chosen_target() = target;
  }
  require(chosen_target().run != nullptr, "the first argument is --target=text, policy, archive or plan");
  if (std::filesystem::is_directory(arguments.back())) plant_seeds(arguments.back());
}

}  // namespace
}  // namespace nvmebalance

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  nvmebalance::start_fuzzing({*argv, static_cast<std::size_t>(*argc)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  nvmebalance::chosen_target().run({reinterpret_cast<const char*>(data), size});
  return 0;
}
