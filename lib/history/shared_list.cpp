#include "history/shared_list.hpp"

#include "model/irq_list.hpp"

namespace nvmebalance {

SharedList divide_list(const JournalEntry& entry, std::string_view present) {
  std::set<IrqId> sent = irqs_in(entry.written);
  sent.merge(irqs_in(entry.intended.value_or("")));
  const std::set<IrqId> theirs = irqs_in(entry.original);
  SharedList list;
  for (const IrqId irq : irqs_in(present))
    (sent.contains(irq) && !theirs.contains(irq) ? list.ours : list.theirs).insert(irq);
  return list;
}

std::optional<JournalEntry> reconcile_list(JournalEntry entry, const std::string& present) {
  const SharedList list = divide_list(entry, present);
  if (list.ours.empty()) return std::nullopt;
  entry.original = irq_list(list.theirs);
  entry.written = present;
  entry.intended.reset();
  return entry;
}

}  // namespace nvmebalance
