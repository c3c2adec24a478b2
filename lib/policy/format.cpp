#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include "policy/limits.hpp"
#include "policy/load.hpp"

namespace nvmebalance {
namespace {

void emit_word(YAML::Emitter& out, const char* key, std::string_view word) { out << key << std::string{word}; }

void emit_text(YAML::Emitter& out, const char* key, const std::optional<std::string>& text) {
  if (text) out << key << YAML::DoubleQuoted << *text;
}

void emit_metrics(YAML::Emitter& out, const Policy::Metrics& metrics) {
  out << "metrics" << YAML::Flow << YAML::BeginMap;
  if (const auto& listen = metrics.listen) {
    const bool is_ipv6 = listen->address.find(':') != std::string::npos;
    emit_text(out, "listen",
              fmt::format("{}:{}", is_ipv6 ? '[' + listen->address + ']' : listen->address, listen->port));
  }
  emit_text(out, "textfile", metrics.textfile);
  out << YAML::EndMap;
}

void emit_rule(YAML::Emitter& out, const Rule& rule) {
  out << YAML::BeginMap << "match" << YAML::Flow << YAML::BeginMap;
  emit_text(out, "name", rule.match.name);
  emit_text(out, "transport", rule.match.transport);
  emit_text(out, "address", rule.match.address);
  emit_text(out, "serial", rule.match.serial);
  emit_text(out, "model", rule.match.model);
  emit_text(out, "nqn", rule.match.nqn);
  emit_text(out, "path", rule.match.path);
  out << YAML::EndMap;
  if (rule.cpus) emit_text(out, "cpus", rule.cpus->list());
  if (rule.node) out << "node" << number(*rule.node);
  if (rule.strategy) emit_word(out, "strategy", name_of(*rule.strategy));
  out << YAML::EndMap;
}

}  // namespace

std::string to_yaml(const Policy& policy) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << policy_limits::version;
  emit_word(out, "mode", name_of(policy.mode));
  emit_word(out, "strategy", name_of(policy.strategy));
  emit_word(out, "interval", to_string(policy.interval));
  emit_text(out, "exclude_cpus", policy.exclude_cpus.list());
  emit_word(out, "observer", name_of(policy.observer));
  emit_word(out, "network", name_of(policy.network));
  out << "guard" << policy.guard << "restore_on_exit" << policy.restore_on_exit;
  out << "takeover" << policy.takeover << "irreversible" << policy.irreversible;
  emit_metrics(out, policy.metrics);
  out << "rules" << (policy.rules.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
  for (const Rule& rule : policy.rules) emit_rule(out, rule);
  out << YAML::EndSeq << "applications" << YAML::Flow << YAML::BeginSeq;
  for (const std::string& unit : policy.applications) {
    out << YAML::BeginMap;
    emit_text(out, "unit", unit);
    out << YAML::EndMap;
  }
  out << YAML::EndSeq << YAML::EndMap;
  return std::string{out.c_str()} + '\n';
}

}  // namespace nvmebalance
