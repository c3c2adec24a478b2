#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <functional>
#include <thread>

#include "apply/changes.hpp"
#include "apply/writer.hpp"
#include "base/text.hpp"
#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "history/reconcile.hpp"
#include "plan/plan.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"
#include "support/values.hpp"

namespace nvmebalance {

using Status = Outcome::Status;

inline const SettingId first_vector{SettingKind::IrqAffinity, "0000:81:00.0", "q1"};   // IRQ 41, "0-3"
inline const SettingId second_vector{SettingKind::IrqAffinity, "0000:81:00.0", "q2"};  // IRQ 42, "4-7"
inline const SettingId completions{SettingKind::RqAffinity, "0000:81:00.0", "n1"};     // "1"
inline const SettingId ban_list{SettingKind::IrqbalanceBan, "irqbalance", ""};

enum class Step { Open, Read, Write, Written, WriteJournal, Rename, Renamed };

// Asks `fault` before each step, with the path or text at hand, for an errno value to fail it with.
class FaultySystem final : public SystemCalls {
 public:
  std::function<int(Step, std::string_view)> fault = [](Step, std::string_view) { return 0; };

  void fail(Step at, int error) {
    fault = [=](Step step, std::string_view) { return step == at ? error : 0; };
  }

  Result<FileDescriptor> open_setting(const DirectoryRoot& root, std::string_view path) override {
    if (const int error = fault(Step::Open, path)) return system_failure(path, error);
    return SystemCalls::open_setting(root, path);
  }
  Result<std::string> read_setting(const Root& root, std::string_view path) override {
    if (const int error = fault(Step::Read, path)) return system_failure(path, error);
    return SystemCalls::read_setting(root, path);
  }
  int write_setting(int file, std::string_view text) override {
    if (const int error = fault(Step::Write, trim(text))) return error;
    const int error = SystemCalls::write_setting(file, text);
    fault(Step::Written, trim(text));
    return error;
  }
  int write_journal(int file, std::string_view text) override {
    if (const int error = SystemCalls::write_journal(file, text.substr(0, text.size() / 2))) return error;
    if (const int error = fault(Step::WriteJournal, text)) return error;
    return SystemCalls::write_journal(file, text.substr(text.size() / 2));
  }
  int rename(int directory, const char* from, const char* to) override {
    if (const int error = fault(Step::Rename, to)) return error;
    const int error = SystemCalls::rename(directory, from, to);
    fault(Step::Renamed, to);
    return error;
  }
};

struct Wish {
  SettingId id;
  std::string to;
  Reason reason = Reason::FollowSubmitters;
};

// A made-up machine in a directory, and a writer that goes through its passes as the daemon does.
struct Bench {
  TemporaryDirectory directory;
  DirectoryRoot root = DirectoryRoot::open(directory.path()).value();
  std::shared_ptr<FaultySystem> system = std::make_shared<FaultySystem>();
  std::vector<Error> warnings;
  std::optional<Writer> writer;
  Snapshot snapshot;
  std::vector<Outcome> outcomes;

  explicit Bench(const FakeHost& host = FakeHost::standard()) {
    unpack(host.root(), directory.path());
    restart();
  }

  void restart() {
    writer.reset();
    writer.emplace(Writer::open(root, warnings, system).value());
    look();
  }
  void look() {
    const JournalState& journal = writer->journal();
    snapshot = read_snapshot(
        root, {.held = journal.settings(), .interfaces = journal.interfaces, .blocked = writer->blocked()});
    std::ignore = writer->adopt(reconcile(writer->journal(), snapshot).journal);
  }

  // On the last snapshot, however old.
  std::vector<Status> write(const std::vector<Wish>& wishes) {
    std::vector<Change> changes;
    for (const Wish& wish : wishes) {
      const Setting& setting = snapshot.settings.at(wish.id);
      changes.push_back({wish.id, "", setting.path, setting.value, wish.to, wish.reason});
    }
    return statuses(writer->apply(snapshot, changes));
  }
  Status change(const SettingId& id, const std::string& to, Reason reason = Reason::FollowSubmitters) {
    look();
    return write({{id, to, reason}}).front();
  }
  std::vector<Status> restore() {
    look();
    return statuses(writer->apply(snapshot, hand_backs(writer->journal(), snapshot)));
  }

  std::string value(const SettingId& id) const { return read_snapshot(root).settings.at(id).value; }
  void set(const SettingId& id, const std::string& text) const {
    directory.write(read_snapshot(root).settings.at(id).path.value(), text + "\n");
  }
  std::string error() const { return outcomes.at(0).error.value().message(); }
  JournalState journal() { return read_journal(root, warnings); }
  std::vector<std::string> run_files() const { return root.list("/run/nvmebalance").value(); }

  // On a busy machine even a healthy write can outlast the writer's patience.
  bool waits_for_writes = true;

 private:
  std::vector<Status> statuses(std::vector<Outcome> latest) {
    outcomes = std::move(latest);
    for (const Outcome& late :
         writer->finished(waits_for_writes ? Time::clock::now() + std::chrono::minutes{1} : Time{})) {
      *std::ranges::find(outcomes, late.change, &Outcome::change) = late;
    }
    std::vector<Status> all;
    all.reserve(outcomes.size());
    for (const Outcome& outcome : outcomes) all.push_back(outcome.status);
    return all;
  }
};

}  // namespace nvmebalance
