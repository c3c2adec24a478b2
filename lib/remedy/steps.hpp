#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "discover/nvme/remedy_record.hpp"
#include "plan/plan.hpp"

namespace nvmebalance::remedy {

// The advice that `remedy` can carry out.
inline constexpr auto ids_with_steps = std::to_array<AdviceId>({"unbound-workqueue", "iopolicy-numa", "reconnect"});

constexpr const char* parameter_path = "/sys/module/nvme_tcp/parameters/wq_unbound";

struct SetParameter {
  bool value = false;
};

struct ResetController {
  std::string name;
  std::uint64_t inode = 0;               // of its directory in sysfs
  std::optional<std::string> sole_disk;  // the operator has accepted that this has no other path
  std::optional<bool> parameter;         // the value of wq_unbound that it is to connect with, if that is its purpose
};

struct SetIopolicy {
  std::string subsystem;
  std::uint64_t inode = 0;
  std::string from, to;
  bool is_undo = false;
};

struct WriteBootFile {
  std::string path;
  std::set<std::string> lines;
};

struct RemoveBootFile {
  std::string path;
};

using Step = std::variant<SetParameter, ResetController, SetIopolicy, WriteBootFile, RemoveBootFile>;

struct Request {
  std::set<AdviceId> ids;  // empty for all
  bool allow_single_path = false;
  bool persist = false;
};

struct Steps {
  std::vector<Step> steps;
  std::vector<std::string> refusals;  // what was wanted and will not happen, each with why and what would help
  std::vector<std::string> notes;     // what needs no step, or takes effect later
  RemedyRecord found;                 // the record that this was chosen from
  RemedyRecord intent;                // the record to store before the first step
};

// These two read the host and change nothing. `plan` must have been made from `snapshot`.
[[nodiscard]] Result<Steps> choose_steps(const Root& root, const Snapshot& snapshot, const Plan& plan,
                                         const Request& request);
[[nodiscard]] Result<Steps> choose_undo_steps(const Root& root, const Snapshot& snapshot, bool allow_single_path);

}  // namespace nvmebalance::remedy
