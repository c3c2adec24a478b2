#include "levers/systemd.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdint>
#include <functional>

#include "base/socket_address.hpp"

namespace nvmebalance {
namespace {

constexpr const char* system_bus = "/run/dbus/system_bus_socket";

using BusMessage = Handle<sd_bus_message, sd_bus_message_unref>;

// `fill` adds the arguments that follow the unit's name. Like each call of sd-bus, it returns a negative errno value.
Result<void> call_manager(sd_bus* bus, const char* method, const std::string& unit,
                          const std::function<int(sd_bus_message*)>& fill) {
  const std::string where = fmt::format("systemd's {} for {}", method, unit);
  sd_bus_message* made = nullptr;
  int result = sd_bus_message_new_method_call(bus, &made, "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                                              "org.freedesktop.systemd1.Manager", method);
  const BusMessage message{made};
  if (result >= 0) result = sd_bus_message_append(made, "s", unit.c_str());
  if (result >= 0) result = fill(made);
  if (result < 0) return system_failure(where, -result);

  sd_bus_error reply{};
  const Handle<sd_bus_error, sd_bus_error_free> owned{&reply};
  result = sd_bus_call(bus, made, 0, &reply, nullptr);
  if (result >= 0) return {};
  Error error = system_failure(where, -result).value();
  if (reply.message != nullptr) error.cause = reply.message;
  if (sd_bus_error_has_name(&reply, "org.freedesktop.systemd1.NoSuchUnit") != 0) {
    error.code = std::make_error_code(std::errc::no_such_process);
  }
  return tl::unexpected(std::move(error));
}

// Appends one property, whose value `fill` adds.
int append_property(sd_bus_message* message, const char* name, const char* type, const std::function<int()>& fill) {
  int result = sd_bus_message_open_container(message, 'r', "sv");
  if (result >= 0) result = sd_bus_message_append(message, "s", name);
  if (result >= 0) result = sd_bus_message_open_container(message, 'v', type);
  if (result >= 0) result = fill();
  if (result >= 0) result = sd_bus_message_close_container(message);
  return result < 0 ? result : sd_bus_message_close_container(message);
}

int append_command(sd_bus_message* message, std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  int result = sd_bus_message_open_container(message, 'a', "(sasb)");
  if (result >= 0) result = sd_bus_message_open_container(message, 'r', "sasb");
  if (result >= 0) result = sd_bus_message_append(message, "s", words.front());
  if (result >= 0) result = sd_bus_message_append_strv(message, words.data());
  if (result >= 0) result = sd_bus_message_append(message, "b", 0);  // a failure is not ignored
  if (result >= 0) result = sd_bus_message_close_container(message);
  return result < 0 ? result : sd_bus_message_close_container(message);
}

}  // namespace

Result<Systemd> Systemd::connect(const DirectoryRoot& root) {
  const auto socket = root.open_file(system_bus, O_PATH);
  if (!socket) return failure(socket);
  sd_bus* made = nullptr;
  int result = sd_bus_new(&made);
  Bus bus{made};
  const std::string address = fmt::format("unix:path={}", socket_address(*socket).sun_path);
  if (result >= 0) result = sd_bus_set_address(made, address.c_str());
  if (result >= 0) result = sd_bus_set_bus_client(made, 1);
  if (result >= 0) result = sd_bus_start(made);
  if (result < 0) return system_failure(system_bus, -result);
  return Systemd{std::move(bus)};
}

Result<void> Systemd::set_allowed_cpus(const std::string& unit, const CpuSet& cpus) const {
  std::vector<std::uint8_t> mask;
  for (const CpuId cpu : cpus) {
    mask.resize(number(cpu) / 8 + 1);
    mask.back() |= static_cast<std::uint8_t>(1U << number(cpu) % 8);
  }
  return call_manager(bus_.get(), "SetUnitProperties", unit, [&](sd_bus_message* message) {
    const auto append_mask = [&] { return sd_bus_message_append_array(message, 'y', mask.data(), mask.size()); };
    int result = sd_bus_message_append(message, "b", 1);  // at run time only
    if (result >= 0) result = sd_bus_message_open_container(message, 'a', "(sv)");
    if (result >= 0) result = append_property(message, "AllowedCPUs", "ay", append_mask);
    return result < 0 ? result : sd_bus_message_close_container(message);
  });
}

Result<void> Systemd::start(const StopHook& hook) const {
  return call_manager(bus_.get(), "StartTransientUnit", hook.name, [&](sd_bus_message* message) {
    const char* unit = hook.before_stop_of.c_str();
    int result = sd_bus_message_append(message, "s", "fail");
    if (result >= 0) result = sd_bus_message_open_container(message, 'a', "(sv)");
    if (result >= 0) {
      // clang-format off
      result = sd_bus_message_append(message, "(sv)(sv)(sv)(sv)(sv)(sv)",
                                     "Description", "s", hook.description.c_str(),
                                     "Type", "s", "oneshot",
                                     "RemainAfterExit", "b", 1,
                                     "CollectMode", "s", "inactive-or-failed",
                                     "PartOf", "as", 1, unit,
                                     "After", "as", 1, unit);
      // clang-format on
    }
    for (const std::string& path : hook.needs_file) {
      if (result < 0) break;
      result =
          sd_bus_message_append(message, "(sv)", "Conditions", "a(sbbs)", 1, "ConditionPathExists", 1, 0, path.c_str());
    }
    const auto append_stop = [&] { return append_command(message, hook.command); };
    if (result >= 0) result = append_property(message, "ExecStop", "a(sasb)", append_stop);
    if (result >= 0) result = sd_bus_message_close_container(message);
    return result < 0 ? result : sd_bus_message_append(message, "a(sa(sv))", 0);
  });
}

Result<void> Systemd::stop(const std::string& unit) const {
  const auto stopped = call_manager(bus_.get(), "StopUnit", unit, [](sd_bus_message* message) {
    return sd_bus_message_append(message, "s", "replace");
  });
  return stopped || stopped.error().code == std::errc::no_such_process ? Result<void>{} : stopped;
}

bool Systemd::is_loaded(const std::string& unit) const {
  return call_manager(bus_.get(), "GetUnit", unit, [](sd_bus_message* /*message*/) { return 0; }).has_value();
}

}  // namespace nvmebalance
