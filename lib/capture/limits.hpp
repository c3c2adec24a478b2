#pragma once

#include <cstddef>

// What --root accepts. A capture of a 128-CPU server has about 10,000 entries and unpacks to 10 MiB.
namespace nvmebalance::archive_limit {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

constexpr std::size_t tar_size = 128 * mebibyte;     // before and after decompression
constexpr std::size_t content_size = 64 * mebibyte;  // all files, names and link targets together
constexpr std::size_t entries = 100'000;             // with the directories that paths imply
constexpr std::size_t path_length = 1024;
constexpr std::size_t manifest_size = 4 * mebibyte;
constexpr std::size_t manifest_objects = 100'000;

}  // namespace nvmebalance::archive_limit
