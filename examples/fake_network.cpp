#include <arpa/inet.h>
#include <fmt/format.h>

#include "examples/fake_host.hpp"

namespace nvmebalance {

std::string FakeHost::add_nic(const FakeNic& nic) {
  const unsigned instance = nics_++;
  const std::string address = nic.address.empty() ? fmt::format("0000:{:02x}:00.0", 0xc1 + instance) : nic.address;
  const std::string function = add_pci_function(address, 0x020000, nic.node);
  bind_driver(function, nic.virtio ? "virtio-pci" : nic.driver);
  const std::string virtio = fmt::format("virtio{}", instance);
  const std::string device = nic.virtio ? function + '/' + virtio : function;
  const std::string directory = device + "/net/" + nic.name;
  add_interface(directory, nic.name);
  link(directory + "/device", device);

  unsigned irq = nic.first_irq.value_or(next_irq_);
  const auto affinity_of = [&](std::size_t index) { return index < nic.affinity.size() ? nic.affinity[index] : ""; };
  for (std::size_t index = 0; index < nic.handlers.size(); ++index) {
    add_interrupt(function,
                  {.irq = irq++, .handlers = nic.handlers[index], .affinity = affinity_of(index), .node = nic.node});
  }
  if (nic.handlers.empty()) {
    add_interrupt(function, {.irq = irq++,
                             .handlers = nic.virtio ? virtio + "-config" : fmt::format("ice-{}:misc", address),
                             .node = nic.node});
  }
  for (unsigned channel = 0; channel < nic.channels + nic.leftover_vectors; ++channel) {
    const auto add_vector = [&](const std::string& prefix) {
      add_interrupt(function, {.irq = irq++,
                               .handlers = prefix + std::to_string(channel),
                               .affinity = affinity_of(channel),
                               .managed = nic.managed,
                               .node = nic.node});
    };
    if (nic.handlers.empty()) add_vector(nic.virtio ? virtio + "-input." : fmt::format("ice-{}-TxRx-", nic.name));
    if (nic.virtio) add_vector(virtio + "-output.");
    if (channel >= nic.channels) continue;
    write(fmt::format("{}/queues/rx-{}/rps_cpus", directory, channel), mask_of(CpuSet::parse_list(nic.rps).value()));
    write(fmt::format("{}/queues/rx-{}/rps_flow_cnt", directory, channel), std::to_string(nic.rfs_flows));
    write(fmt::format("{}/queues/tx-{}/xps_cpus", directory, channel), mask_of({}));
  }
  return function;
}

std::string FakeHost::add_upper_interface(const std::string& name, const std::vector<std::string>& lowers) {
  std::string directory = "/sys/devices/virtual/net/" + name;
  add_interface(directory, name);
  for (const std::string& lower : lowers) {
    const std::string below = root_.resolve("/sys/class/net/" + lower).value();
    link(fmt::format("{}/lower_{}", directory, lower), below);
    link(fmt::format("{}/upper_{}", below, name), directory);
  }
  return directory;
}

void FakeHost::add_interface(const std::string& directory, const std::string& name) {
  write(directory + "/ifindex", std::to_string(++interfaces_), 0444);
  write(directory + "/type", "1", 0444);
  write(directory + "/operstate", "up", 0444);
  write(directory + "/statistics/rx_bytes", "0", 0444);
  write(directory + "/statistics/tx_bytes", "0", 0444);
  write(directory + "/queues/rx-0/rps_cpus", mask_of({}));
  write(directory + "/queues/rx-0/rps_flow_cnt", "0");
  link("/sys/class/net/" + name, directory);
}

void FakeHost::add_route(const std::string& destination, const std::string& interface) {
  if (in_addr address{}; ::inet_pton(AF_INET, destination.c_str(), &address) == 1) {
    append("/proc/net/route",
           fmt::format("{}\t{:08X}\t00000000\t0005\t0\t0\t0\tFFFFFFFF\t0\t0\t0", interface, address.s_addr));
  }
  if (in6_addr address{}; ::inet_pton(AF_INET6, destination.c_str(), &address) == 1) {
    std::string digits;
    for (const unsigned byte : address.s6_addr) digits += fmt::format("{:02x}", byte);
    append("/proc/net/ipv6_route",
           fmt::format("{0} 80 {1:032} 00 {1:032} 00000400 00000001 00000000 00000001 {2:>8}", digits, 0, interface));
  }
}

}  // namespace nvmebalance
