#pragma once

#include <ostream>

#include "base/cpu_set.hpp"

namespace nvmebalance {

inline CpuSet cpus(std::string_view list) { return CpuSet::parse_list(list).value(); }

// So that GoogleTest prints them readably.
inline void PrintTo(const CpuSet& set, std::ostream* out) { *out << '{' << set.list() << '}'; }
inline void PrintTo(const Error& error, std::ostream* out) { *out << error.message(); }

}  // namespace nvmebalance
