#include "history/reconcile.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "history/bans.hpp"
#include "model/irq_list.hpp"
#include "support/values.hpp"

namespace nvmebalance {
namespace {

const std::string drive = "0000:81:00.0";
const SettingId vector_id{SettingKind::IrqAffinity, drive, "q2"};
const SettingId thread_id{SettingKind::ThreadAffinity, drive, "q2"};
const SettingId rq_id{SettingKind::RqAffinity, drive, "n1"};
const SettingId rps_id{SettingKind::Rps, "eth0", "rx-1"};
const SettingId xps_id{SettingKind::Xps, "eth0", "tx-1"};
const SettingId nic_vector_id{SettingKind::NicIrqAffinity, "eth0", "eth0-1"};
const SettingId workqueue_id{SettingKind::WorkqueueCpus, "nvme_tcp_wq", ""};
const SettingId bans_id{SettingKind::IrqbalanceBan, "irqbalance", ""};

// A machine on which we hold one setting of each sort, all as we left them.
struct Scene {
  Snapshot snapshot;
  JournalState journal;
  Disturbances disturbances;

  Scene() {
    snapshot.processors.online = cpus("0-7");
    const Vector vector{.irq = IrqId{42}, .affinity = vector_id, .effective = cpus("5"), .thread = thread_id};
    snapshot.controllers = {{.name = "nvme0",
                             .key = drive,
                             .state = "live",
                             .queues = {{.id = QueueId{2}, .vector = vector}},
                             .disks = {{.name = "nvme0n1"}}}};
    snapshot.nics["eth0"].receive_queues.resize(2);
    hold(vector_id, "0-7", "5");
    hold(thread_id, "2", "6");
    hold(rq_id, "0", "2");
    hold(rps_id, "", "4-7");
    hold(xps_id, "1", "4-7");
    hold(workqueue_id, "0-7", "4-7");
    snapshot.settings[vector_id].irq = IrqId{42};
  }

