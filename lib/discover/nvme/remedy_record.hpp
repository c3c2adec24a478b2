#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "fs/root.hpp"

namespace nvmebalance {

constexpr const char* remedy_record_path = "/run/nvmebalance/remedy";

// What `remedy` has done since the host booted, and what it still meant to do. No file of the kernel tells which
// controllers have connected since wq_unbound was set.
struct RemedyRecord {
  enum class Stage {
    Chosen,  // it is to be reset, and nothing has been done to it
    Begun,   // it may have connected with the parameter set, or not
    Done,    // it has
  };
  // Names are used again, so each comes with the inode of its directory in sysfs.
  struct Reset {
    std::uint64_t inode = 0;
    Stage stage{};
    bool operator==(const Reset&) const = default;
  };
  struct Iopolicy {
    std::uint64_t inode = 0;
    std::string original, written;
    bool operator==(const Iopolicy&) const = default;
  };
  // A reset that was not seen to end. Its controller may have gone, so it is known by the paths that were live before.
  struct OpenReset {
    std::uint64_t inode = 0;
    std::string controller;
    unsigned live_paths = 0;
    bool operator==(const OpenReset&) const = default;
  };

  bool has_set_parameter = false;
  std::map<std::string, Reset> resets;           // by controller
  std::map<std::string, Iopolicy> iopolicies;    // by subsystem
  std::map<std::string, OpenReset> open_resets;  // by subsystem

  bool operator==(const RemedyRecord&) const = default;
};

[[nodiscard]] std::string to_text(const RemedyRecord& record);
// Leaves out the controllers and subsystems that have gone since. Without the file, the record is empty.
[[nodiscard]] Result<RemedyRecord> read_remedy_record(const Root& root);

}  // namespace nvmebalance
