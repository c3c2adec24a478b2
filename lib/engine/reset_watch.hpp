#pragma once

#include <map>
#include <set>
#include <string>

#include "fs/root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Notices the reset of a drive whose vectors we have placed, on a kernel that sends no uevent for it.
// A reset frees all of a drive's IRQs and makes them anew, so the inode of one IRQ's directory is enough to tell.
class ResetWatch {
 public:
  explicit ResetWatch(const Root& root);

  void watch(const Snapshot& snapshot, const std::set<SettingId>& held);
  [[nodiscard]] bool has_seen_a_reset() const;

 private:
  const Root& root_;
  bool is_needed_;
  std::map<IrqId, std::uint64_t> inodes_;
};

}  // namespace nvmebalance
