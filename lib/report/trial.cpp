#include "report/trial.hpp"

#include <fmt/format.h>

#include "report/json_parts.hpp"
#include "report/page.hpp"
#include "report/phrases.hpp"

namespace nvmebalance {
namespace report {
namespace {

std::string_view trial_headline(Judgement judgement) {
  switch (judgement) {
    case Judgement::NoDifference: return "No measurable difference between our placement and the original.";
    case Judgement::Better: return "Better: our placement beat the original, and made no figure worse.";
    case Judgement::Worse: return "Worse: our placement made at least one figure worse.";
  }
  return {};
}

struct Unit {
  std::string_view label;
  double per_base_unit;
};

Unit unit_of(Figure figure) {
  switch (figure) {
    case Figure::Iops: return {"IOPS", 1};
    case Figure::Bytes: return {"MB/s", 1e-6};
    case Figure::MeanLatency: return {"mean latency, us", 1e6};
    case Figure::TailLatency: return {"99th percentile, us", 1e6};
  }
  return {};
}

std::string finding_line(const Finding& finding) {
  const auto [label, factor] = unit_of(finding.figure);
  const std::string line =
      fmt::format("{:8}{:20}{:>11.1f}{:>11.1f}{:>+8.1f}%{:>19}  {}", name_of(finding.direction), label,
                  finding.original * factor, finding.ours * factor, 100 * finding.change.mean,
                  fmt::format("{:+.1f}% to {:+.1f}%", 100 * finding.change.low, 100 * finding.change.high),
                  finding.judgement == Judgement::NoDifference ? "" : name_of(finding.judgement));
  return fmt::format("{}\n", trim(line));
}

Json finding_json(const Finding& finding) {
  return {{"original", finding.original},
          {"ours", finding.ours},
          {"change", share_json(finding.change.mean)},
          {"low", share_json(finding.change.low)},
          {"high", share_json(finding.change.high)},
          {"verdict", name_of(finding.judgement)}};
}

}  // namespace
}  // namespace report

std::string to_table(const TrialReport& trial) {
  if (trial.changes.empty())
    return "Nothing to try: no setting would change under this load. See `nvmebalance plan`.\n";
  report::Page page;
  page.paragraph(report::trial_headline(trial.comparison.judgement));
  page.row("measured",
           fmt::format("{}, in {} pairs of blocks of {}", report::name_list(trial.controllers, Rows::Folded),
                       pairs_in_a_trial, to_string(trial.block_length)));
  constexpr std::size_t most_changes = 4;
  for (const Change& change : std::span{trial.changes}.first(std::min(trial.changes.size(), most_changes))) {
    page.row("tried", describe(change));
  }
  if (trial.changes.size() > most_changes)
    page.row("tried", fmt::format("and {} more", trial.changes.size() - most_changes));
  if (!trial.limitation.empty()) page.row("no tail", trial.limitation);
  page.gap();

  std::string text = page.text() + fmt::format("{:>39}{:>11}{:>9}{:>19}\n", "original", "ours", "change", "interval");
  for (const Finding& finding : trial.comparison.findings) text += report::finding_line(finding);
  return text + fmt::format("\nAll intervals hold together with {} confidence. The host is as it was.\n",
                            report::percent(trial_confidence));
}

std::string to_json(const TrialReport& trial) {
  using report::Json;
  Json document{{"schema", report::schema_version},
                {"verdict", trial.changes.empty() ? "nothing-to-try" : name_of(trial.comparison.judgement)},
                {"controllers", trial.controllers},
                {"changes", Json::array()},
                {"pairs", trial.changes.empty() ? 0 : pairs_in_a_trial},
                {"block_seconds", std::chrono::duration<double>{trial.block_length}.count()},
                {"confidence", trial_confidence},
                {"limitation", report::or_null(trial.limitation)}};
  for (const Change& change : trial.changes) document["changes"].push_back(report::change_json(change));
  for (const Direction direction : {Direction::Reads, Direction::Writes}) {
    for (const Figure figure : all_figures)
      document[std::string{name_of(direction)}][std::string{name_of(figure)}] = Json();
  }
  for (const Finding& finding : trial.comparison.findings) {
    document[std::string{name_of(finding.direction)}][std::string{name_of(finding.figure)}] =
        report::finding_json(finding);
  }
  return report::printed(document);
}

}  // namespace nvmebalance
