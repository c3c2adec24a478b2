#include "plan/advice/reset_risk.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nvmebalance {
namespace {

bool has_another_path(const Snapshot& snapshot, const Controller& controller, const Disk& disk) {
  // Under native multipath each path is a hidden disk, with another name than the one that applications open.
  const auto is_usable_path = [&](const Disk& other) {
    return other.head == disk.head && other.name != other.head && other.is_usable;
  };
  return disk.name != disk.head && std::ranges::any_of(snapshot.controllers, [&](const Controller& other) {
           return other.name != controller.name && other.state == "live" &&
                  std::ranges::any_of(other.disks, is_usable_path);
         });
}

}  // namespace

ResetRisk reset_risk(const Snapshot& snapshot, const Controller& controller) {
  ResetRisk risk;
  for (const Disk& disk : controller.disks) {
    if (has_another_path(snapshot, controller, disk)) continue;
    risk.sole_disk = risk.sole_disk ? fmt::format("{} and {}", *risk.sole_disk, disk.head) : disk.head;
  }

  const Connection& connection = controller.connection.value();
  if (connection.net_namespace != NetNamespace::Ours) {
    risk.obstacle = fmt::format("it {} connected from another network namespace, which a reconnect may not use",
                                connection.net_namespace == NetNamespace::Other ? "was" : "may have been");
  } else if (risk.sole_disk && connection.has_tls) {
    risk.obstacle = fmt::format("it is the last path of {} and uses TLS, whose key may have gone", *risk.sole_disk);
  } else if (risk.sole_disk && connection.fails_fast) {
    risk.obstacle = fmt::format(
        "it is the last path of {} and has fast_io_fail_tmo, so a slow reconnect would fail I/O", *risk.sole_disk);
  } else if (risk.sole_disk && connection.never_retries) {
    risk.obstacle = fmt::format(
        "it is the last path of {} and its ctrl_loss_tmo is 0, so one failed attempt would delete it", *risk.sole_disk);
  }
  return risk;
}

}  // namespace nvmebalance
