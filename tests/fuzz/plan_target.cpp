// The input is a list of edits to a small machine, which is then read, planned, reported and captured.
// An edit is two bytes that pick a path, one that picks what happens to it, and new content up to a separator.

#include <ranges>

#include "capture/anonymise.hpp"
#include "capture/manifest.hpp"
#include "capture/recorder.hpp"
#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "report/report.hpp"
#include "targets.hpp"

namespace nvmebalance {
namespace {

constexpr char edit_separator = '\x1e';
enum class Edit { Write, Remove, Link, MakeReadOnly, Count };

// Only what is read, so that few edits are wasted.
MemoryRoot make_specimen() {
  FakeHost host{{.nodes = {{"0-1"}, {"2-3"}}, .cmdline = "isolcpus=managed_irq,3"}};
  host.add_drive({.node = -1, .queues = {{.cpus = "0-1", .affinity = "2"}, {"2-3"}}});
  host.add_drive({.queues = {{"0-3"}}, .vectors = FakeVectors::Managed, .threaded = true, .multipath = 1});
  host.load_tcp_module({.workqueue = FakeWorkqueue::Unbound});
  host.add_nic();
  host.add_upper_interface("bond0", {"eth0"});
  host.add_tcp_controller({.interface = "bond0"});
  const Recorder recorder{host.root()};
  static_cast<void>(read_snapshot(recorder));

  const ControllerActivity busy{.source = ActivitySource::Bpf,
                                .submitted = {{CpuId{2}, 9000}},
                                .queues = {{QueueId{1}, {{{CpuId{2}, 9000}}, {{CpuId{0}, 9000}}, {{CpuId{0}, 9000}}}}},
                                .wire_bytes = 1e8};
  MemoryRoot specimen = recorder.recording();
  add_manifest(specimen, Activity{.source = ActivitySource::Bpf,
                                  .controllers = {{"nvme0", busy}, {"nvme1", busy}, {"nvme2", busy}},
                                  .nic_bytes = {{"bond0", 1e8}, {"eth0", 1e8}}});
  return specimen;
}

const MemoryRoot& specimen() {
  static const MemoryRoot tree = make_specimen();
  return tree;
}

void apply_edit(MemoryRoot& tree, std::string_view edit) {
  if (edit.size() < 3) return;
  const auto byte = [&](std::size_t at) -> unsigned { return static_cast<unsigned char>(edit[at]); };
  const auto& entries = specimen().entries();
  const auto& [path, entry] = *std::next(entries.begin(), (byte(0) << 8 | byte(1)) % std::ssize(entries));
  const std::string content{edit.substr(3)};
  switch (static_cast<Edit>(byte(2) % static_cast<unsigned>(Edit::Count))) {
    case Edit::Write:
      return tree.add_file(entry.type == MemoryRoot::Entry::Type::Directory ? path + '/' + content : path, content);
    case Edit::Link: return tree.add_link(path, content);
    case Edit::MakeReadOnly: return tree.add_file(path, entry.content, 0444);
    default: return tree.remove(path);
  }
}

void capture_edited(const MemoryRoot& tree) {
  const Recorder recorder{tree};
  static_cast<void>(read_snapshot(recorder));
  Pseudonyms pseudonyms;
  static_cast<void>(anonymise(recorder.recording(), pseudonyms));
}

void fuzz_plan(std::string_view input) {
  MemoryRoot tree = specimen();
  for (const auto edit : std::views::split(input, edit_separator)) apply_edit(tree, {edit.begin(), edit.end()});

  // Capturing costs more than all the rest, so few inputs get it.
  if (input.size() % 16 == 0) capture_edited(tree);

  const Snapshot snapshot = read_snapshot(tree);
  const Activity activity = read_manifest(tree).value_or(std::nullopt).value_or(Activity{});
  const Policy policy;
  const Plan plan = make_plan(snapshot, activity, policy);
  require(plan.controllers.size() == snapshot.controllers.size(), "every controller is planned");
  for (const Change& change : plan.changes) {
    require(snapshot.settings.contains(change.setting), "a change is to a setting that was read");
    if (change.setting.kind != SettingKind::IrqAffinity) continue;
    const auto cpus = CpuSet::parse_list(change.to);
    require(cpus && !cpus->empty() && snapshot.processors.online.covers(*cpus), "a vector goes to online CPUs");
  }

  const Report report{snapshot, activity, policy, plan};
  require(to_table(report, Rows::All).find('\x1b') == std::string::npos, "no file can steer the terminal");
  static_cast<void>(to_json(report));
}

// Each writes one file as it is.
std::vector<std::string> plan_seeds() {
  std::vector<std::string> seeds;
  unsigned index = 0;
  for (const auto& [path, entry] : specimen().entries()) {
    const std::string edit{static_cast<char>(index >> 8), static_cast<char>(index), static_cast<char>(Edit::Write)};
    if (entry.type == MemoryRoot::Entry::Type::File && !entry.content.empty()) seeds.push_back(edit + entry.content);
    ++index;
  }
  return seeds;
}

}  // namespace

FuzzTarget plan_target() { return {"plan", fuzz_plan, plan_seeds}; }

}  // namespace nvmebalance
