#include "policy/policy.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace nvmebalance {
namespace {

bool fits(const std::optional<std::string>& glob, const std::string& text) {
  return !glob || ::fnmatch(glob->c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

// People know a target by its IP address, and a drive by what lspci prints, which leaves out domain 0.
bool fits_address(const std::optional<std::string>& glob, const Controller& controller) {
  constexpr std::string_view first_domain = "0000:";
  if (fits(glob, controller.address)) return true;
  if (controller.connection) return fits(glob, controller.connection->traddr);
  return controller.address.starts_with(first_domain) && fits(glob, controller.address.substr(first_domain.size()));
}

}  // namespace

const Rule* Policy::rule_for(const Controller& controller) const {
  const auto found = std::ranges::find_if(rules, [&](const Rule& rule) {
    const Rule::Match& match = rule.match;
    return fits(match.name, controller.name) && fits(match.transport, controller.transport) &&
           fits_address(match.address, controller) && fits(match.serial, controller.serial) &&
           fits(match.model, controller.model) && fits(match.nqn, controller.nqn);
  });
  return found == rules.end() ? nullptr : &*found;
}

std::string_view name_of(Mode mode) { return mode == Mode::Enforce ? "enforce" : "observe"; }

std::string_view name_of(Strategy strategy) {
  switch (strategy) {
    case Strategy::Submitters: return "submitters";
    case Strategy::Device: return "device";
    case Strategy::Spread: return "spread";
    case Strategy::Ignore: return "ignore";
  }
  return {};
}

std::string_view name_of(NetworkUse use) {
  switch (use) {
    case NetworkUse::Auto: return "auto";
    case NetworkUse::Always: return "always";
    case NetworkUse::Off: return "off";
  }
  return {};
}

std::string_view name_of(ObserverChoice choice) {
  switch (choice) {
    case ObserverChoice::Auto: return "auto";
    case ObserverChoice::Bpf: return "bpf";
    case ObserverChoice::Counters: return "counters";
    case ObserverChoice::Off: return "off";
  }
  return {};
}

}  // namespace nvmebalance
