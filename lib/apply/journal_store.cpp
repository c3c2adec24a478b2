#include "apply/journal_store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "apply/journal.hpp"
#include "base/runtime_directory.hpp"
#include "base/text.hpp"
#include "fs/write_file.hpp"

namespace nvmebalance {
namespace {

constexpr const char* journal_name = "journal";
constexpr const char* draft_name = "journal.new";

Result<FileDescriptor> open_runtime_directory(const DirectoryRoot& root) {
  if (const auto made = make_directories(root, runtime_directory); !made) return failure(made);
  return root.open_file(runtime_directory, O_PATH | O_DIRECTORY);
}

tl::unexpected<Error> explain_lock_failure(const Error& error) {
  if (error.code != std::errc::permission_denied) return tl::unexpected(error);
  return tl::unexpected(Error{error.where, error.cause + ": changing this machine takes root", error.code});
}

std::string describe_lock_holder(const Root& root, off_t pid) {
  std::string command = root.is_live() ? root.read(fmt::format("/proc/{}/cmdline", pid)).value_or("") : "";
  std::ranges::replace(command, '\0', ' ');
  return command.empty() ? fmt::format("pid {}", pid) : fmt::format("pid {}, {}", pid, quote(trim(command)));
}

// A missing journal is an empty one.
Result<std::string> journal_text(const Root& root) {
  auto text = root.read(journal_path);
  if (is_missing(text)) return format_journal({});
  return text;
}

}  // namespace

JournalState read_journal(const Root& root, std::vector<Error>& warnings) {
  auto parsed = journal_text(root).and_then(parse_journal);
  if (!parsed) {
    warnings.push_back(parsed.error());
    return {};
  }
  if (const auto unknown = report_unknown_lines(parsed->journal)) warnings.push_back(*unknown);
  if (parsed->damage) warnings.push_back(*parsed->damage);
  return std::move(parsed->journal);
}

Result<JournalStore> JournalStore::lock(const DirectoryRoot& root, SystemCalls& system) {
  auto directory = open_runtime_directory(root);
  if (!directory) return explain_lock_failure(directory.error());
  // Not readable by others, who could otherwise lock us out.
  const std::string path = runtime_path("lock");
  auto file = root.open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  if (!file) return explain_lock_failure(file.error());

  // The length of the locked range is the holder's pid. That needs no room in /run, and cannot go stale.
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = ::getpid()};
  if (::fcntl(file->get(), F_OFD_SETLK, &range) == 0)
    return JournalStore{root, system, std::move(*directory), std::move(*file)};
  if (errno != EAGAIN && errno != EACCES) return system_failure(path, errno);
  const bool named = ::fcntl(file->get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  return tl::unexpected(
      Error{path,
            fmt::format("another nvmebalance is already running ({}), and only one may write at a time",
                        named ? describe_lock_holder(root, range.l_len) : "it has just ended"),
            std::make_error_code(std::errc::device_or_resource_busy)});
}

Result<JournalState> JournalStore::load(std::vector<Error>& warnings) {
  const auto text = journal_text(*root_);
  auto parsed = text.and_then(parse_journal);
  if (!parsed) return failure(parsed);
  ::unlinkat(directory_.get(), draft_name, 0);
  if (const auto unknown = report_unknown_lines(parsed->journal)) warnings.push_back(*unknown);
  if (!parsed->damage) {
    saved_ = parsed->journal;
    return std::move(parsed->journal);
  }

  // A link takes no room, and leaves the journal in place should we die now. Named by content, so it is kept once.
  const std::string aside = fmt::format("journal.damaged-{:08x}", std::hash<std::string>{}(*text) & 0xffffffffU);
  const bool kept =
      ::linkat(directory_.get(), journal_name, directory_.get(), aside.c_str(), 0) == 0 || errno == EEXIST;
  const std::string fate =
      kept ? "is kept as " + runtime_path(aside) : "could not be kept: " + std::generic_category().message(errno);
  warnings.push_back(
      {parsed->damage->where,
       fmt::format("damaged journal: {}; the {} changes that can be read are still in use, and the file {}",
                   parsed->damage->cause, parsed->journal.held.size(), fate)});
  if (const auto mended = save(parsed->journal); !mended) warnings.push_back(mended.error());
  return std::move(parsed->journal);
}

bool JournalStore::is_lock_lost() const {
  struct stat file{};
  return ::fstat(lock_.get(), &file) == 0 && file.st_nlink == 0;
}

bool JournalStore::is_lost() const {
  return is_lock_lost() || (saved_ && *saved_ != JournalState{} && !root_->exists(journal_path));
}

Result<void> JournalStore::save(const JournalState& journal) {
  if (is_lock_lost()) {
    auto again = lock(*root_, *system_);
    if (!again) return failure(again);
    *this = std::move(*again);
  }
  if (journal == saved_ && !is_lost()) return {};
  const bool empty = journal == JournalState{};
  int error = empty ? 0 : replace(format_journal(journal));
  // With no room, it is better to forget refusals than to go on claiming what has been handed back.
  if (empty || (error != 0 && journal.held.empty() && journal.unknown_lines.empty())) {
    saved_.reset();
    if (::unlinkat(directory_.get(), journal_name, 0) != 0 && errno != ENOENT) error = errno;
  }
  if (error != 0) return system_failure(journal_path, error);
  saved_ = journal;
  return {};
}

// No fsync: what the journal describes is lost with the power too.
int JournalStore::replace(std::string_view text) {
  const FileDescriptor draft{::openat(directory_.get(), draft_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)};
  int error = draft && ::fchmod(draft.get(), 0644) == 0 ? 0 : errno;
  if (error == 0) error = system_->write_journal(draft.get(), text);
  if (error == 0) error = system_->rename(directory_.get(), draft_name, journal_name);
  if (error != 0) ::unlinkat(directory_.get(), draft_name, 0);
  return error;
}

}  // namespace nvmebalance
