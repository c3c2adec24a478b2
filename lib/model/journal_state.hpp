#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/setting.hpp"

namespace nvmebalance {

// A setting that we have changed and must hand back.
struct JournalEntry {
  std::string original;
  std::string written;
  std::uint64_t incarnation = 0;
  std::string reason;                   // of the latest write: "follow-submitters"
  std::optional<std::string> intended;  // a write was begun, and not seen to end
  bool exposed = false;                 // at the last reading, another program or a driver was free to change it
  unsigned overruled = 0;               // outside changes since it became exposed
  // The part of `original` that was in use: the CPU that a vector fired on. Empty if that was all of it, or unknown.
  std::string effective;

  bool operator==(const JournalEntry&) const = default;
};

// Settings, each with the incarnation that a fact about it was learned from; 0 if unknown.
using Incarnations = std::map<SettingId, std::uint64_t>;

// What must survive a crash.
struct JournalState {
  std::map<SettingId, JournalEntry> held;
  Incarnations refused;  // the kernel said no, which holds until it makes the thing anew
  Incarnations yielded;  // somebody changed it after us, so it is theirs until the next reload
  // Nic::incarnation of each interface that is named above, by which it is found after a rename.
  std::map<std::string, std::uint64_t> interfaces;
  std::vector<std::string> unknown_lines;  // a later release's, about kinds that this one lacks

  // Those that must be read even if no controller leads to them any more.
  [[nodiscard]] std::set<SettingId> settings() const {
    std::set<SettingId> all;
    for (const auto& [id, entry] : held) all.insert(id);
    for (const auto& [id, incarnation] : yielded) all.insert(id);
    return all;
  }

  bool operator==(const JournalState&) const = default;
};

// What happened since the last reading that changes values without being anybody's tuning.
struct Disturbances {
  CpuSet hotplugged;                   // went offline or came online, whatever they are now
  std::set<std::string> reset;         // controller keys
  std::set<std::string> new_channels;  // NICs whose number of queues has changed
  bool is_complete = false;            // somebody listened all the while, and lost no event
};

}  // namespace nvmebalance
