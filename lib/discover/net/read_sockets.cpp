#include "discover/net/read_sockets.hpp"

#include <algorithm>
#include <set>

#include "discover/net/netlink.hpp"

namespace nvmebalance::reading {
namespace {

using SocketsByTarget = std::map<Endpoint, std::vector<Socket>>;

// The sockets that a live controller must have: one for each queue, the admin queue included.
// A socket does not say which controller owns it, so controllers to one target are told apart by source and count.
struct Claim {
  const Controller* controller = nullptr;
  Endpoint target;
  std::optional<IpAddress> source;
  std::size_t sockets = 0;
};

std::vector<Claim> read_claims(DeviceFiles& files, const std::vector<Controller>& controllers) {
  std::vector<Claim> claims;
  for (const Controller& controller : controllers) {
    const auto target = controller.connection ? target_of(*controller.connection) : std::nullopt;
    if (!target || !controller.is_live()) continue;
    const auto queues = files.number<unsigned>(controller.path + "/queue_count");
    claims.push_back({&controller, *target, source_of(*controller.connection), queues.value_or(1)});
  }
  return claims;
}

// Whether some of the counts add up to exactly `sum`.
bool can_add_up_to(const std::vector<std::size_t>& counts, std::size_t sum) {
  std::set<std::size_t> sums{0};
  for (const std::size_t count : counts) {
    for (const std::size_t earlier : std::vector(sums.begin(), sums.end())) {
      if (earlier + count <= sum) sums.insert(earlier + count);
    }
  }
  return sums.contains(sum);
}

NetNamespace namespace_of(const Claim& claim, const std::vector<Claim>& claims, const std::vector<Socket>& to_target) {
  const auto is_from_source = [&](const Socket& socket) {
    return !claim.source || IpAddress::parse(socket.local_address) == claim.source;
  };
  const auto found = static_cast<std::size_t>(std::ranges::count_if(to_target, is_from_source));
  std::size_t claimed = 0, claimed_by_rivals = 0;
  std::vector<std::size_t> rivals;  // The claims of other controllers to the same sockets.
  for (const Claim& other : claims) {
    if (other.target != claim.target) continue;
    claimed += other.sockets;
    if (&other == &claim || (claim.source && other.source && other.source != claim.source)) continue;
    rivals.push_back(other.sockets);
    claimed_by_rivals += other.sockets;
  }
  // The source that sysfs shows is the admin queue's. With several routes, the other queues can have another.
  if (found > 0 && to_target.size() >= claimed) return NetNamespace::Ours;
  if (found >= claim.sockets + claimed_by_rivals) return NetNamespace::Ours;
  // Some controller lacks its sockets. This one has them only if no other explanation fits the count.
  if (found < claim.sockets) return NetNamespace::Other;
  const bool fits_with_it = can_add_up_to(rivals, found - claim.sockets);
  if (fits_with_it == can_add_up_to(rivals, found)) return NetNamespace::Unknown;
  return fits_with_it ? NetNamespace::Ours : NetNamespace::Other;
}

Result<SocketsByTarget> list_sockets(const std::vector<Controller>& controllers) {
  SocketsByTarget sockets;
  for (const Controller& controller : controllers) {
    const auto target = controller.connection ? target_of(*controller.connection) : std::nullopt;
    if (target) sockets.try_emplace(*target);
  }
  return ask_sockets(sockets).map([&] { return std::move(sockets); });
}

}  // namespace

void read_sockets(DeviceFiles& files, std::vector<Controller>& controllers) {
  std::vector<Claim> claims = read_claims(files, controllers);
  auto sockets = list_sockets(controllers);
  const auto judge = [&](const Claim& claim) {
    return sockets ? namespace_of(claim, claims, sockets->at(claim.target)) : NetNamespace::Unknown;
  };
  const auto has_stopped = [&](const Claim& claim) {
    return files.text(claim.controller->path + "/state") != claim.controller->state;
  };
  if (std::ranges::any_of(claims, [&](const Claim& claim) { return judge(claim) != NetNamespace::Ours; })) {
    // A controller that began to reset after we read its state has closed its sockets. So list them again, and
    // judge only the controllers that are live both before and after that.
    std::erase_if(claims, has_stopped);
    sockets = list_sockets(controllers);
    std::erase_if(claims, has_stopped);
  }
  if (!sockets) files.warn("sock_diag", sockets.error().cause);

  for (Controller& controller : controllers) {
    if (!controller.connection) continue;
    Connection& connection = *controller.connection;
    const auto claim = std::ranges::find(claims, &controller, &Claim::controller);
    if (claim != claims.end()) connection.net_namespace = judge(*claim);
    const auto target = target_of(connection);
    if (sockets && target && connection.net_namespace == NetNamespace::Ours) connection.sockets = sockets->at(*target);
  }
}

}  // namespace nvmebalance::reading
