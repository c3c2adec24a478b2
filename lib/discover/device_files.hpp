#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "discover/read.hpp"

// The parts of read_snapshot.
namespace nvmebalance::reading {

// Reads on behalf of one device, and gathers its settings and its one warning. A file that is not there is no
// fault: kernels differ, and devices come and go.
class DeviceFiles {
 public:
  DeviceFiles(const Root& root, const ReadOptions& options) : root_{root}, options_{options} {}
  // With the default options, for a read that is no part of a snapshot.
  explicit DeviceFiles(const Root& root);

  [[nodiscard]] const Root& root() const { return root_; }

  // Trimmed, and cut at the first NUL.
  [[nodiscard]] std::optional<std::string> text(const std::string& path);
  // For a file whose reader may block. After one timeout, the device is not waited for again.
  [[nodiscard]] std::optional<std::string> text_with_deadline(const std::string& path);
  // The same for a question to the kernel, as Root::call_with_deadline. Without an answer the device is partly read.
  [[nodiscard]] std::optional<std::string> call_with_deadline(const std::string& key, Root::Call function,
                                                              const std::string& argument);
  // Unlike Root::exists, this tells a path that is not there from one that cannot be looked up.
  [[nodiscard]] bool has_gone(const std::string& path);
  // For files that only root may read: a failure is no fault.
  [[nodiscard]] std::optional<std::string> text_if_permitted(const std::string& path) const;
  [[nodiscard]] std::optional<CpuSet> cpu_list(const std::string& path);
  [[nodiscard]] std::optional<CpuSet> cpu_mask(const std::string& path);
  template <std::integral T>
  [[nodiscard]] std::optional<T> number(const std::string& path) {
    const auto content = text(path);
    if (!content) return std::nullopt;
    const auto value = parse_number<T>(*content);
    if (!value) warn(path, quote(*content) + " is not a number");
    return value;
  }

  [[nodiscard]] std::vector<std::string> names(const std::string& directory);
  // The N of each entry called `prefix`N, ascending, up to `highest`.
  [[nodiscard]] std::vector<unsigned> numbered(const std::string& directory, std::string_view prefix, unsigned highest);

  // A setting's value. If that is unknown, as opposed to absent, the setting goes into Snapshot::unread.
  [[nodiscard]] std::optional<std::string> value(const SettingId& id, const std::string& path);
  // The same from what Root::read gave.
  [[nodiscard]] std::optional<std::string> value(const SettingId& id, const std::string& path,
                                                 Result<std::string> content);
  SettingId add(const SettingId& id, Setting setting);
  // A setting in sysfs, whose file is made anew with its device.
  [[nodiscard]] std::optional<SettingId> add_file(const SettingId& id, const std::string& path);
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Setting& setting(const SettingId& id) { return settings_.at(id); }
  [[nodiscard]] bool is_held(const SettingId& id) const { return options_.held.contains(id); }

  void warn(std::string_view path, std::string_view cause);
  // Replaces an earlier warning.
  void warn_above_all(std::string_view path, std::string_view cause);
  // Moves the settings and the warning into the snapshot. A failed read may have hidden settings of `owners`.
  void add_to(Snapshot& snapshot, std::initializer_list<Owner> owners);

 private:
  [[nodiscard]] Result<std::string> read_with_deadline(const std::string& path);
  template <typename T>
  std::optional<T> unless_absent(Result<T> result);
  template <typename T>
  std::optional<T> unless_garbled(const std::string& path, Result<T> result);

  const Root& root_;
  const ReadOptions& options_;
  Settings settings_;
  std::map<SettingId, std::string> unread_;
  std::optional<Error> warning_, timeout_;
  bool is_partly_read_ = false;
};

[[nodiscard]] std::string base_name(std::string_view path);
[[nodiscard]] std::string parent_of(std::string_view path);
[[nodiscard]] bool is_pci_address(std::string_view text);

}  // namespace nvmebalance::reading
