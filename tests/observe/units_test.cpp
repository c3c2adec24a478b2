#include "observe/units.hpp"

#include <fmt/format.h>

#include "observe/watched_host.hpp"

namespace nvmebalance {
namespace {

class UnitLookup : public testing::Test {
 protected:
  UnitLookup() { confine("", "0-7"); }

  void confine(const std::string& group, const char* cpus) {
    host.write("/sys/fs/cgroup" + group + "/cpuset.cpus.effective", cpus);
  }

  // "NAME:CPUS" for the unit of thread 100, which shares its group with one that has ended.
  std::string look_up() {
    Activity activity{.controllers = {{"nvme0", {}}}};
    units.sample({{7, {{99, 100}, {{"nvme0", rates({{5, 300}})}, {"nvme9", rates({{5, 1}})}}}}}, activity);
    EXPECT_EQ(activity.controllers.size(), 1);
    std::string found;
    for (const auto& [name, unit] : activity.controllers["nvme0"].units) {
      EXPECT_EQ(unit.submitted, rates({{5, 300}}));
      found += fmt::format("{}:{}", name, unit.cpus.list());
    }
    return found;
  }

  FakeHost host;
  Units units{host.root()};
};

TEST_F(UnitLookup, NamesTheUnitAndItsCpuset) {
  confine("/system.slice/db.service", "4-5");
  confine("/system.slice/free.service", "0-7");
  confine("/tenant.slice", "2-3");
  confine("/machine.slice/vm.scope", "0-7");
  confine("/machine.slice/vm.scope/libvirt/emulator", "4");
  confine("/machine.slice/vm.scope/libvirt/vcpu0", "6");
  confine("/docker/3f2a", "1");
  for (const auto& [text, expected] :
       std::map<std::string, std::string>{{"0::/system.slice/db.service", "db.service:4-5"},
                                          {"0::/system.slice/db.service/workers", "db.service:4-5"},
                                          {"0::/system.slice/free.service", "free.service:"},
                                          {"0::/tenant.slice/web.service", "web.service:2-3"},
                                          {"0::/machine.slice/vm.scope/libvirt/emulator", "vm.scope:4,6"},
                                          {"0::/user.slice/user@1.service/app.slice/fio.scope", "user@1.service:"},
                                          {"0::/machine.slice/box.scope/payload/system.slice/db.service", "box.scope:"},
                                          {"0::/docker/3f2a/system.slice/db.service", "3f2a:1"},
                                          {"0::/docker/3f2a", "3f2a:1"},
                                          {"0::/../../system.slice/db.service", "db.service:"},
                                          {"0::/tenant.slice/.. /docker/3f2a", "3f2a:"},
                                          {"3:cpuset:/old\n0::/system.slice/db.service", "db.service:4-5"},
                                          {"3:cpuset:/old", ""},
                                          {"0::/", ""}}) {
    host.write("/proc/100/cgroup", text);
    EXPECT_EQ(look_up(), expected) << text;
  }
}

TEST_F(UnitLookup, KnowsAGroupWhoseThreadsHaveEndedAndFollowsItsCpuset) {
  EXPECT_EQ(look_up(), "");
  confine("/backup.service", "4-5");
  host.write("/proc/100/cgroup", "0::/backup.service");
  EXPECT_EQ(look_up(), "backup.service:4-5");
  host.remove("/proc/100/cgroup");
  confine("/backup.service", "6");
  EXPECT_EQ(look_up(), "backup.service:6");
}

}  // namespace
}  // namespace nvmebalance
