#include "service/service.hpp"

#include <systemd/sd-daemon.h>

#include <csignal>

#include "base/text.hpp"
#include "inputs.hpp"
#include "signals.hpp"

namespace nvmebalance {
namespace {

// Events come in bursts, and one pass serves a whole burst.
constexpr Duration burst_length{500};
// Polled, since a ConfigMap changes by a swap of links that is easy to miss with inotify.
constexpr Duration policy_check_interval = std::chrono::seconds{5};

}  // namespace

void Service::block_signals() {
  const sigset_t signals = signal_set({SIGHUP, SIGTERM, SIGINT});
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Service::Service(const DirectoryRoot& root, const Options& options, Balancer& balancer, spdlog::logger& log)
    : root_{root}, options_{options}, balancer_{balancer}, log_{log}, exporter_{root, balancer, log, options.dry_run} {}

Result<void> Service::run() {
  if (auto ready = set_up(); !ready) return ready;
  pass();
  if (options_.reload_on_change) policy_timer_.ring_at(Time::clock::now() + policy_check_interval);
  sd_notify(0, "READY=1");
  const int result = sd_event_loop(loop_.get());
  sd_notify(0, "STOPPING=1");
  if (result < 0) return system_failure("sd_event_loop", -result);
  return {};
}

Result<void> Service::set_up() {
  sd_event* loop = nullptr;
  if (const int result = sd_event_new(&loop); result < 0) return system_failure("sd_event_new", -result);
  loop_.reset(loop);
  if (const int result = sd_event_set_watchdog(loop, 1); result < 0) return system_failure("watchdog", -result);

  if (root_.is_live()) {
    if (const auto listening = listen_for_hotplug(); !listening) {
      log_.warn(log_message(listening.error().message() + "; new devices wait for the timed rescan"));
    }
  }
  if (!options_.dry_run) start_control_server();
  return timer_.await_time(loop)
      .and_then([&] { return policy_timer_.await_time(loop); })
      .and_then([&] { return hangup_.await_signal(loop, SIGHUP); })
      .and_then([&] { return terminate_.await_signal(loop, SIGTERM); })
      .and_then([&] { return interrupt_.await_signal(loop, SIGINT); });
}

void Service::start_control_server() {
  control_.reset();
  auto started = ControlServer::start(loop_.get(), root_, [this](StatusQuestion question) { return answer(question); });
  if (started) {
    control_ = std::move(*started);
  } else {
    log_.warn(log_message(started.error().message() + "; `nvmebalance status` will not work"));
  }
}

Result<void> Service::listen_for_hotplug() {
  auto opened = Uevents::open();
  if (!opened) return failure(opened);
  uevents_ = std::move(*opened);
  return hotplug_.await_input(loop_.get(), uevents_->fd());
}

void Service::take_events() {
  if (!uevents_) {
    if (root_.is_live()) balancer_.loop().engine().note_missed_events();
    return;
  }
  const Time now = Time::clock::now();
  for (const MachineEvent& event : uevents_->receive()) {
    if (balancer_.loop().notice(event, now)) timer_.ring_by(now + burst_length);
  }
}

void Service::pass() {
  take_events();  // first, or the values that a reset has changed would look like somebody's tuning
  const Time start = Time::clock::now();
  // Whoever deletes the journal may well have deleted the socket beside it.
  if (balancer_.pass(start) && control_ && !root_.exists(control::socket_path())) start_control_server();
  exporter_.publish(loop_.get(), start);
  answers_.clear();
  if (control_) control_->answer_those_waiting();

  const std::string status = balancer_.status() + (refused_policy_ ? "; the last reload failed" : "");
  if (std::exchange(status_, status) != status) sd_notifyf(0, "STATUS=%s", printable(status).c_str());
  const Time end = Time::clock::now();
  timer_.ring_at(end + balancer_.loop().pause_after_pass(end));
}

const std::string* Service::answer(StatusQuestion question) {
  const Time now = Time::clock::now();
  const bool must_begin_sampling = balancer_.loop().attend(now);
  timer_.ring_by(must_begin_sampling ? now : now + balancer_.loop().pause_after_pass(now));
  if (!balancer_.loop().is_sample_fresh(now)) return nullptr;

  const auto [known, is_new] = answers_.try_emplace(question);
  if (is_new) known->second = balancer_.status_json(question, now, WallTime::clock::now());
  return &known->second;
}

Result<Policy> Service::read_policy() const {
  return load_policy(options_.config, root_).map([](const LoadedPolicy& loaded) { return loaded.policy; });
}

void Service::check_policy() {
  if (read_policy() != refused_policy_.value_or(balancer_.policy())) reload();
  policy_timer_.ring_at(Time::clock::now() + policy_check_interval);
}

void Service::reload() {
  sd_notify(0, "RELOADING=1");
  take_events();
  const Result<Policy> policy = read_policy();
  const auto reloaded = policy.and_then([&](const Policy& valid) { return balancer_.reload(valid); });
  refused_policy_ = reloaded ? std::nullopt : std::optional{policy};
  if (reloaded) {
    log_.info(log_message("reloaded the policy"));
  } else {
    log_.error(log_message(reloaded.error().message() + "; keeping the last good policy"));
  }
  pass();
  sd_notify(0, "READY=1");
}

void Service::stop() {
  take_events();
  sd_event_exit(loop_.get(), 0);
}

}  // namespace nvmebalance
