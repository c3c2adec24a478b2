#include "plan/random_scene.hpp"

// Properties of plans for hosts that have NVMe-TCP, NICs and irqbalance beside their drives.
namespace nvmebalance {
namespace {

bool is_vector(SettingKind kind) { return kind_of(kind).lever == Lever::Irq; }

struct Step {
  const Snapshot& original;
  const Scene& before;
  const Plan& plan;
  const Scene& after;
};

// Plans and applies three times on each machine, with another load each time.
void for_random_hosts(const auto& check) {
  std::set<SettingKind> kinds;
  for (unsigned seed = 1; seed < 150 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    if (seed % 50 == 0) continue;  // 1,024 CPUs, which take too long
    RandomScene maker{seed};
    Scene scene = maker.make(2);
    maker.add_fabric(scene);
    maker.add_irqbalance(scene);
    if (seed % 3 == 0) maker.add_rules(scene);
    const Snapshot original = scene.snapshot;
    for (int round = 0; round < 3; ++round) {
      maker.shuffle_load(scene);
      const Scene before = scene;
      const Plan plan = scene.apply();
      for (const Change& change : plan.changes) kinds.insert(change.setting.kind);
      check(Step{original, before, plan, scene});
    }
  }
  // A property says nothing about a lever that no plan used.
  using enum SettingKind;
  EXPECT_THAT(kinds, testing::IsSupersetOf({IrqbalanceBan, IrqAffinity, RqAffinity, WorkqueueScope, WorkqueueStrict,
                                            WorkqueueCpus, IoCpu, CpuAffinityList, NicIrqAffinity, RfsTable, RfsFlows,
                                            Rps, Xps}));
}

std::set<IrqId> bans_of(const Snapshot& snapshot) {
  const auto& id = snapshot.irqbalance.bans;
  return id ? parse_irq_list(snapshot.settings.at(*id).value).value() : std::set<IrqId>{};
}

bool places_work(SettingKind kind) {
  using enum SettingKind;
  return is_vector(kind) || kind == WorkqueueCpus || kind == IoCpu || kind == CpuAffinityList || kind == Rps;
}

TEST(AnyFabricPlan, PutsNoWorkOnACpuThatIsNotAllowed) {
  for_random_hosts([](const Step& step) {
    const Processors& processors = step.original.processors;
    for (const Change& change : step.plan.changes) {
      if (change.reason == Reason::HandBack || !places_work(change.setting.kind)) continue;
      CpuSet allowed = processors.online - processors.isolated - step.before.policy.exclude_cpus;
      if (is_vector(change.setting.kind)) allowed = allowed - processors.reserved;
      EXPECT_THAT(change.to, Within(allowed.list())) << testing::PrintToString(change);
    }
  });
}

// A write can show that a vector is not managed, and only then is it worth a ban.
TEST(AnyFabricPlan, LeavesNothingToChangeButBansOnVectorsThatProvedWritable) {
  for_random_hosts([](const Step& step) {
    Scene scene = step.after;
    const Plan next = scene.apply();
    for (const Change& change : next.changes) {
      EXPECT_EQ(change.reason, Reason::KeepFromIrqbalance) << testing::PrintToString(change);
    }
    if (!next.changes.empty()) {
      EXPECT_THAT(scene.plan().changes, IsEmpty());
    }
  });
}

TEST(AnyFabricPlan, ReachesTheLocalityThatItPromises) {
  for_random_hosts([](const Step& step) {
    // When a vector gets a wide mask back, the kernel chooses its CPU, and no plan can foresee which.
    const auto frees_a_vector = [](const Change& change) {
      return is_vector(change.setting.kind) && change.reason == Reason::HandBack;
    };
    if (!step.plan.withheld.empty() || std::ranges::any_of(step.plan.changes, frees_a_vector)) return;
    const Plan next = step.after.plan();
    for (std::size_t index = 0; index < next.controllers.size(); ++index) {
      if (!step.original.controllers[index].connection) continue;
      for (const auto& [part, promised] : step.plan.controllers[index].planned.parts) {
        EXPECT_NEAR(next.controllers[index].now.parts.at(part).value_or(-1), promised.value_or(-1), 1e-9)
            << "nvme" << index << ' ' << name_of(part);
      }
    }
  });
}

TEST(AnyFabricPlan, IsWhollyHandedBackButForIoCpu) {
  for_random_hosts([](const Step& step) {
    Scene scene = step.after;
    scene.policy = {.strategy = Strategy::Ignore};
    scene.apply();
    for (const auto& [id, setting] : step.original.settings) {
      if (id.kind == SettingKind::IoCpu) continue;
      EXPECT_EQ(scene.snapshot.settings.at(id).value, setting.value) << name_of(id.kind) << ' ' << id.device;
    }
  });
}

bool has_receive_steering(const Snapshot& snapshot, const Nic& nic) {
  return std::ranges::any_of(nic.receive_queues, [&](const ReceiveQueue& queue) {
    return !snapshot.settings.at(*queue.rps).value.empty() || snapshot.settings.at(*queue.rfs_flows).value != "0";
  });
}

// Whether the policy and other people's tuning leave this setting to us.
bool is_ours_to_change(const SettingId& id, const Snapshot& original, const Policy& policy) {
  const Setting& setting = original.settings.at(id);
  if (id.kind == SettingKind::IoCpu) return policy.irreversible;
  if (id.kind == SettingKind::RfsTable)
    return policy.network != NetworkUse::Off && setting.value == "0" && setting.dependents.empty();
  if (id.kind == SettingKind::Xps && !setting.value.empty()) return false;
  if (const auto nic = original.nics.find(id.device); nic != original.nics.end()) {
    if (policy.network == NetworkUse::Off || (has_receive_steering(original, nic->second) && !policy.takeover))
      return false;
  }
  bool is_managed = false;
  for_each_vector(original,
                  [&](const Vector& vector) { is_managed |= vector.affinity == id && vector.managed == true; });
  if (is_managed) return false;
  return !setting.irq || policy.takeover ||
         (!original.irqbalance.unresponsive && !bans_of(original).contains(*setting.irq));
}

TEST(AnyFabricPlan, TouchesNothingThatBelongsToTheKernelOrTheOperator) {
  for_random_hosts([](const Step& step) {
    for (const Change& change : step.plan.changes) {
      EXPECT_TRUE(is_ours_to_change(change.setting, step.original, step.before.policy))
          << testing::PrintToString(change);
    }
  });
}

TEST(AnyFabricPlan, KeepsTheOperatorsBansAndBansEachVectorThatWeMoved) {
  for_random_hosts([](const Step& step) {
    if (!step.original.irqbalance.bans) return;
    Scene scene = step.after;
    const Plan plan = scene.apply();
    const std::set<IrqId> bans = bans_of(scene.snapshot);
    EXPECT_TRUE(std::ranges::includes(bans, bans_of(step.original)));
    if (!advice_on(plan, "irqbalance-list-full").id.empty()) return;
    for (const auto& [id, entry] : scene.history.journal.held) {
      if (!is_vector(id.kind) || entry.written == entry.original) continue;
      EXPECT_TRUE(bans.contains(*scene.snapshot.settings.at(id).irq)) << id.device << ' ' << id.item;
    }
  });
}

}  // namespace
}  // namespace nvmebalance
