#include "clients/cli/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// For the signal handler.
std::atomic<const char*> unfinished_file = nullptr;

void RemoveUnfinishedFileAndDie(int signal) {
  if (const char* path = unfinished_file) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void RemoveOnSignals(const std::string& path) {
  unfinished_file = path.c_str();
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGXFSZ}) {
    // Under nohup, a hang-up must stay ignored.
    if (std::signal(signal, RemoveUnfinishedFileAndDie) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(
    const std::string& path, const std::vector<std::string>& inputs) {
  // "new/../a.json" is a.json, though it cannot be opened before "new" is made.
  std::error_code error;
  std::string target = std::filesystem::weakly_canonical(path, error);
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(target, input, error)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "writing ", path, " would overwrite the input ", input, "; choose another --output"));
    }
  }
  std::unique_ptr<OutputFile> file(new OutputFile(path, std::move(target)));
  if (const absl::Status status = file->Open(); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(status.message(), "; choose another --output"));
  }
  return file;
}

absl::Status OutputFile::Open() {
  if (absl::EndsWithIgnoreCase(path_, ".gz")) gzip_.emplace();
  struct stat existing = {};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (path_ == "-" || path_ == "/dev/stdout") {
    file_ = UniqueFd(dup(STDOUT_FILENO));
  } else if ((exists && !S_ISREG(existing.st_mode)) || path_.ends_with('/') || target_.empty()) {
    file_ = UniqueFd(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (!exists || access(path_.c_str(), W_OK) == 0) {
    RETURN_IF_ERROR(OpenTemporary());
    if (exists) fchmod(file_.get(), existing.st_mode & ACCESSPERMS);
  }
  return file_.valid() ? absl::OkStatus() : ErrnoStatus(absl::StrCat("cannot write ", path_));
}

absl::Status OutputFile::OpenTemporary() {
  const std::filesystem::path directory = std::filesystem::path(target_).parent_path();
  std::error_code error;
  if (!directory.empty()) std::filesystem::create_directories(directory, error);
  if (error) {
    return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot make ", directory.native()));
  }
  // Watches pass over *.tmp.
  temporary_ =
      directory / absl::StrCat(".tracectl-", getpid(), "-", absl::GetCurrentTimeNanos(), ".tmp");
  RemoveOnSignals(temporary_);
  file_ = UniqueFd(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
  return file_.valid() ? absl::OkStatus() : ErrnoStatus(absl::StrCat("cannot write ", path_));
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  unfinished_file = nullptr;
}

absl::Status OutputFile::Write(absl::string_view bytes) {
  return WriteAll(file_.get(), gzip_ ? gzip_->Encode(bytes, /*last=*/false) : bytes, path_);
}

absl::Status OutputFile::Commit() {
  if (gzip_) RETURN_IF_ERROR(WriteAll(file_.get(), gzip_->Encode("", /*last=*/true), path_));
  // Network file systems report a full disk only now.
  if (close(file_.Release()) != 0) return ErrnoStatus(path_);
  if (temporary_.empty()) return absl::OkStatus();
  // Renaming over a file makes ext4 write the new one out first, which takes a fifth of a
  // `convert`.
  const char* const from = temporary_.c_str();
  const bool exchanged = renameat2(AT_FDCWD, from, AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0;
  if ((exchanged ? unlink(from) : std::rename(from, target_.c_str())) != 0)
    return ErrnoStatus(path_);
  return absl::OkStatus();
}

}  // namespace tracectl
