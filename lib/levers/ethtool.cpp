#include "levers/ethtool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"
#include "discover/net/ethtool.hpp"
#include "discover/net/read_steering.hpp"

namespace nvmebalance {
namespace {

using reading::SteeringState;

constexpr std::string_view script_for_nics = R"sh(
has_nic() { [[ -e $root/sys/class/net/$1 ]] || problem "$1 has gone"; }
)sh";

constexpr std::string_view script_for_rules = R"sh(
# ntuple_rule INTERFACE TYPE SOURCE PORT DESTINATION PORT [QUEUE]: replaces or deletes the rule for that one flow.
ntuple_rule() {
  local location
  [[ -z $root ]] || { problem "$1: a rule cannot be set below NVMEBALANCE_ROOT" && return; }
  location=$(ethtool -n "$1" | awk -v flow=" $3 $5 $4 $6" '
    $1 == "Filter:" { location = $2; seen = "" }
    /^\t(Src|Dest) (IP addr|port):/ && $NF ~ /^(0\.0\.0\.0|::|0x0)$/ { seen = seen " " $(NF - 2) }
    /Action: Direct to queue/ && seen == flow { print location; exit }')
  [[ -z $location ]] || ethtool -N "$1" delete "$location" || problem "$1: rule $location stays"
  [[ -z ${7:-} ]] || ethtool -N "$1" flow-type "$2" src-ip "$3" src-port "$4" dst-ip "$5" dst-port "$6" action "$7" ||
    problem "$1 does not take the rule"
}
)sh";

// The NIC of a target: the real one, or the file that stands for it in a tree.
class SteeredNic {
 public:
  explicit SteeredNic(const Target& target) : target_{target}, name_{target.setting.owner} {}

  [[nodiscard]] Result<SteeringState> read() const {
    return reading::ask_steering(target_.root, name_).and_then(SteeringState::parse);
  }

  [[nodiscard]] std::size_t queues() const {
    const auto names = target_.root.names_in("/sys/class/net/" + name_ + "/queues");
    return std::ranges::count_if(names, [](const std::string& name) { return name.starts_with("rx-"); });
  }

  [[nodiscard]] std::string value_in(const SteeringState& state) const {
    if (target_.kind == SettingKind::RssSlot) return state.table.value(queues());
    const reading::NtupleRule* rule = state.rule_for(target_.item);
    return rule != nullptr ? std::to_string(*rule->queue) : "";
  }

  [[nodiscard]] Result<void> set_table(SteeringState& state, const std::string& value) const {
    const auto table = RssTable::parse(value, state.table.slots.size(), queues());
    if (!table) return failure(name_, quote(value) + " does not fit its RSS table");
    state.table = *table;
    if (!target_.root.is_live()) return store(state);
    // Only a reset lets the kernel lay the table out afresh when the number of channels changes.
    return reading::Ethtool{name_}.set_table(value == RssTable::default_value ? RssTable{} : *table);
  }

  [[nodiscard]] Result<void> delete_rule(SteeringState& state, unsigned location) const {
    std::erase_if(state.rules, [&](const reading::NtupleRule& rule) { return rule.location == location; });
    return target_.root.is_live() ? reading::Ethtool{name_}.delete_rule(location) : store(state);
  }

  [[nodiscard]] Result<void> insert_rule(SteeringState& state, unsigned queue, std::optional<unsigned> location) const {
    if (!location) location = state.free_location();
    if (!location) return system_failure(name_, ENOSPC);
    state.rules.push_back({*location, queue, std::string{target_.item}});
    if (!target_.root.is_live()) return store(state);
    return reading::Ethtool{name_}.insert_rule(target_.item, queue,
                                               state.driver_picks_location ? std::nullopt : location);
  }

 private:
  [[nodiscard]] Result<void> store(const SteeringState& state) const {
    const std::string path = reading::steering_path(name_);
    const auto file = target_.system.open_setting(target_.root, path);
    if (!file) return failure(file);
    const std::string text = state.text();
    if (const int error = target_.system.write_setting(file->get(), text)) return system_failure(path, error);
    if (::ftruncate(file->get(), std::ssize(text)) != 0) return system_failure(path, errno);
    return {};
  }

