// The input is tried as a capture's manifest, and as what --root names.

#include <archive.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <numeric>

#include "capture/archive.hpp"
#include "capture/manifest.hpp"
#include "capture/source.hpp"
#include "examples/hosts.hpp"
#include "support/temporary_directory.hpp"
#include "targets.hpp"

namespace nvmebalance {
namespace {

constexpr std::size_t tar_block = 512;

// Otherwise hardly any change to a header would reach our code.
std::string with_tar_checksums(std::string tar) {
  constexpr std::size_t checksum_at = 148, magic_at = 257;
  for (std::size_t start = 0; start + tar_block <= tar.size(); start += tar_block) {
    if (tar.compare(start + magic_at, 5, "ustar") != 0) continue;
    tar.replace(start + checksum_at, 8, 8, ' ');
    const auto* header = reinterpret_cast<const unsigned char*>(&tar[start]);
    tar.replace(start + checksum_at, 6, fmt::format("{:06o}", std::accumulate(header, header + tar_block, 0U)));
  }
  return tar;
}

void visit_tree(const Root& root, const std::string& path, unsigned depth) {
  static_cast<void>(root.read(path));
  if (const auto real = root.resolve(path)) require(root.resolve(*real) == real, "a resolved path has no links");
  if (depth == 0) return;
  for (const auto& name : root.list(path).value_or(std::vector<std::string>{})) {
    visit_tree(root, fmt::format("{}/{}", path, name), depth - 1);
  }
}

void fuzz_archive(std::string_view input) {
  MemoryRoot tree;
  tree.add_file(manifest_path, std::string{input});
  if (const auto activity = read_manifest(tree)) {
    add_manifest(tree, *activity);
    require(read_manifest(tree).has_value(), "a manifest reads back");
  }

  const std::string tar = with_tar_checksums(std::string{input});
  const FileDescriptor file{::memfd_create("archive", MFD_CLOEXEC)};
  require(::write(file.get(), tar.data(), tar.size()) == std::ssize(tar), "the input fits in memory");
  if (const auto source = open_source(fmt::format("/proc/self/fd/{}", file.get()))) visit_tree(*source->root, "/", 3);
}

std::string gunzip(const std::string& packed) {
  const Handle<archive, archive_read_free> reader{archive_read_new()};
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_read_open_memory(reader.get(), packed.data(), packed.size());
  archive_entry* whole = nullptr;
  require(archive_read_next_header(reader.get(), &whole) == ARCHIVE_OK, "the seed unpacks");
  std::string tar(16 * tar_block, '\0');
  tar.resize(archive_read_data(reader.get(), tar.data(), tar.size()));
  return tar;
}

std::vector<std::string> archive_seeds() {
  MemoryRoot tree;
  add_manifest(tree, arm_server().activity);
  const std::string manifest = tree.read(manifest_path).value();
  tree.add_file("/sys/a/file", "1\n");
  tree.add_link("/sys/link", "../sys/a");

  const TemporaryDirectory directory;
  require(write_archive(tree, directory / "seed").has_value(), "the seed is written");
  return {manifest, directory.read("seed"), gunzip(directory.read("seed"))};
}

}  // namespace

FuzzTarget archive_target() { return {"archive", fuzz_archive, archive_seeds}; }

}  // namespace nvmebalance
