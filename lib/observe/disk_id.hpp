#pragma once

#include <array>
#include <bit>
#include <string>
#include <string_view>

#include "observe/disk_id.bpf.h"

namespace nvmebalance {

constexpr std::string_view disk_name_prefix = "nvme";

// The id of the disk with this name, padded with zeros.
[[nodiscard]] inline disk_id disk_id_of(std::string_view name) {
  std::array<char, sizeof(disk_id)> text{};
  if (name.starts_with(disk_name_prefix)) name.copy(text.data(), text.size(), disk_name_prefix.size());
  return std::bit_cast<disk_id>(text);
}

[[nodiscard]] inline std::string disk_name_of(const disk_id& id) {
  const auto text = std::bit_cast<std::array<char, sizeof id>>(id);
  const std::string_view padded{text.data(), text.size()};
  return std::string{disk_name_prefix}.append(padded.substr(0, padded.find('\0')));
}

}  // namespace nvmebalance
