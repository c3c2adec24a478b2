#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "report/report.hpp"

namespace nvmebalance::report {

// Joins the pieces that are not empty.
[[nodiscard]] std::string phrase(std::initializer_list<std::string_view> pieces, std::string_view separator = " ");

// "1 queue", "2 queues"
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

// "nvme0-3,7" for nvme0, nvme1, nvme2, nvme3 and nvme7. Folded, a long list ends in "and 12 more".
[[nodiscard]] std::string name_list(std::span<const std::string> names, Rows rows);

// Folded, a long kernel-style list keeps its ends: "0,2,4,...,94".
[[nodiscard]] std::string shortened(std::string_view list, Rows rows);

// "CPU 3", "CPUs 0-3"
[[nodiscard]] std::string cpu_list(const CpuSet& cpus, Rows rows);

// "40%", or "20-60%" if the shares differ, or "unknown" if none is known.
[[nodiscard]] std::string percent(std::span<const std::optional<double>> shares);
[[nodiscard]] std::string percent(double share);

}  // namespace nvmebalance::report