  void hold(const SettingId& id, const std::string& original, const std::string& written) {
    snapshot.settings[id] = {.value = written, .incarnation = 7};
    journal.held[id] = {.original = original, .written = written, .incarnation = 7};
  }
  void set(const SettingId& id, const std::string& value) { snapshot.settings.at(id).value = value; }
  void irqbalance(int pid, const std::string& list) {
    snapshot.irqbalance = {.running = true, .bans = bans_id, .pid = pid};
    snapshot.settings[bans_id] = {.value = list, .incarnation = static_cast<std::uint64_t>(pid)};
  }
  void ban(const std::string& theirs, const std::string& all) {
    irqbalance(100, all);
    journal.held[bans_id] = {.original = theirs, .written = all, .incarnation = 100};
  }
  void hide(const SettingId& id) {
    snapshot.settings.erase(id);
    snapshot.unread[id] = "";
  }
  void silence_irqbalance() {
    snapshot.irqbalance.bans.reset();
    snapshot.irqbalance.unresponsive = true;
    snapshot.settings.erase(bans_id);
  }
  void stop_irqbalance() {
    snapshot.irqbalance = {};
    snapshot.settings.erase(bans_id);
  }
  void take_nic_down() {
    hold(nic_vector_id, "0-7", "5");
    snapshot.settings.erase(nic_vector_id);
    look();
  }
  Controller& controller() { return snapshot.controllers.front(); }
  void look() { journal = reconcile(journal, snapshot, disturbances).journal; }
};

// "original>written", with "?intended" while that is open; or "yielded" or "dropped".
std::string fate_of(const SettingId& id, const JournalState& journal) {
  const auto held = journal.held.find(id);
  if (held == journal.held.end()) return journal.yielded.contains(id) ? "yielded" : "dropped";
  const JournalEntry& entry = held->second;
  return entry.original + ">" + entry.written + (entry.intended ? "?" + *entry.intended : "");
}

struct Case {
  const char* name;
  SettingId id;
  std::function<void(Scene&)> happen;
  const char* fate;
};

void check_fates(const std::vector<Case>& cases) {
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Scene scene;
    c.happen(scene);
    const Reconciliation first = reconcile(scene.journal, scene.snapshot, scene.disturbances);
    EXPECT_EQ(fate_of(c.id, first.journal), c.fate);
    EXPECT_EQ(first.newly_yielded,
              c.fate == std::string_view{"yielded"} ? std::vector{c.id} : std::vector<SettingId>{});
    const Reconciliation second = reconcile(first.journal, scene.snapshot);
    EXPECT_EQ(second.journal, first.journal);
    EXPECT_TRUE(second.newly_yielded.empty());
  }
}

// clang-format off
TEST(Reconciliation, YieldsOnceToSomebodyElsesValue) {
  check_fates({
      {"untouched", vector_id, [](Scene&) {}, "0-7>5"},
      {"moved", vector_id, [](Scene& s) { s.set(vector_id, "1"); }, "yielded"},
      {"put back", vector_id, [](Scene& s) { s.set(vector_id, "0-7"); }, "yielded"},
      {"switched off", rps_id, [](Scene& s) { s.set(rps_id, ""); }, "yielded"},
      {"thread pinned", thread_id, [](Scene& s) { s.set(thread_id, "3"); }, "yielded"},
      {"thread followed its IRQ", thread_id, [](Scene& s) { s.set(thread_id, "5"); }, "2>5"},
  });
}

TEST(Reconciliation, DropsWhatWasMadeAnewOrHasGone) {
  check_fates({
      {"new inode", vector_id, [](Scene& s) { s.snapshot.settings[vector_id].incarnation = 8; }, "dropped"},
      {"unknown inode", vector_id, [](Scene& s) { s.snapshot.settings[vector_id].incarnation = 0; }, "0-7>5"},
      {"reset", vector_id, [](Scene& s) { s.disturbances.reset = {drive}; s.set(vector_id, "0-7"); }, "dropped"},
      {"late word of a reset", vector_id, [](Scene& s) { s.disturbances.reset = {drive}; }, "0-7>5"},
      {"another's reset", vector_id, [](Scene& s) { s.disturbances.reset = {"x"}; s.set(vector_id, "1"); }, "yielded"},
      {"a reset keeps this", rq_id, [](Scene& s) { s.disturbances.reset = {drive}; s.set(rq_id, "1"); }, "yielded"},
      {"removed", rq_id, [](Scene& s) { s.snapshot.settings.erase(rq_id); s.snapshot.controllers = {}; }, "dropped"},
      {"unbound", rq_id, [](Scene& s) { s.snapshot.settings.erase(rq_id); s.controller().name = ""; }, "dropped"},
      {"no namespace", rq_id, [](Scene& s) { s.snapshot.settings.erase(rq_id); s.controller().disks = {}; }, "dropped"},
      {"fewer queues", vector_id,
       [](Scene& s) { s.snapshot.settings.erase(vector_id); s.controller().queues = {}; }, "dropped"},
      {"no thread any more", thread_id, [](Scene& s) { s.snapshot.settings.erase(thread_id); }, "dropped"},
      {"no NIC", rps_id, [](Scene& s) { s.snapshot.settings.erase(rps_id); s.snapshot.nics = {}; }, "dropped"},
      {"fewer channels", rps_id,
       [](Scene& s) { s.snapshot.settings.erase(rps_id); s.snapshot.nics["eth0"].receive_queues = {{}}; }, "dropped"},
      {"fewer transmit queues", xps_id, [](Scene& s) { s.snapshot.settings.erase(xps_id); }, "dropped"},
      {"NIC vector freed", nic_vector_id, [](Scene& s) {
         s.journal.held[nic_vector_id] = {"0-7", "5"};
         s.snapshot.nics["eth0"].vectors = {{{.affinity = SettingId{nic_vector_id.kind, "eth0", "eth0-0"}}, 0, 0}};
       }, "dropped"},
      {"module unloaded", workqueue_id, [](Scene& s) { s.snapshot.settings.erase(workqueue_id); }, "dropped"},
  });
}

TEST(Reconciliation, KeepsWhatIsOnlyOutOfReach) {
  check_fates({
      {"resetting", vector_id, [](Scene& s) {
         s.snapshot.settings.erase(vector_id);
         s.controller() = {.name = "nvme0", .key = drive, .state = "resetting"};
       }, "0-7>5"},
      {"blocked disk", rq_id, [](Scene& s) { s.hide(rq_id); }, "0>2"},
      {"blocked NIC", rps_id, [](Scene& s) { s.hide(rps_id); }, ">4-7"},
      {"blocked NIC's XPS", xps_id,
       [](Scene& s) { s.hide(xps_id); s.journal.held[xps_id].intended = "2"; }, "1>4-7?2"},
      {"unreadable NIC vector", nic_vector_id,
       [](Scene& s) { s.journal.held[nic_vector_id] = {"0-7", "5"}; s.snapshot.nics["eth0"].vectors.resize(1); }, "0-7>5"},
      {"NIC down", nic_vector_id, [](Scene& s) { s.take_nic_down(); }, "0-7>5"},
      {"up with its mask", nic_vector_id, [](Scene& s) { s.take_nic_down(); s.snapshot.settings[nic_vector_id] = {.value = "5"}; }, "0-7>5"},
      {"up with the driver's", nic_vector_id, [](Scene& s) { s.take_nic_down(); s.snapshot.settings[nic_vector_id] = {.value = "1"}; }, "0-7>1"},
      {"blocked workqueue", workqueue_id,
       [](Scene& s) { s.hide(workqueue_id); s.journal.held[workqueue_id].intended = "1"; }, "0-7>4-7?1"},
      {"a failed listing", vector_id, [](Scene& s) { s.snapshot = {.partly_read = {Owner::Controller}}; }, "0-7>5"},
      {"no such NIC in this namespace", rps_id, [](Scene& s) { s.snapshot = {.in_other_network_namespace = true}; }, ">4-7"},
      {"its namesake in this namespace", rps_id,
       [](Scene& s) { s.snapshot.in_other_network_namespace = true; s.snapshot.settings[rps_id] = {.incarnation = 8}; }, ">4-7"},
  });
}

TEST(Reconciliation, KnowsCpuHotplugFromTuning) {
  check_fates({
      {"offline", vector_id, [](Scene& s) { s.snapshot.processors.online = cpus("0-4"); s.set(vector_id, "0-4"); }, "0-7>0-4"},
      {"back again", vector_id, [](Scene& s) { s.disturbances.hotplugged = cpus("5"); s.set(vector_id, "0"); }, "0-7>0"},
      {"unseen", vector_id, [](Scene& s) { s.set(vector_id, "0-4,6-7"); }, "0-7>0-4,6-7"},
      {"known not to be", vector_id, [](Scene& s) { s.disturbances.is_complete = true; s.set(vector_id, "0-4,6-7"); }, "yielded"},
      {"another CPU", vector_id, [](Scene& s) { s.disturbances.hotplugged = cpus("6"); s.set(vector_id, "1"); }, "yielded"},
      {"absent CPUs in the mask", thread_id, [](Scene& s) { s.hold(thread_id, "2", "0-127"); s.set(thread_id, "0-7"); }, "2>0-7"},
      {"tuned after that", thread_id, [](Scene& s) { s.hold(thread_id, "2", "0-127"); s.set(thread_id, "1"); }, "yielded"},
      {"the driver redoes XPS", xps_id, [](Scene& s) { s.disturbances.hotplugged = cpus("0"); s.set(xps_id, "2"); }, "1>2"},
      {"but not RPS", rps_id, [](Scene& s) { s.disturbances.hotplugged = cpus("4-7"); s.set(rps_id, "2"); }, "yielded"},
  });
}

TEST(Reconciliation, KnowsIrqbalanceFromTuning) {
  check_fates({
      {"not banned", vector_id, [](Scene& s) { s.irqbalance(100, ""); s.set(vector_id, "1"); }, "0-7>1"},
      {"banned", vector_id, [](Scene& s) { s.ban("", "42"); s.set(vector_id, "1"); }, "yielded"},
      {"banned by the operator", vector_id, [](Scene& s) { s.irqbalance(100, "42"); s.set(vector_id, "1"); }, "yielded"},
      {"banned, and unresponsive", vector_id, [](Scene& s) { s.ban("", "42"); s.silence_irqbalance(); s.set(vector_id, "1"); }, "yielded"},
      {"ban lifted", vector_id, [](Scene& s) { s.ban("", "42"); s.set(bans_id, "30"); s.set(vector_id, "1"); }, "0-7>1"},
      {"restarted", vector_id, [](Scene& s) { s.ban("", "42"); s.irqbalance(101, ""); s.set(vector_id, "1"); }, "0-7>1"},
      {"struck just before the ban", vector_id,
       [](Scene& s) { s.irqbalance(100, ""); s.look(); s.set(vector_id, "1"); s.ban("", "42"); }, "0-7>1"},
      {"after the ban was seen", vector_id,
       [](Scene& s) { s.irqbalance(100, ""); s.look(); s.ban("", "42"); s.look(); s.set(vector_id, "1"); }, "yielded"},
      {"struck, then stopped", vector_id,
       [](Scene& s) { s.irqbalance(100, ""); s.look(); s.set(vector_id, "1"); s.stop_irqbalance(); }, "0-7>1"},
      {"it moves only vectors", rq_id, [](Scene& s) { s.irqbalance(100, ""); s.set(rq_id, "1"); }, "yielded"},
  });
}

TEST(Reconciliation, SettlesAWriteThatACrashCutShort) {
  const auto begun = [](const SettingId& id, const char* written, const char* intended, const char* present) {
    return [=](Scene& s) { s.journal.held[id].written = written; s.journal.held[id].intended = intended; s.set(id, present); };
  };
  check_fates({
      {"first write landed", vector_id, begun(vector_id, "0-7", "5", "5"), "0-7>5"},
      {"first write did not", vector_id, begun(vector_id, "0-7", "5", "0-7"), "dropped"},
      {"second write landed", vector_id, begun(vector_id, "5", "6", "6"), "0-7>6"},
      {"second write did not", vector_id, begun(vector_id, "5", "6", "5"), "0-7>5"},
      {"handed back", vector_id, begun(vector_id, "5", "0-7", "0-7"), "dropped"},
      {"tuned meanwhile", vector_id, begun(vector_id, "5", "0-7", "1"), "yielded"},
      {"trimmed by the kernel", rps_id, begun(rps_id, "", "4-7", "4-6"), ">4-6"},
      {"may still land", rq_id, begun(rq_id, "0", "2", "0"), "0>0?2"},
  });
}

TEST(Reconciliation, SharesTheListOfBansWithTheOperator) {
  check_fates({
      {"they add", bans_id, [](Scene& s) { s.ban("30", "30,41-42"); s.set(bans_id, "30-31,41-42"); }, "30-31>30-31,41-42"},
      {"they lift theirs", bans_id, [](Scene& s) { s.ban("30", "30,41-42"); s.set(bans_id, "41-42"); }, ">41-42"},
      {"they lift one of ours", bans_id, [](Scene& s) { s.ban("30", "30,41-42"); s.set(bans_id, "30,42"); }, "30>30,42"},
      {"they lift all ours", bans_id, [](Scene& s) { s.ban("30", "30,41-42"); s.set(bans_id, "30"); }, "dropped"},
      {"restarted with the same", bans_id, [](Scene& s) { s.ban("", "42"); s.irqbalance(101, "42"); }, "dropped"},
      {"stopped", bans_id, [](Scene& s) { s.ban("", "42"); s.stop_irqbalance(); }, "dropped"},
      {"unresponsive", bans_id, [](Scene& s) { s.ban("30", "30,42"); s.silence_irqbalance(); }, "30>30,42"},
      {"restarted and unresponsive", bans_id, [](Scene& s) { s.ban("", "42"); s.irqbalance(101, ""); s.silence_irqbalance(); }, "dropped"},
      {"another device's by now", bans_id, [](Scene& s) { s.ban("", "70000"); }, ">70000"},
      {"sent before a crash", bans_id,
       [](Scene& s) { s.ban("30", "30"); s.journal.held[bans_id].intended = "30,42"; s.set(bans_id, "30,42"); }, "30>30,42"},
  });
}
// clang-format on

TEST(Reconciliation, CountsOutsideChangesOnlySinceABanWasLastSent) {
  Scene scene;
  for (int pid = 100; pid < 106; ++pid) {
    scene.irqbalance(pid, "");
    scene.set(vector_id, std::to_string(pid % 2));
    scene.look();
    scene.journal.held[bans_id] = {.incarnation = static_cast<std::uint64_t>(pid), .intended = "42"};
    scene.silence_irqbalance();
    scene.look();
  }
  EXPECT_EQ(fate_of(vector_id, scene.journal), "0-7>1");
}

TEST(Reconciliation, ForgetsRefusalsAndYieldsOnlyWithTheirDevice) {
  Scene scene;
  scene.journal = {.refused = {{vector_id, 0}}, .yielded = {{rq_id, 0}}};
  const JournalState before = scene.journal;
  scene.snapshot.settings.clear();
  scene.controller().state = "resetting";
  scene.look();
  EXPECT_EQ(scene.journal, before);
  scene.snapshot.controllers.clear();
  scene.look();
  EXPECT_EQ(scene.journal, JournalState{});
}

TEST(Reconciliation, FollowsInterfacesThatSwapNamesAndHandlersThatTakeTheirs) {
  const SettingId other_rps{SettingKind::Rps, "eth1", "rx-1"},
      new_vector{SettingKind::NicIrqAffinity, "eth1", "eth1-1"};
  const Snapshot snapshot{.nics = {{"eth0", {.incarnation = 11}}, {"eth1", {.incarnation = 10}}},
                          .settings = {{rps_id, {.value = "2", .incarnation = 21}},
                                       {other_rps, {.value = "1", .incarnation = 20}},
                                       {new_vector, {.value = "5", .incarnation = 30}}}};
  const JournalState before{
      .held = {{rps_id, {"6", "1", 20}}, {other_rps, {"7", "2", 21}}, {nic_vector_id, {"0-7", "5", 30}}},
      .interfaces = {{"eth0", 10}, {"eth1", 11}}};
  const JournalState after = reconcile(before, snapshot).journal;
  EXPECT_EQ(fate_of(other_rps, after), "6>1");
  EXPECT_EQ(fate_of(rps_id, after), "7>2");
  EXPECT_EQ(fate_of(new_vector, after), "0-7>5");
  EXPECT_EQ(reconcile(after, snapshot).journal, after);
}

TEST(Bans, AreUnknownUntilIrqbalanceHasAnswered) {
  Scene scene;
  EXPECT_TRUE(split_bans(scene.snapshot, scene.journal).known);
  scene.irqbalance(100, "30");
  EXPECT_EQ(irq_list(split_bans(scene.snapshot, scene.journal).theirs), "30");
  scene.silence_irqbalance();
  EXPECT_FALSE(split_bans(scene.snapshot, scene.journal).known);

  scene.ban("30", "30,41-42");
  scene.silence_irqbalance();
  const Bans bans = split_bans(scene.snapshot, scene.journal);
  EXPECT_TRUE(bans.known);
  EXPECT_EQ(irq_list(bans.ours), "41-42");
  EXPECT_EQ(irq_list(bans.theirs), "30");
}

TEST(Bans, FitOneCommandUpToIrqbalancesBuffer) {
  EXPECT_TRUE(fits_one_command(*parse_irq_list("100-219")));
  EXPECT_FALSE(fits_one_command(*parse_irq_list("1,100-219")));
}

TEST(Bans, ListsAreParsedStrictly) {
  for (const char* list : {"", "0", "1-3,5,70000", "4294967294-4294967295"}) {
    EXPECT_EQ(irq_list(parse_irq_list(list).value()), list);
  }
  for (const char* list : {"x", "3-1", "1-", "-1", "0-4294967295"}) EXPECT_FALSE(parse_irq_list(list)) << list;
}

}  // namespace
}  // namespace nvmebalance
