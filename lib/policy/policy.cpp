#include "policy/policy.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace nvmebalance {
namespace {

bool fits_text(const std::optional<std::string>& glob, const std::string& text) {
  return !glob || ::fnmatch(glob->c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

// People know a target by its IP address, and a drive by what lspci prints, which leaves out domain 0.
bool fits_address(const std::optional<std::string>& glob, const Controller& controller) {
  constexpr std::string_view first_domain = "0000:";
  if (fits_text(glob, controller.address)) return true;
  if (controller.connection) return fits_text(glob, controller.connection->traddr);
  return controller.address.starts_with(first_domain) &&
         fits_text(glob, controller.address.substr(first_domain.size()));
}

// A path is taken by its spelling alone, so the answer is the same for `plan` and for a service in a sandbox.
bool fits_path(const std::string& path, const Controller& controller, const Volumes& volumes) {
  const auto own = volumes.on_controller(controller.name);
  const bool is_device = path.starts_with("/dev/");
  if (!is_device && path.find_first_of("*?[") == std::string::npos) {
    const auto holder = volumes.holding(path);
    return holder && std::ranges::binary_search(own, *holder);
  }
  const auto is_named = [&](const std::string& name) {
    return ::fnmatch(path.c_str(), name.c_str(), FNM_PATHNAME) == 0;
  };
  if (!is_device) {
    return std::ranges::any_of(own,
                               [&](auto index) { return std::ranges::any_of(volumes.all[index].mounts, is_named); });
  }
  if (!controller.name.empty() && is_named("/dev/" + controller.name)) return true;
  return std::ranges::any_of(own, [&](auto index) {
    const auto files = volumes.all[index].device_files();
    return without_partition(path) == files.front() || std::ranges::any_of(files, is_named);
  });
}

}  // namespace

bool Rule::Match::fits(const Controller& controller, const Volumes& volumes) const {
  return fits_text(name, controller.name) && fits_text(transport, controller.transport) &&
         fits_address(address, controller) && fits_text(serial, controller.serial) &&
         fits_text(model, controller.model) && fits_text(nqn, controller.nqn) &&
         (!path || fits_path(*path, controller, volumes));
}

const Rule* Policy::rule_for(const Controller& controller, const Volumes& volumes) const {
  const auto found =
      std::ranges::find_if(rules, [&](const Rule& rule) { return rule.match.fits(controller, volumes); });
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
