#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/harms.hpp"
#include "report/report.hpp"

// What the JSON documents share.
namespace nvmebalance::report {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

template <typename T>
[[nodiscard]] Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

[[nodiscard]] inline Json or_null(std::string_view text) { return trim(text).empty() ? Json() : Json(trim(text)); }

[[nodiscard]] inline Json share_json(std::optional<double> share) {
  return share ? Json(std::round(*share * 1e4) / 1e4) : Json();
}

[[nodiscard]] Json shares_json(const std::map<NodeId, double>& shares);
// The units that submit to a controller; null unless BPF watched it.
[[nodiscard]] Json units_json(const Report& report, const std::string& controller);
[[nodiscard]] Json applications_json(const Plan& plan);
[[nodiscard]] Json change_json(const Change& change);
// `with_queues` may be false where size matters.
[[nodiscard]] Json report_json(const Report& report, bool with_queues, Names names);
[[nodiscard]] std::string printed(const Json& document);

}  // namespace nvmebalance::report
