#include "daemon/ingest/trace/scratch_file.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/files/file_reader.h"
#include "util/status_macros.h"
#include "util/system/directory.h"
#include "util/system/priority.h"

namespace tracectl {

absl::StatusOr<uint64_t> ScratchFile::Append(absl::string_view bytes) {
  constexpr size_t kMaxWriteBytes = 256 << 10;  // The kernel may take milliseconds over more.
  absl::call_once(created_, [this] { file_ = OpenUnnamedFile(directory_); });
  RETURN_IF_ERROR(WithContext("cannot make a scratch file", file_.status()));
  const uint64_t offset = size_.fetch_add(bytes.size());
  for (size_t done = 0; done < bytes.size();) {
    GiveWayToUrgentWork();
    const absl::string_view piece = bytes.substr(done, kMaxWriteBytes);
    const ssize_t size = pwrite(file_->get(), piece.data(), piece.size(), offset + done);
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return ErrnoStatus(absl::StrCat("cannot write a scratch file in ", directory_));
    done += size;
  }
  return offset;
}

absl::Status ScratchFile::Read(uint64_t offset, std::span<char> buffer) const {
  ASSIGN_OR_RETURN(const size_t size, ReadAt(file_->get(), offset, buffer));
  if (size == buffer.size()) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("a scratch file in ", directory_, " is cut short"));
}

absl::StatusOr<absl::string_view> ScratchWindow::Read(uint64_t offset, size_t size) {
  constexpr uint64_t kWindowBytes = 8 << 10;
  if (offset < offset_ || offset + size > offset_ + text_.size()) {
    // A child's end comes before its parent's, so the next piece may lie a little way back.
    offset_ = offset - std::min(offset, kWindowBytes / 4);
    text_.resize(std::min(file_.size() - offset_, size + kWindowBytes));
    RETURN_IF_ERROR(file_.Read(offset_, text_));
  }
  return absl::string_view(text_).substr(offset - offset_, size);
}

}  // namespace tracectl
