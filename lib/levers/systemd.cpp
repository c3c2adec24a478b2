#include "levers/systemd.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <functional>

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

Result<BusMessage> get_property(sd_bus* bus, const std::string& unit, const char* interface, const char* name,
                                const char* type) {
  char* path = nullptr;
  int result = sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit.c_str(), &path);
  const Handle<char, std::free> owned{path};
  sd_bus_message* reply = nullptr;
  const std::string whole = fmt::format("org.freedesktop.systemd1.{}", interface);
  if (result >= 0) {
    result = sd_bus_get_property(bus, "org.freedesktop.systemd1", path, whole.c_str(), name, nullptr, &reply, type);
  }
  if (result < 0) return system_failure(fmt::format("systemd's {} of {}", name, unit), -result);
  return BusMessage{reply};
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

Result<Systemd> Systemd::connect(const Root& root) {
  const auto socket = root.host_path(system_bus);
  if (!socket) return failure(system_bus, socket.error().cause);
  sd_bus* made = nullptr;
  int result = sd_bus_new(&made);
  Bus bus{made};
  const std::string address = fmt::format("unix:path={}", *socket);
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
    const auto append_input = [&] {
      return sd_bus_message_append_array(message, 'y', hook.input.data(), hook.input.size());
    };
    if (result >= 0) result = sd_bus_message_append(message, "(sv)", "StandardInput", "s", "data");
    if (result >= 0) result = append_property(message, "StandardInputData", "ay", append_input);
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

bool Systemd::is_steady(const std::string& unit) const {
  const auto state = get_property(bus_.get(), unit, "Unit", "ActiveState", "s");
  const auto job = get_property(bus_.get(), unit, "Unit", "Job", "(uo)");
  const char* name = "";
  std::uint32_t job_id = 0;
  return state && job && sd_bus_message_read(state->get(), "s", &name) > 0 && std::string_view{name} == "active" &&
         sd_bus_message_read(job->get(), "(uo)", &job_id, nullptr) > 0 && job_id == 0;
}

Result<bool> Systemd::has_allowed_cpus(const std::string& unit) const {
  return get_property(bus_.get(), unit, unit.ends_with(".scope") ? "Scope" : "Service", "AllowedCPUs", "ay")
      .map([](const BusMessage& reply) {
        const void* mask = nullptr;
        std::size_t size = 0;
        return sd_bus_message_read_array(reply.get(), 'y', &mask, &size) < 0 || size > 0;
      });
}

bool Systemd::is_loaded(const std::string& unit) const {
  return call_manager(bus_.get(), "GetUnit", unit, [](sd_bus_message* /*message*/) { return 0; }).has_value();
}

}  // namespace nvmebalance
