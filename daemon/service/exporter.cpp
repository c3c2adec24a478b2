#include "service/exporter.hpp"

#include <ctime>
#include <fstream>

#include "service/listener.hpp"

namespace nvmebalance {
namespace {

constexpr Duration textfile_interval = std::chrono::seconds{10};
constexpr Duration listen_retry_interval = std::chrono::seconds{30};

}  // namespace

std::uint64_t own_resident_bytes() {
  std::uint64_t pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> pages >> resident_pages;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

void Exporter::publish(sd_event* loop, Time now) {
  Policy::Metrics wanted = balancer_.policy().metrics;
  if (dry_run_) wanted.textfile.reset();
  if (wanted != where_) events_.forget();
  if (wanted.listen != where_.listen) {
    server_.reset();
    helpers_answer_.reset();
    listen_again_at_ = now;
  }
  if (wanted.textfile != where_.textfile) {
    textfile_.reset();
    if (wanted.textfile) textfile_.emplace(root_, *wanted.textfile);
    written_at_.reset();
  }
  where_ = std::move(wanted);

  // Tried again and again: at boot the address may not be up yet.
  if (where_.listen && !server_ && now >= listen_again_at_) {
    listen_again_at_ = now + listen_retry_interval;
    if (const auto started = open_port(loop); !started)
      events_.log_error({"metrics.listen", started.error().message()});
  }

  const auto& changes = balancer_.counters().changes;
  if (textfile_ && (!written_at_ || now - *written_at_ >= textfile_interval || changes != written_changes_)) {
    written_at_ = now;
    written_changes_ = changes;
    if (const auto written = textfile_->replace(render()); !written) {
      events_.log_error({"metrics.textfile", written.error().message()});
    }
  }
}

Result<void> Exporter::open_port(sd_event* loop) {
  const auto& [address, port] = *where_.listen;
  auto listener = listen_on(address, port);
  if (listener || listener.error().code != std::errc::address_family_not_supported || !root_.is_live()) {
    return start_server(loop, std::move(listener));
  }
  helpers_answer_.reset();
  auto connection = ask_for_listener("/run/nvmebalance-port.sock", address, port);
  if (!connection) return failure(connection);
  helper_ = std::move(*connection);
  return helpers_answer_.emplace([this, loop] { take_helpers_answer(loop); }).await_input(loop, helper_.get());
}

void Exporter::take_helpers_answer(sd_event* loop) {
  helpers_answer_->set_events(0);
  const auto started = start_server(loop, receive_listener(helper_, where_.listen->address, where_.listen->port));
  helper_ = FileDescriptor{};
  if (!started) events_.log_error({"metrics.listen", started.error().message()});
}

Result<void> Exporter::start_server(sd_event* loop, Result<FileDescriptor> listener) {
  if (!listener) return failure(listener);
  auto server = MetricsServer::start(loop, std::move(*listener), [this] { return render(); });
  if (!server) return failure(server);
  server_ = std::move(*server);
  return {};
}

std::string Exporter::render() const {
  DaemonCounters counters = balancer_.counters();
  counters.cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  counters.resident_bytes = own_resident_bytes();
  return to_metrics(balancer_.report(), counters);
}

}  // namespace nvmebalance
