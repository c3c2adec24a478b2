// The small parsers. The first byte picks one.

#include <algorithm>
#include <array>

#include "apply/journal.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "discover/block/block_mounts.hpp"
#include "discover/irq/interrupt_names.hpp"
#include "discover/irq/irqbalance.hpp"
#include "discover/net/read_nic.hpp"
#include "discover/nvme/find_controllers.hpp"
#include "discover/pci/firmware_tables.hpp"
#include "model/irq_list.hpp"
#include "targets.hpp"

namespace nvmebalance {
namespace {

void fuzz_cpu_set(std::string_view text) {
  for (const auto& cpus : {CpuSet::parse_list(text), CpuSet::parse_mask(text)}) {
    if (!cpus) continue;
    require(CpuSet::parse_list(cpus->list()) == cpus, "a list reads back");
    require(CpuSet::parse_mask(cpus->mask()) == cpus, "a mask reads back");
  }
}

void fuzz_duration(std::string_view text) {
  const auto duration = parse_duration(text);
  require(!duration || parse_duration(to_string(*duration)) == duration, "a duration reads back");
}

void fuzz_escapes(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  require(std::ranges::none_of(printable(text) + quote(text) + shell_word(text), is_control), "text stays text");
}

void fuzz_journal(std::string_view text) {
  const auto journal = parse_journal(text);
  if (!journal) return;
  const auto again = parse_journal(format_journal(journal->journal));
  require(again && !again->damage && again->journal == journal->journal, "a journal reads back");
}

void fuzz_irqbalance(std::string_view text) {
  static_cast<void>(parse_irqbalance_setup(text));
  const auto irqs = parse_irq_list(text);
  require(!irqs || parse_irq_list(irq_list(*irqs)) == irqs, "a list of IRQs reads back");
}

void fuzz_kernel_names(std::string_view text) {
  static_cast<void>(reading::parse_interrupts(text));
  static_cast<void>(reading::DiskName::parse(text));
  static_cast<void>(reading::parse_queue_handler(text));
  static_cast<void>(reading::queues_named_by(text, "eth0"));
}

void fuzz_mounts(std::string_view text) { static_cast<void>(parse_mountinfo(text)); }

// Random bytes seldom get past a table's header, so they are tried behind a right one too.
void fuzz_firmware(std::string_view bytes) {
  std::string table = std::string(48, '\2').append(bytes);
  for (unsigned byte = 0; byte < 4; ++byte) table[4 + byte] = static_cast<char>(table.size() >> (8 * byte));
  static_cast<void>(parse_srat(bytes));
  static_cast<void>(parse_dmar(bytes));
  static_cast<void>(parse_srat(table.replace(0, 4, "SRAT")));
  static_cast<void>(parse_dmar(table.replace(0, 4, "DMAR")));
}

using namespace std::string_view_literals;

struct SmallParser {
  void (*run)(std::string_view);
  std::array<std::string_view, 2> seeds;
};

constexpr std::array<SmallParser, 8> small_parsers{{
    {fuzz_cpu_set, {"0-3,8, 16383\n", "00000010,000000ff\n"}},
    {fuzz_duration, {"1.5 min", "500ms"}},
    {fuzz_escapes, {"it's \x1b[0m", "\xc3\xa9\xe2\x80\xae"}},
    {fuzz_journal,
     {"nvmebalance-journal 1\nheld irq-affinity device=0000:81:00.0 item=q1 original=0-7 written=5 intended=6 "
      "incarnation=9 exposed=0 reason=follow-submitters\nend\n",
      "nvmebalance-journal 1\nrefused rq-affinity device=nvme0%20x item=n1\nyielded rps device=eth0 item=rx-0\nend\n"}},
    {fuzz_irqbalance, {"SLEEP 10 IRQ 30 LOAD 0 DIFF 0 CLASS 0 BANNED 00000030", "30,41-42"}},
    {fuzz_kernel_names, {"  CPU0 CPU1\n 41: 5 0 ITS-MSI 524289 Edge  nvme0q1, ice-eth0-TxRx-3\n", "nvme0c1n2"}},
    {fuzz_mounts,
     {"36 35 259:1 / /my\\040data rw shared:1 - ext4 /dev/nvme0n1p1 rw\n",
      "40 36 0:50 / /o rw - overlay overlay rw,lowerdir=/a:/b,upperdir=/c\n"}},
    {fuzz_firmware,
     {"\0\x10\1\2\1\0\0\0\0\0\0\0\0\0\0\0"sv,
      "\0\0\x18\0\0\0\0\0\0\0\0\0\0\0\0\0\1\x08\0\0\0\x80\1\0\3\0\x14\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0"sv}},
}};

void fuzz_text(std::string_view input) {
  if (!input.empty()) small_parsers[static_cast<unsigned char>(input[0]) % small_parsers.size()].run(input.substr(1));
}

std::vector<std::string> text_seeds() {
  std::vector<std::string> seeds;
  for (std::size_t index = 0; index < small_parsers.size(); ++index) {
    for (const auto seed : small_parsers[index].seeds) seeds.push_back(static_cast<char>(index) + std::string{seed});
  }
  return seeds;
}

}  // namespace

FuzzTarget text_target() { return {"text", fuzz_text, text_seeds}; }

}  // namespace nvmebalance
