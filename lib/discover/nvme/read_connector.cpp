#include "discover/nvme/read_connector.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"

namespace nvmebalance::reading {
namespace {

// In the order of Connector. A capture stores one of these.
constexpr std::array<std::string_view, 5> connector_words{"unknown", "discovery.conf", "config.json", "stas", "csi"};

// The options and values in one of nvme-cli's files, without its comments.
std::set<std::string, std::less<>> words_in(const Root& root, std::string_view path) {
  std::set<std::string, std::less<>> words;
  const std::string text = root.read(path).value_or("");
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with('#')) continue;
    for (const std::string_view word : split(line, " \t=\",[]{}")) words.emplace(word);
  }
  return words;
}

// `targets` has an address or an NQN on each line.
Connector find_connector(const Root& root, const std::string& targets) {
  const auto names_a_target = [&](const auto& words) {
    return std::ranges::any_of(split(targets, "\n"), [&](std::string_view target) { return words.contains(target); });
  };
  const auto json = words_in(root, "/etc/nvme/config.json");
  const auto discovery = words_in(root, "/etc/nvme/discovery.conf");
  if (names_a_target(json)) return Connector::ConfigJson;
  if (names_a_target(discovery)) return Connector::DiscoveryConf;
  if (root.exists("/etc/stas/stacd.conf")) return Connector::Stas;
  // A discovery controller may well have another address than the targets that it lists.
  if (!discovery.empty()) return Connector::DiscoveryConf;
  if (root.exists("/var/lib/kubelet")) return Connector::Csi;
  return json.contains("traddr") ? Connector::ConfigJson : Connector::Unknown;
}

Result<std::string> connector_word(const Root& root, const std::string& targets) {
  return std::string{connector_words.at(static_cast<std::size_t>(find_connector(root, targets)))};
}

}  // namespace

Connector read_connector(const Root& root, const std::vector<Controller>& controllers) {
  std::set<std::string_view> distinct;
  for (const Controller& controller : controllers) {
    if (controller.connection) distinct.insert({controller.connection->traddr, controller.nqn});
  }
  if (distinct.empty()) return Connector::Unknown;
  std::string targets;
  for (const std::string_view target : distinct) targets.append(target) += '\n';

  // These files may be on the very storage that has stalled. They also hold keys, and a capture does not see this call.
  const std::string captured = runtime_path("captured/connector");
  auto word = root.is_live() ? failure(captured, "only a capture has it") : root.read(captured);
  if (!word) word = root.call_with_deadline("/etc/nvme", connector_word, targets);
  const auto* found = std::ranges::find(connector_words, trim(word.value_or("")));
  if (found == connector_words.end()) return Connector::Unknown;
  root.note(captured, std::string{*found} + '\n');
  return static_cast<Connector>(found - connector_words.begin());
}

}  // namespace nvmebalance::reading
