#include <filesystem>

#include "apply/bench.hpp"
#include "discover/recheck.hpp"
#include "examples/fake_module.hpp"

namespace nvmebalance {
namespace {

// The kernel does not show that the drive's one vector, IRQ 41, is managed. It and the worker are on CPU 0.
FakeHost drive_and_connection() {
  FakeHost host;
  host.add_drive({.queues = {{"0-7"}}});
  host.add_nic();
  host.add_tcp_controller();
  return host;
}

struct ModuleBench : Bench {
  ModuleBench() : Bench{with_module_loaded(drive_and_connection())} {}

  const SettingId vector{SettingKind::ManagedIrqCpu, "0000:81:00.0", "q1"};
  const SettingId worker = snapshot.controllers.at(1).queues.at(0).worker_cpu.value();
  const Settings at_first = snapshot.settings;

  void put(const SettingId& id, const std::string& text) const {
    directory.write(at_first.at(id).path.value(), text + "\n");
  }
  void move_both() {
    for (const SettingId& id : {vector, worker}) ASSERT_EQ(change(id, "5"), Status::Written);
  }
  JournalState reconciled(const Disturbances& disturbances) const {
    return reconcile(writer.value().journal(), read_snapshot(root), disturbances).journal;
  }
};

TEST(ModuleFiles, SayWhetherAVectorIsManaged) {
  ModuleBench bench;
  const auto managed_by = [&](const char* text) {
    bench.put(bench.vector, text);
    bench.look();
    return bench.snapshot.controllers.at(0).queues.at(1).vector.value().managed;
  };
  EXPECT_EQ(managed_by("3"), true);
  EXPECT_EQ(managed_by("unsupported-chip"), true);
  EXPECT_EQ(managed_by("unmanaged"), false);
  EXPECT_EQ(managed_by("down"), std::nullopt);
}

TEST(ModuleFiles, WarnOnlyOfRefusalsThatLastAndWereNotExpected) {
  ModuleBench bench;
  for (const std::string text : {"3", "down", "absent", "none", "unmanaged", "unsupported-chip", "unknown-layout"}) {
    bench.put(bench.vector, text);
    bench.look();
    EXPECT_EQ(bench.snapshot.warnings.size(), text == "unsupported-chip" || text == "unknown-layout" ? 1 : 0) << text;
  }
}

TEST(ModuleFiles, AreRestoredByALaterProcess) {
  ModuleBench bench;
  bench.move_both();
  EXPECT_EQ(bench.value(bench.vector) + bench.value(bench.worker), "55");
  bench.restart();
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Written, Status::Written));
  EXPECT_EQ(bench.value(bench.vector) + bench.value(bench.worker), "00");
}

TEST(ModuleFiles, KeepTheirEntriesWhileDownAndLoseThemWithTheModule) {
  ModuleBench bench;
  bench.move_both();
  bench.look();
  for (const SettingId& id : {bench.vector, bench.worker}) bench.put(id, "down");
  EXPECT_THAT(bench.write({{bench.worker, "6"}}), testing::ElementsAre(Status::Busy));
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Busy, Status::Busy));
  EXPECT_EQ(bench.journal().held.size(), 2);

  std::filesystem::remove_all(std::filesystem::path{bench.directory.path()} / "sys/module/nvmebalance");
  bench.look();
  EXPECT_EQ(bench.journal(), JournalState{});
}

TEST(ModuleFiles, TellTheKernelsNewChoiceFromSomebodysTuning) {
  ModuleBench bench;
  bench.move_both();
  for (const SettingId& id : {bench.vector, bench.worker}) bench.put(id, "2");
  EXPECT_EQ(bench.reconciled({.is_complete = true}).yielded.size(), 2);
  EXPECT_EQ(bench.reconciled({.reset = {bench.vector.device, bench.worker.device}, .is_complete = true}),
            JournalState{});
  EXPECT_FALSE(bench.reconciled({.hotplugged = cpus("5"), .is_complete = true}).yielded.contains(bench.vector));
  EXPECT_THAT(bench.reconciled({.is_complete = false}).yielded, testing::IsEmpty());

  // With no event: the driver repeats its choice, and the IRQ's directory is a new one.
  bench.put(bench.worker, "0");
  const auto irqs = std::filesystem::path{bench.directory.path()} / "sys/kernel/irq";
  std::filesystem::rename(irqs / "41", irqs / "old");
  std::filesystem::copy(irqs / "old", irqs / "41");
  EXPECT_EQ(bench.reconciled({.is_complete = true}), JournalState{});
}

TEST(ModuleFiles, StayAndSaySoIfTheirOldCpuIsOffline) {
  ModuleBench bench;
  ASSERT_EQ(bench.change(bench.vector, "5"), Status::Written);
  bench.directory.write("/sys/devices/system/cpu/online", "1-7\n");
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Written));
  EXPECT_THAT(bench.error(), testing::HasSubstr("CPU 0 is offline, so it stays on CPU 5"));
  EXPECT_EQ(bench.value(bench.vector), "5");
}

TEST(ModuleFiles, AreRecheckedOnlyWhileHeld) {
  ModuleBench bench;
  ASSERT_EQ(bench.change(bench.worker, "5"), Status::Written);
  bench.look();
  const Recheck recheck{bench.snapshot, read_outline(bench.root), bench.journal()};
  bench.put(bench.vector, "2");
  EXPECT_TRUE(recheck.still_holds(bench.root));
  bench.put(bench.worker, "2");
  EXPECT_FALSE(recheck.still_holds(bench.root));
  EXPECT_NE(read_outline(drive_and_connection().root()),
            read_outline(with_module_loaded(drive_and_connection()).root()));
}

}  // namespace
}  // namespace nvmebalance
