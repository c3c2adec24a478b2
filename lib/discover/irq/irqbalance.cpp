#include "discover/irq/irqbalance.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>

#include "base/socket_address.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view irqbalance_directory = "/run/irqbalance";
constexpr std::size_t irqbalance_reply_limit = 1U << 20;

std::string irqbalance_socket(int pid) { return fmt::format("{}/irqbalance{}.sock", irqbalance_directory, pid); }

std::string captured_setup(int pid) { return fmt::format("/run/nvmebalance/captured/irqbalance{}", pid); }

Result<FileDescriptor> connect_unix(const sockaddr_un& address, std::string_view name) {
  FileDescriptor connection{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (connection && ::connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return connection;
  }
  return system_failure(name, errno == EAGAIN ? ETIMEDOUT : errno);  // EAGAIN: others are waiting already
}

// With no directory for its socket, irqbalance binds the abstract name that is all NULs. So can any user.
Result<FileDescriptor> connect_abstract(int pid) {
  constexpr std::string_view name = "irqbalance's abstract socket";
  auto connection = connect_unix({.sun_family = AF_UNIX}, name);
  if (!connection) return connection;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(connection->get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) return system_failure(name, errno);
  if (peer.uid != 0 || peer.pid != pid) return failure(name, "another process holds it");
  return connection;
}

Result<FileDescriptor> connect_irqbalance(const Root& root, int pid) {
  const std::string name = irqbalance_socket(pid);
  const auto path = root.host_path(name);
  const FileDescriptor file{path ? ::open(path->c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1};
  if (!file) return root.is_live() ? connect_abstract(pid) : failure(name, "no such socket");
  return connect_unix(socket_address(file), name);
}

// irqbalance sets SO_PASSCRED, so the kernel adds the credentials that it checks.
Result<FileDescriptor> send_to_irqbalance(const Root& root, int pid, std::string_view command) {
  auto connection = connect_irqbalance(root, pid);
  if (connection && ::send(connection->get(), command.data(), command.size(), MSG_NOSIGNAL) < 0) {
    return system_failure("irqbalance", errno);
  }
  return connection;
}

// All that it says before it hangs up.
Result<std::string> irqbalance_reply(const Root& root, int pid, std::string_view command, Duration patience) {
  const auto connection = send_to_irqbalance(root, pid, command);
  if (!connection) return failure(connection);
  const Time deadline = Time::clock::now() + patience;
  std::string reply;
  while (reply.size() < irqbalance_reply_limit) {
    std::array<char, 4096> buffer{};
    const ssize_t size = ::recv(connection->get(), buffer.data(), buffer.size(), 0);
    if (size == 0) return reply;
    if (size > 0) {
      reply.append(buffer.data(), size);
      continue;
    }
    if (errno != EAGAIN) return system_failure("irqbalance", errno);
    const auto left = std::chrono::ceil<Duration>(deadline - Time::clock::now());
    if (left <= Duration::zero()) return system_failure("irqbalance", ETIMEDOUT);
    pollfd readable{.fd = connection->get(), .events = POLLIN};
    ::poll(&readable, 1, static_cast<int>(left.count()));
  }
  return failure("irqbalance", "its reply is too long");
}

Result<std::string> setup_reply(const Root& root, int pid, Duration patience) {
  // A reply to a caller who gave up raises SIGPIPE, which irqbalance does not handle. So first see that it is
  // listening, with a word that it does not know and so does not answer.
  if (auto awake = irqbalance_reply(root, pid, "ping", patience); !awake) return awake;
  return irqbalance_reply(root, pid, "setup", irqbalance_patience);
}

// The child process waits out an unresponsive irqbalance, so that only the first of our calls has to wait at all.
Result<std::string> setup_reply_with_deadline(const Root& root, int pid) {
  const Root::Call ask = [](const Root& same_root, const std::string& process) {
    return setup_reply(same_root, parse_number<int>(process).value(), irqbalance_patience);
  };
  return root.call_with_deadline(irqbalance_socket(pid), ask, std::to_string(pid));
}

// A daemon is a child of init, which spares us reading every process where the kernel lists those.
std::optional<int> find_irqbalance_process(const Root& root) {
  std::vector<std::string> candidates;
  if (const auto children = root.read("/proc/1/task/1/children")) {
    for (const auto child : split(*children)) candidates.emplace_back(child);
  } else if (auto all = root.list("/proc")) {
    candidates = std::move(*all);
  }
  for (const auto& candidate : candidates) {
    const auto pid = parse_number<int>(candidate);
    if (!pid) continue;
    const auto name = root.read(fmt::format("/proc/{}/comm", *pid));
    if (name && trim(*name) == "irqbalance") return pid;
  }
  return std::nullopt;
}

// False if nothing listens there: a killed irqbalance leaves its socket file behind.
bool note_irqbalance(const Root& root, int pid, Snapshot& snapshot) {
  Irqbalance& irqbalance = snapshot.irqbalance;
  irqbalance = {.running = true, .pid = pid};
  const bool captured = !root.is_live() && root.exists(captured_setup(pid));
  const auto reply = captured ? root.read(captured_setup(pid)) : setup_reply_with_deadline(root, pid);
  const auto setup = reply.and_then(parse_irqbalance_setup);
  if (!setup) {
    irqbalance.unresponsive = setup.error().code == std::errc::timed_out;
    return setup.error().code != std::errc::connection_refused;
  }
  root.note(captured_setup(pid), *reply);
  irqbalance.bans = SettingId{SettingKind::IrqbalanceBan, "irqbalance", ""};
  irqbalance.banned_cpus = setup->banned_cpus;
  snapshot.processors.reserved |= setup->banned_cpus & snapshot.processors.online;
  snapshot.settings[*irqbalance.bans] = {.value = irq_list(setup->banned_irqs),
                                         .incarnation = static_cast<std::uint64_t>(pid)};
  return true;
}

}  // namespace

void read_irqbalance(const Root& root, int preferred_pid, Snapshot& snapshot) {
  std::set<int> sockets = irqbalance_sockets(root);
  // From another PID namespace its process cannot be seen, but its socket still answers.
  const bool has_socket = sockets.erase(preferred_pid) > 0 || root.exists(irqbalance_socket(preferred_pid));
  if (has_socket && note_irqbalance(root, preferred_pid, snapshot)) return;
  for (const int pid : std::vector(sockets.rbegin(), sockets.rend())) {
    if (note_irqbalance(root, pid, snapshot)) return;
  }
  snapshot.irqbalance = {};
  if (const auto pid = find_irqbalance_process(root)) note_irqbalance(root, *pid, snapshot);
}

void keep_banned_cpus(const Irqbalance& before, Snapshot& snapshot) {
  if (snapshot.irqbalance.bans) return;
  snapshot.irqbalance.banned_cpus = before.banned_cpus;
  snapshot.processors.reserved |= before.banned_cpus & snapshot.processors.online;
}

std::set<int> irqbalance_sockets(const Root& root) {
  constexpr std::string_view suffix = ".sock";
  std::set<int> pids;
  for (const std::string& name : root.names_in(irqbalance_directory)) {
    if (!name.ends_with(suffix)) continue;
    const auto pid =
        static_cast<int>(number_after(name.substr(0, name.size() - suffix.size()), "irqbalance").value_or(0));
    if (pid <= 0 || (root.is_live() && ::kill(pid, 0) < 0 && errno == ESRCH)) continue;
    pids.insert(pid);
  }
  return pids;
}

// "SLEEP 10 IRQ 30 LOAD 0 DIFF 0 CLASS 0 BANNED 00000030". Without its last part, the list may be cut short.
Result<IrqbalanceSetup> parse_irqbalance_setup(std::string_view reply) {
  const auto words = split(reply);
  IrqbalanceSetup setup;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "IRQ") {
      const auto irq = parse_number<unsigned>(words[i + 1]);
      if (!irq) break;
      setup.banned_irqs.insert(IrqId{*irq});
    } else if (words[i] == "BANNED") {
      const auto cpus = CpuSet::parse_mask(words[i + 1]);
      if (!cpus) break;
      setup.banned_cpus = *cpus;
      return setup;
    }
  }
  return failure("irqbalance", "cannot understand its reply " + quote(reply));
}

Result<IrqbalanceSetup> ask_irqbalance(const Root& root, int pid, Duration patience) {
  return setup_reply(root, pid, patience).and_then(parse_irqbalance_setup);
}

Result<void> send_bans(const Root& root, int pid, const std::set<IrqId>& irqs) {
  const auto command = ban_command(irqs);
  if (!command) {
    return failure("irqbalance", fmt::format("a list of {} IRQs does not fit in the {} bytes that it reads",
                                             irqs.size(), irqbalance_command_limit));
  }
  if (const auto sent = send_to_irqbalance(root, pid, *command); !sent) return failure(sent);
  return {};
}

}  // namespace nvmebalance