  const Target& target_;
  const std::string& name_;
};

// `otherwise` is for an error that says that the driver will never take this value.
tl::unexpected<WriteError> ethtool_error(const Error& error, Outcome::Status otherwise) {
  using enum Outcome::Status;
  switch (error.code.value()) {
    case ENODEV: return write_error(Stale, error);
    case EBUSY:
    case EAGAIN:
    case EINTR:
    case ENETDOWN: return write_error(Busy, error);
    case EOPNOTSUPP:
    case EINVAL:
    case EEXIST:
    case ENOSPC: return write_error(otherwise, error);
    default: return write_error(Outcome::Status::Failed, error);
  }
}

// Not every driver replaces a rule in place, so the old one goes first.
Attempt<void> replace_rule(const SteeredNic& nic, SteeringState& state, std::string_view flow, const std::string& to) {
  std::optional<unsigned> location;
  if (const reading::NtupleRule* old = state.rule_for(flow)) location = old->location;
  if (const auto deleted = location ? nic.delete_rule(state, *location) : Result<void>{}; !deleted) {
    return ethtool_error(deleted.error(), Outcome::Status::Failed);
  }
  const auto queue = parse_number<unsigned>(to);
  const auto inserted = queue ? nic.insert_rule(state, *queue, location) : Result<void>{};
  if (inserted) return {};
  WriteError error = ethtool_error(inserted.error(), Outcome::Status::Refused).value();
  error.may_have_landed = location.has_value();
  return tl::unexpected(error);
}

std::string rule_step(const Change& change, const std::string& queue) {
  std::string step = fmt::format("ntuple_rule {} {}", shell_word(change.setting.device),
                                 mentions(change.setting.item, ":") ? "tcp6" : "tcp4");
  for (const std::string_view field : split(change.setting.item)) step += ' ' + shell_word(field);
  return queue.empty() ? step : step + ' ' + shell_word(queue);
}

}  // namespace

Attempt<std::optional<std::string>> EthtoolDriver::change(const Target& target, const WriteRequest& request) const {
  using enum Outcome::Status;
  // Writes run side by side, each in its own process, and two must not take the same free location.
  const auto lock = target.root.open_file(runtime_path("lock"), O_RDONLY | O_NOFOLLOW);
  if (!lock) return write_error(Failed, lock.error());
  if (::flock(lock->get(), LOCK_EX) != 0) return write_error(Busy, system_failure("flock", errno).value());

  const SteeredNic nic{target};
  auto state = nic.read();
  if (!state) return ethtool_error(state.error(), Failed);
  if (const auto same = compare(name(target.setting), nic.value_in(*state), request); !same) {
    return tl::unexpected(same.error());
  }
  const std::string& to = request.values.front();
  if (target.kind == SettingKind::RssSlot) {
    // EINVAL is no refusal here: the number of channels may just have changed.
    const auto set = nic.set_table(*state, to);
    if (!set) return ethtool_error(set.error(), set.error().code == std::errc::invalid_argument ? Failed : Refused);
  } else if (const auto replaced = replace_rule(nic, *state, target.item, to); !replaced) {
    return tl::unexpected(replaced.error());
  }
  // A rule that is left for the same flow is somebody else's, and must not look as if ours had stayed.
  if (target.kind == SettingKind::NtupleRule && to.empty()) return to;
  const auto after = nic.read();
  return after ? std::optional{nic.value_in(*after)} : std::nullopt;
}

// Drivers drop their rules and lay out their table afresh at a reset, or with another number of channels.
Driver::Cause EthtoolDriver::cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                             const Disturbances& /*disturbances*/) const {
  const std::string& value = snapshot.settings.at(id).value;
  // A replacement has deleted the old rule, which we may owe to its owner, and can still insert the new one.
  if (value.empty()) return entry.intended ? Cause::Kernel : Cause::Reset;
  return value == RssTable::default_value ? Cause::Kernel : Cause::Somebody;
}

ShellSteps EthtoolDriver::as_shell(const Change& change, const Snapshot& /*snapshot*/) const {
  ShellSteps steps{.functions = {script_for_nics}, .checks = {"has_nic " + shell_word(change.setting.device)}};
  if (change.setting.kind == SettingKind::RssSlot) {
    steps.apply = {"problem 'ethtool cannot set single slots of an RSS table: that takes nvmebalance apply'"};
    steps.undo = {": # the RSS table was not changed"};
    return steps;
  }
  steps.functions.push_back(script_for_rules);
  steps.apply = {rule_step(change, change.to)};
  steps.undo = {rule_step(change, change.from)};
  return steps;
}

}  // namespace nvmebalance
