#pragma once

#include <string>

#include "base/text.hpp"
#include "examples/fake_host.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"

namespace nvmebalance {

// Each vector of nvme0 is on the wrong node: IRQ 41 serves CPUs 0-3, and IRQ 42 CPUs 4-7.
inline FakeHost crossed_host(FakeVectors vectors = FakeVectors::Writable) {
  FakeHost host;
  host.add_drive({.queues = {{"0-3", "6"}, {"4-7", "1"}}, .vectors = vectors});
  return host;
}

// A made-up host in a directory, for --root.
class FakeDirectory : public TemporaryDirectory {
 public:
  explicit FakeDirectory(const FakeHost& host = crossed_host()) { unpack(host.root(), path()); }

  static std::string affinity_file(unsigned irq) { return "/proc/irq/" + std::to_string(irq) + "/smp_affinity_list"; }
  std::string affinity(unsigned irq) const { return std::string{trim(read(affinity_file(irq)))}; }
  void set_affinity(unsigned irq, const std::string& cpus) const { write(affinity_file(irq), cpus + '\n'); }
  void set_policy(std::string_view text) const { write("/etc/nvmebalance/policy.yaml", text); }

  bool is_crossed() const { return affinity(41) == "6" && affinity(42) == "1"; }
  bool is_placed() const { return is_one_of(41, "0123") && is_one_of(42, "4567"); }
  bool is_one_of(unsigned irq, std::string_view digits) const {
    const std::string value = affinity(irq);
    return value.size() == 1 && digits.find(value) != std::string_view::npos;
  }
};

}  // namespace nvmebalance
