#include "model/activity.hpp"

namespace nvmebalance {

std::string_view name_of(ActivitySource source) {
  switch (source) {
    case ActivitySource::None: break;
    case ActivitySource::Bpf: return "bpf";
    case ActivitySource::Perf: return "perf";
    case ActivitySource::Interrupts: return "interrupts";
    case ActivitySource::Supposed: return "supposed";
  }
  return "none";
}

void Activity::add_limitation(std::string_view text) {
  if (!limitation.empty()) limitation += "; ";
  limitation += text;
}

}  // namespace nvmebalance
