#include "daemon/ingest/rotation/part_reader.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/rotation/fingerprint.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Enough for the parser to keep several cores busy.
constexpr size_t kReadBytes = 2 << 20;

absl::Status Overwritten() {
  return absl::AbortedError("it was truncated while it was being read");
}

}  // namespace

absl::StatusOr<PartReader> PartReader::Open(const InputFile& file, stored::Part* part) {
  ASSIGN_OR_RETURN(OpenFile opened, file.Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(opened.fd.get()));
  RETURN_IF_ERROR(reader.Skip(part->offset() - part->tail().size()));
  return PartReader(std::move(opened), std::move(reader), part);
}

absl::StatusOr<absl::string_view> PartReader::Read(absl::string_view prefix) {
  const bool gzipped = reader_.gzipped();
  if (!gzipped && stamp().size < part_->offset()) return Overwritten();
  const size_t wanted = gzipped ? kReadBytes : std::min(kReadBytes, stamp().size - part_->offset());
  const size_t overlap = gzipped ? part_->offset() - reader_.offset() : part_->tail().size();
  if (overlap > part_->tail().size()) return Overwritten();

  // [ room for the prefix, whose end first holds the overlap ][ new text ]
  const size_t room = std::max(prefix.size(), kWindowBytes);
  if (buffer_size_ < room + wanted) {
    buffer_size_ = 2 * room + wanted;
    buffer_ = std::make_unique_for_overwrite<char[]>(buffer_size_);
  }
  char* const text = buffer_.get() + room;
  ASSIGN_OR_RETURN(const size_t size, Fetch({text - overlap, overlap + wanted}, overlap));
  at_end_ = size < kReadBytes;
  std::ranges::copy(prefix, text - prefix.size());
  return absl::string_view(text - prefix.size(), prefix.size() + size);
}

// Returns how much follows the overlap.
absl::StatusOr<size_t> PartReader::Fetch(std::span<char> buffer, size_t overlap) {
  const absl::StatusOr<size_t> size =
      reader_.gzipped() ? reader_.Read(buffer)
                        : ReadAt(file_.fd.get(), part_->offset() - overlap, buffer);
  if (absl::IsResourceExhausted(size.status())) {
    refusal_ = size.status();
    return 0;
  }
  RETURN_IF_ERROR(size.status());
  const absl::string_view text(buffer.data(), *size);
  if (overlap > 0) {
    tail_ = std::string(text.substr(0, overlap));
    if (!Matches(part_->tail(), tail_)) return Overwritten();
  }
  // A part that has just begun has no tail, but its head is known.
  if (part_->offset() == part_->start() &&
      !Matches(part_->head(), text.substr(0, part_->head().size()))) {
    return Overwritten();
  }
  return *size - overlap;
}

void PartReader::Advance(absl::string_view text) {
  // So far, the tail is all that there is.
  if (tail_.size() < kWindowBytes && tail_.size() + text.size() > part_->head().size()) {
    SetHead(absl::StrCat(tail_, text.substr(0, kWindowBytes)), *part_);
  }
  absl::StrAppend(&tail_, text.substr(text.size() - std::min(text.size(), kWindowBytes)));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kWindowBytes));
  SetTail(tail_, *part_);
  part_->set_offset(part_->offset() + text.size());
  part_->clear_size();
}

}  // namespace tracectl
