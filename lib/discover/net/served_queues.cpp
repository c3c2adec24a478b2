#include "discover/net/served_queues.hpp"

#include <algorithm>
#include <climits>

#include "base/text.hpp"

namespace nvmebalance::reading {
namespace {

// The number of the notification block in gve's "gve-ntfy-blk5@pci:0000:00:04.0" or, on 5.10, "eth0-ntfy-block.5".
std::optional<unsigned> gve_block_of(std::string_view handler) {
  const std::size_t start = handler.find("-ntfy-");
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = handler.substr(start, handler.find('@') - start);
  const auto block = number_after(rest, "-ntfy-blk");
  return block ? block : number_after(rest, "-ntfy-block.");
}

}  // namespace

bool names_device(std::string_view handler, std::string_view name) {
  constexpr std::string_view separators = "-_@: ";
  const std::size_t start = name.empty() ? std::string_view::npos : handler.find(name);
  if (start == std::string_view::npos) return false;
  const std::size_t end = start + name.size();
  return (start == 0 || mentions(separators, handler.substr(start - 1, 1))) &&
         mentions(separators, handler.substr(end, 1));
}

ServedQueues queues_named_by(std::string_view handler, std::string_view interface) {
  std::string name{handler.substr(0, handler.find('@'))};
  const bool has_interface = names_device(name, interface);
  if (has_interface) name.erase(name.find(interface), interface.size());
  name = lower_case(name);
  if (name.ends_with("-virtqueues")) return {0, 0};
  if (mentions(name, "fdir") || mentions(name, ":ctrl-")) return {};
  // mana's vector 0 is for control.
  if (const auto vector = number_after(name, "mana_msi"); vector > 0U && vector <= highest_nic_queue) {
    return {*vector - 1, *vector - 1};
  }

  const auto words = split(name, "-_.: ");
  bool receives = false;
  bool transmits = false;
  bool is_channel = has_interface && words.size() == 1;  // "eth0-3"
  std::optional<unsigned> index;
  for (const std::string_view word : words) {
    const std::string_view letters = word.substr(0, word.find_first_of("0123456789"));
    const bool says_receive = letters == "rx" || letters == "input";
    const bool says_transmit = letters == "tx" || letters == "output";
    const bool says_channel = letters == "txrx" || letters == "rxtx" || letters == "comp" || letters == "fp" ||
                              letters == "q" || letters == "qp";
    receives |= says_receive;
    transmits |= says_transmit;
    is_channel |= says_channel;
    const auto digits = number_after(word, letters);
    if (digits && (letters.empty() || says_receive || says_transmit || says_channel)) index = digits;
  }
  if (index > highest_nic_queue) return {};
  if (is_channel && !receives && !transmits) return {index, index};
  return {receives ? index : std::nullopt, transmits ? index : std::nullopt};
}

void split_shared_numbering(const std::map<IrqId, std::string>& handlers, Nic& nic) {
  const auto is_block = [](const auto& entry) { return gve_block_of(entry.second).has_value(); };
  const auto half = static_cast<unsigned>(std::ranges::count_if(handlers, is_block) / 2);
  std::optional<unsigned> first_transmit;
  for (NicVector& served : nic.vectors) {
    // gve's first half transmits, and its second half receives.
    if (const auto block = gve_block_of(handlers.at(served.vector.irq))) {
      served.transmit_queue = block < half ? block : std::nullopt;
      served.receive_queue = block < half ? std::nullopt : std::optional{*block - half};
    }
    if (served.transmit_queue) first_transmit = std::min(first_transmit.value_or(UINT_MAX), *served.transmit_queue);
  }
  // bnxt's separate transmit vectors count on from its last receive vector.
  if (nic.receive_queues.empty() || first_transmit != nic.receive_queues.size()) return;
  for (NicVector& served : nic.vectors) {
    if (served.transmit_queue) *served.transmit_queue -= *first_transmit;
  }
}

void take_queues_from(const std::map<unsigned, IrqId>& irqs, std::optional<unsigned> NicVector::* queue, Nic& nic) {
  if (irqs.empty()) return;
  std::map<IrqId, unsigned> lowest;
  for (const auto& [index, irq] : irqs) lowest.try_emplace(irq, index);
  for (NicVector& served : nic.vectors) {
    const auto found = lowest.find(served.vector.irq);
    served.*queue = found == lowest.end() ? std::nullopt : std::optional{found->second};
  }
}

}  // namespace nvmebalance::reading
