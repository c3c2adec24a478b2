#include "discover/net/steering_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"

namespace nvmebalance::reading {
namespace {

constexpr std::string_view steering_heading = "version 1";

// `fields` are the words after the first. A line that this release does not know is passed over.
bool parse_steering_line(std::string_view verb, std::span<const std::string_view> fields, SteeringState& state) {
  if (verb == "table") {
    for (const std::string_view field : fields) {
      const auto queue = parse_number<std::uint16_t>(field);
      if (!queue) return false;
      state.table.slots.push_back(*queue);
    }
  }
  if (verb == "ntuple") state.has_ntuple = !fields.empty() && fields[0] == "on";
  if (verb != "capacity" && verb != "rule") return true;

  const auto first = fields.size() >= 2 ? parse_number<unsigned>(fields[0]) : std::nullopt;
  if (!first) return false;
  if (verb == "rule") {
    state.rules.push_back(
        {*first, parse_number<unsigned>(fields[1]), fmt::to_string(fmt::join(fields.subspan(2), " "))});
    return fields.size() == 2 || fields.size() == 6;
  }
  state.capacity = *first;
  state.driver_picks_location = fields[1] == "driver";
  return true;
}

}  // namespace

bool NtupleRule::is_exact() const { return queue && !flow.empty() && !mentions(flow, "*"); }

bool NtupleRule::may_match(std::string_view flow_name) const {
  return std::ranges::equal(split(flow), split(flow_name),
                            [](std::string_view its, std::string_view field) { return its == "*" || its == field; });
}

Result<SteeringState> SteeringState::parse(std::string_view text) {
  const auto lines = split(text, "\n");
  if (lines.empty() || lines[0] != steering_heading) {
    return failure("", fmt::format("does not start with '{}'", steering_heading));
  }
  SteeringState state;
  for (const std::string_view line : lines) {
    const auto words = split(line);
    if (!parse_steering_line(words.at(0), std::span{words}.subspan(1), state)) {
      return failure("", "cannot understand " + quote(line));
    }
  }
  return state;
}

std::string SteeringState::text() const {
  std::string text =
      fmt::format("{}\ntable {}\nntuple {}\ncapacity {} {}\n", steering_heading, fmt::join(table.slots, " "),
                  has_ntuple ? "on" : "off", capacity, driver_picks_location ? "driver" : "caller");
  for (const NtupleRule& rule : rules) {
    text += fmt::format("rule {} {} {}\n", rule.location, rule.queue ? std::to_string(*rule.queue) : "-", rule.flow);
  }
  return text;
}

const NtupleRule* SteeringState::rule_for(std::string_view flow_name) const {
  const NtupleRule* last = nullptr;
  for (const NtupleRule& rule : rules) {
    if (rule.flow == flow_name && rule.is_exact() && (last == nullptr || rule.location > last->location)) last = &rule;
  }
  return last;
}

std::optional<unsigned> SteeringState::free_location() const {
  std::set<unsigned> taken;
  for (const NtupleRule& rule : rules) taken.insert(rule.location);
  for (unsigned end = capacity; end > 0; --end) {
    if (!taken.contains(end - 1)) return end - 1;
  }
  return std::nullopt;
}

std::string steering_path(std::string_view interface) {
  return runtime_path(fmt::format("captured/steering-{}", interface));
}

}  // namespace nvmebalance::reading
