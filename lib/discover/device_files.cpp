#include "discover/device_files.hpp"

#include <algorithm>

namespace nvmebalance::reading {
namespace {

const ReadOptions& default_options() {
  static const ReadOptions options;
  return options;
}

std::string without_padding(std::string_view content) {
  return std::string{trim(content.substr(0, content.find('\0')))};
}

// sysfs answers ENODEV for a file whose device went after it was opened, and procfs ESRCH for a thread's.
bool means_absent(const Error& error) {
  return error.code == std::errc::no_such_file_or_directory || error.code == std::errc::not_a_directory ||
         error.code == std::errc::no_such_device || error.code == std::errc::no_such_process;
}

}  // namespace

DeviceFiles::DeviceFiles(const Root& root) : DeviceFiles{root, default_options()} {}

template <typename T>
std::optional<T> DeviceFiles::unless_absent(Result<T> result) {
  if (result) return std::move(*result);
  if (means_absent(result.error())) return std::nullopt;
  is_partly_read_ = true;
  if (!warning_) warning_ = std::move(result.error());
  return std::nullopt;
}

template <typename T>
std::optional<T> DeviceFiles::unless_garbled(const std::string& path, Result<T> result) {
  if (result) return std::move(*result);
  warn(path, result.error().cause);
  return std::nullopt;
}

std::optional<std::string> DeviceFiles::text(const std::string& path) {
  return unless_absent(root_.read(path).map(without_padding));
}

Result<std::string> DeviceFiles::read_with_deadline(const std::string& path) {
  if (timeout_) return tl::unexpected(*timeout_);
  auto content = root_.read_with_deadline(path);
  if (!content && content.error().code == std::errc::timed_out) timeout_ = content.error();
  return content;
}

std::optional<std::string> DeviceFiles::text_with_deadline(const std::string& path) {
  auto content = read_with_deadline(path);
  return timeout_ ? std::nullopt : unless_absent(std::move(content).map(without_padding));
}

std::optional<std::string> DeviceFiles::call_with_deadline(const std::string& key, Root::Call function,
                                                           const std::string& argument) {
  auto answer = timeout_ ? tl::unexpected(*timeout_) : root_.call_with_deadline(key, function, argument);
  if (answer) return std::move(*answer);
  if (answer.error().code == std::errc::timed_out) timeout_ = answer.error();
  warn(answer.error().where, answer.error().cause);
  return std::nullopt;
}

bool DeviceFiles::has_gone(const std::string& path) {
  const auto status = root_.status(path);
  return !unless_absent(status) && means_absent(status.error());
}

std::optional<std::string> DeviceFiles::text_if_permitted(const std::string& path) const {
  const auto content = root_.read(path);
  return content ? std::optional{without_padding(*content)} : std::nullopt;
}

std::optional<CpuSet> DeviceFiles::cpu_list(const std::string& path) {
  const auto content = text(path);
  return content ? unless_garbled(path, CpuSet::parse_list(*content)) : std::nullopt;
}

std::optional<CpuSet> DeviceFiles::cpu_mask(const std::string& path) {
  const auto content = text(path);
  return content ? unless_garbled(path, CpuSet::parse_mask(*content)) : std::nullopt;
}

std::vector<std::string> DeviceFiles::names(const std::string& directory) {
  return unless_absent(root_.list(directory)).value_or(std::vector<std::string>{});
}

std::vector<unsigned> DeviceFiles::numbered(const std::string& directory, std::string_view prefix, unsigned highest) {
  const std::vector<std::string> all = names(directory);
  std::vector<unsigned> numbers;
  numbers.reserve(all.size());
  for (const std::string& name : all) {
    const auto found = number_after(name, prefix);
    if (found && *found > highest) warn(directory, quote(name) + " is numbered above " + std::to_string(highest));
    if (found && *found <= highest) numbers.push_back(*found);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

std::optional<std::string> DeviceFiles::value(const SettingId& id, const std::string& path) {
  if (options_.blocked.contains(id)) return std::nullopt;
  return value(id, path, kind_of(id.kind).may_block ? read_with_deadline(path) : root_.read(path));
}

std::optional<std::string> DeviceFiles::value(const SettingId& id, const std::string& path,
                                              Result<std::string> content) {
  if (!content && means_absent(content.error())) return std::nullopt;
  auto found = content.and_then([&](const std::string& text) -> Result<std::string> {
    const auto parsed = value_from_file(id.kind, without_padding(text), path);
    return parsed ? parsed : failure(path, parsed.error().cause);
  });
  if (found) return std::move(*found);
  unread_[id] = timeout_ ? timeout_->where : path;
  if (!warning_) warning_ = std::move(found.error());
  return std::nullopt;
}

SettingId DeviceFiles::add(const SettingId& id, Setting setting) {
  settings_.insert_or_assign(id, std::move(setting));
  return id;
}

std::optional<SettingId> DeviceFiles::add_file(const SettingId& id, const std::string& path) {
  auto current = value(id, path);
  if (!current) return std::nullopt;
  return add(id, {.path = path, .value = std::move(*current), .incarnation = root_.inode_of(path)});
}

void DeviceFiles::warn(std::string_view path, std::string_view cause) {
  is_partly_read_ = true;
  if (!warning_) warn_above_all(path, cause);
}

void DeviceFiles::warn_above_all(std::string_view path, std::string_view cause) {
  warning_ = Error{std::string{path}, std::string{cause}};
}

void DeviceFiles::add_to(Snapshot& snapshot, std::initializer_list<Owner> owners) {
  if (is_partly_read_) snapshot.partly_read.insert(owners);
  snapshot.unread.merge(unread_);
  snapshot.settings.merge(settings_);
  if (warning_) snapshot.warnings.push_back(*warning_);
}

std::string base_name(std::string_view path) { return std::string{path.substr(path.rfind('/') + 1)}; }

std::string parent_of(std::string_view path) { return std::string{path.substr(0, path.rfind('/'))}; }

bool is_pci_address(std::string_view text) {
  const auto parts = split(text, ":.");
  const auto is_hex = [](std::string_view part) { return parse_number<unsigned>(part, 16).has_value(); };
  return parts.size() == 4 && parts[0].size() >= 4 && text[text.size() - 2] == '.' &&
         std::ranges::all_of(parts, is_hex);
}

}  // namespace nvmebalance::reading
