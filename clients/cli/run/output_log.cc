#include "clients/cli/run/output_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/cli/run/line_stamper.h"
#include "clients/cli/terminal.h"
#include "util/status_macros.h"
#include "util/system/file.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// Lets lines gather, so that a job that prints much does not open the file for each.
constexpr absl::Duration kRestBetweenWrites = absl::Milliseconds(20);

std::string LossNotice(int64_t bytes) {
  return absl::StrCat(LineStamper::Stamp(absl::Now()), "tracectl: ", FormatBytes(bytes),
                      " of output were not kept here, because the disk was slow or full\n");
}

}  // namespace

OutputLog::OutputLog(Options options)
    : options_(std::move(options)), thread_(&OutputLog::WriteUntilStopped, this) {}

OutputLog::~OutputLog() {
  {
    const absl::MutexLock lock(&mu_);
    stopping_ = true;
  }
  thread_.join();
}

void OutputLog::Append(absl::string_view lines) {
  const absl::MutexLock lock(&mu_);
  if (waiting_.size() < options_.max_waiting_bytes) {
    waiting_.append(lines.data(), lines.size());
  } else {
    dropped_bytes_ += static_cast<int64_t>(lines.size());
  }
}

void OutputLog::Flush(absl::Duration timeout) {
  const absl::MutexLock lock(&mu_);
  mu_.AwaitWithTimeout(absl::Condition(this, &OutputLog::IsIdle), timeout);
}

void OutputLog::WriteUntilStopped() {
  bool warned = false;
  const auto warn_once = [&warned](const absl::Status& status) {
    if (status.ok() || std::exchange(warned, true)) return;
    PrintWarning(absl::StrCat("the job goes on, but its output is not kept: ", status.message()));
  };
  warn_once(options_.prepare());
  for (int64_t failed_bytes = 0;; absl::SleepFor(kRestBetweenWrites)) {
    std::string lines;
    {
      const absl::MutexLock lock(&mu_);
      writing_ = false;
      mu_.Await(absl::Condition(this, &OutputLog::HasWork));
      if (waiting_.empty()) return;
      writing_ = true;
      lines.swap(waiting_);
      if (dropped_bytes_ > 0) lines += LossNotice(std::exchange(dropped_bytes_, 0));
    }
    // A write that failed may have left half a line.
    const absl::Status status =
        Write(failed_bytes > 0 ? absl::StrCat("\n", LossNotice(failed_bytes), lines) : lines);
    failed_bytes = status.ok() ? 0 : failed_bytes + static_cast<int64_t>(lines.size());
    warn_once(status);
  }
}

// Closing the file each time is what shows it to the other clients of NFS.
absl::Status OutputLog::Write(absl::string_view lines) {
  const std::string& path = options_.path;
  const UniqueFd file(
      open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file.valid()) return ErrnoStatus(path);
  RETURN_IF_ERROR(WriteAll(file.get(), lines, path));
  if (lseek(file.get(), 0, SEEK_CUR) < options_.max_file_bytes) return absl::OkStatus();
  return std::rename(path.c_str(), (path + ".1").c_str()) == 0 ? absl::OkStatus()
                                                               : ErrnoStatus(path);
}

}  // namespace tracectl
