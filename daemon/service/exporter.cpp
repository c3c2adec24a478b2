#include "service/exporter.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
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
  if (wanted != where_) narrator_.forget();
  if (wanted.listen != where_.listen) {
    server_.reset();
    listen_again_at_ = now;
  }
  if (wanted.textfile != where_.textfile) {
    remove_textfile();
    written_at_.reset();
  }
  where_ = std::move(wanted);

  // Tried again and again: at boot the address may not be up yet.
  if (where_.listen && !server_ && now >= listen_again_at_) {
    listen_again_at_ = now + listen_retry_interval;
    if (const auto started = start_server(loop); !started)
      narrator_.complain({"metrics.listen", started.error().message()});
  }

  const auto& changes = balancer_.counters().changes;
  if (where_.textfile && (!written_at_ || now - *written_at_ >= textfile_interval || changes != written_changes_)) {
    written_at_ = now;
    written_changes_ = changes;
    if (const auto written = write_textfile(*where_.textfile); !written) {
      narrator_.complain({"metrics.textfile", written.error().message()});
    }
  }
}

Result<void> Exporter::start_server(sd_event* loop) {
  const auto& [address, port] = *where_.listen;
  auto listener = listen_on(address, port);
  if (!listener && listener.error().code == std::errc::address_family_not_supported && root_.is_live()) {
    listener = ask_for_listener("/run/nvmebalance-port.sock", address, port);
  }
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

Result<void> Exporter::write_textfile(const std::string& path) const {
  const auto target = root_.host_path(path);
  if (!target) return failure(target);
  // The folder is often another user's, so nothing that is in it already is opened.
  const std::string draft = *target + ".new";
  ::unlink(draft.c_str());
  const FileDescriptor file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)};
  if (!file) return system_failure(path, errno);

  const std::string text = render();
  errno = ENOSPC;  // what a short write means
  if (::write(file.get(), text.data(), text.size()) == std::ssize(text) && ::fchmod(file.get(), 0644) == 0 &&
      std::rename(draft.c_str(), target->c_str()) == 0) {
    return {};
  }
  const int cause = errno;
  ::unlink(draft.c_str());
  return system_failure(path, cause);
}

// A file that stayed would go on telling of a daemon that has gone.
void Exporter::remove_textfile() const {
  if (!where_.textfile) return;
  if (const auto path = root_.host_path(*where_.textfile)) ::unlink(path->c_str());
}

}  // namespace nvmebalance
