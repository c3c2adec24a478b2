#include "commands/commands.hpp"
#include "console.hpp"
#include "inputs.hpp"
#include "service/service.hpp"

namespace nvmebalance {

ExitStatus daemon_command(const Options& options) {
  // First of all, so that every thread inherits the mask and an early SIGHUP does not end us.
  Service::block_signals();

  const auto source = open_directory_source(options);
  if (!source) return console::refuse(source.error());
  const DirectoryRoot& root = *source->directory;
  const auto loaded = load_policy(options.config, root);
  if (!loaded) return console::refuse(loaded.error());

  std::optional<Writer> writer;
  if (!options.dry_run) {
    std::vector<Error> warnings;
    auto opened = Writer::open(root, warnings);
    console::warn(warnings);
    if (!opened) return console::fail(opened.error());
    writer.emplace(std::move(*opened));
  }

  spdlog::logger log = make_logger();
  Balancer balancer{root, std::move(writer), log};
  if (const auto set = balancer.set_policy(loaded->policy); !set) return console::fail(set.error());
  const auto served = Service{root, options, balancer, log}.run();
  if (!served) log.error(log_message(served.error().message()));
  const bool restored = balancer.finish();
  return served && restored ? ExitStatus::Done : ExitStatus::Failed;
}

}  // namespace nvmebalance
