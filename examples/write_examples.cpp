// Run by the build: writes the bundled examples into a directory.

#include <iostream>

#include "capture/archive.hpp"
#include "capture/manifest.hpp"
#include "examples/hosts.hpp"

namespace nvmebalance {
namespace {

bool write_example(ExampleHost example, const std::string& path) {
  add_manifest(example.host.root(), example.activity);
  const auto written = write_archive(example.host.root(), path);
  if (!written) std::cerr << written.error().message() << '\n';
  return written.has_value();
}

bool write_examples(const std::string& directory) {
  return write_example(cloud_host(), directory + "/cloud-host.tar.gz") &&
         write_example(arm_server(), directory + "/arm-server.tar.gz") &&
         write_example(two_drives(), directory + "/two-drives.tar.gz");
}

}  // namespace
}  // namespace nvmebalance

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: write_examples DIRECTORY\n";
    return 2;
  }
  return nvmebalance::write_examples(argv[1]) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
