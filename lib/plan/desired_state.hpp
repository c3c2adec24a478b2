#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "history/bans.hpp"
#include "plan/context.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {

// The values that the planner's stages want, from which the changes follow. Whatever we hold and no stage claims
// goes back to its original.
class DesiredState {
 public:
  using Views = std::vector<const ControllerView*>;

  explicit DesiredState(const PlanContext& context);

  [[nodiscard]] const JournalEntry* held(const SettingId& id) const;
  [[nodiscard]] bool is_refused(const SettingId& id) const;
  [[nodiscard]] bool is_yielded(const SettingId& id) const;
  // The host has the lever, the kernel has not refused it, and it is nobody else's.
  [[nodiscard]] bool may_change(const std::optional<SettingId>& id) const;
  // What the snapshot shows, with what our writes have taught.
  [[nodiscard]] std::optional<bool> is_managed(const Vector& vector) const;
  [[nodiscard]] const Bans& bans() const { return bans_; }
  [[nodiscard]] const std::map<SettingId, Veto>& vetoes() const { return vetoes_; }

  // Does nothing unless the setting may change. Only a correction overrides the guard.
  void want(const std::optional<SettingId>& id, std::string value, Reason reason, const Views& served);
  // If we hold it, it stays as it is.
  void keep(const std::optional<SettingId>& id);

  [[nodiscard]] bool is_claimed(const SettingId& id) const;
  // Empty if the host lacks the setting.
  [[nodiscard]] const std::string& present(const std::optional<SettingId>& id) const;
  [[nodiscard]] const std::string& planned(const std::optional<SettingId>& id) const;
  // Why its value will differ, if it will.
  [[nodiscard]] std::optional<Reason> reason_to_change(const std::optional<SettingId>& id) const;

  // For a flow that the plan sends another way: the CPUs on which it will arrive. Null for any other.
  void expect_arrival(const QueueLoad& load, CpuSet cpus) { arrivals_[&load] = std::move(cpus); }
  [[nodiscard]] const CpuSet* expected_arrival(const QueueLoad& load) const;

  // In the order of writing.
  [[nodiscard]] std::vector<Change> changes() const;
  [[nodiscard]] std::set<const ControllerView*> views_served() const;

 private:
  struct Wanted {
    std::string value;
    Reason reason;
    Views served;
  };

  // All that is known of one setting. The stages ask about each many times, so this takes one look-up.
  struct Slot {
    const Setting* setting = nullptr;
    const JournalEntry* held = nullptr;
    std::optional<Wanted> wanted;
    bool is_kept = false;
  };
  struct Hash {
    std::size_t operator()(const SettingId& id) const;
  };

  [[nodiscard]] const Slot& slot(const std::optional<SettingId>& id) const { return id ? slot(*id) : no_slot_; }
  [[nodiscard]] const Slot& slot(const SettingId& id) const;
  [[nodiscard]] const std::string& planned(const SettingId& id, const Slot& slot) const;
  [[nodiscard]] Views served_by(const SettingId& id) const;
  [[nodiscard]] std::set<SettingId> changing() const;

  const PlanContext& context_;
  Bans bans_;
  std::map<SettingId, Veto> vetoes_;
  std::unordered_map<SettingId, Slot, Hash> slots_;
  std::map<const QueueLoad*, CpuSet> arrivals_;
  Slot no_slot_;
  std::string absent_;
};

}  // namespace nvmebalance
