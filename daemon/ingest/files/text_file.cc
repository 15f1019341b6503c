#include "daemon/ingest/files/text_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "daemon/ingest/files/file_reader.h"
#include "util/status_macros.h"

namespace tracectl {

bool SameText(absl::string_view before, absl::string_view now) {
  return before == now ||
         std::ranges::equal(before, now, [](char old, char c) { return old == c || old == '\0'; });
}

absl::StatusOr<OpenFile> TextFile::Open() const {
  absl::StatusOr<OpenFile> file = OpenRegularAt(directory_, name_);
  if (file.ok() ? file->stamp.inode != stamp_.inode : absl::IsNotFound(file.status())) {
    return absl::AbortedError("it was renamed or removed while it was being read");
  }
  return file;
}

absl::StatusOr<std::string> TextFile::Read(uint64_t offset, size_t size) const {
  ASSIGN_OR_RETURN(const OpenFile file, Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  RETURN_IF_ERROR(reader.Skip(offset));
  std::string text(size, '\0');
  ASSIGN_OR_RETURN(size, reader.Read(text));
  text.resize(size);
  return text;
}

absl::StatusOr<TextFile::Head> TextFile::head() const {
  if (head_) return *head_;
  ASSIGN_OR_RETURN(const OpenFile file, Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  RETURN_IF_ERROR(reader.Skip(std::max<off_t>(0, lseek(file.fd.get(), 0, SEEK_DATA))));
  Head head{.start = reader.offset()};
  std::array<char, 4096> buffer;
  for (size_t size = buffer.size(); size == buffer.size() && head.text.size() < kWindowBytes;) {
    ASSIGN_OR_RETURN(size, reader.Read(buffer));
    absl::string_view text(buffer.data(), size);
    if (head.text.empty()) {
      const size_t nuls = std::min(text.find_first_not_of('\0'), size);
      head.start += nuls;
      text.remove_prefix(nuls);
    }
    head.text.append(text.data(), std::min(text.size(), kWindowBytes - head.text.size()));
  }
  head_ = head;
  return head;
}

absl::StatusOr<uint64_t> TextFile::length() const {
  if (!gzipped_) return stamp_.size;
  if (!length_) {
    ASSIGN_OR_RETURN(const OpenFile file, Open());
    ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
    RETURN_IF_ERROR(reader.Skip(UINT64_MAX));
    length_ = reader.offset();
  }
  return *length_;
}

}  // namespace tracectl
