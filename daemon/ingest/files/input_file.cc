#include "daemon/ingest/files/input_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "daemon/ingest/files/file_reader.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<InputFile> InputFile::At(const std::string& path) {
  ASSIGN_OR_RETURN(const OpenFile file, OpenRegular(path));
  ASSIGN_OR_RETURN(const FileReader reader, FileReader::Open(file.fd.get()));
  return InputFile(path, file.stamp, reader.gzipped());
}

absl::StatusOr<OpenFile> InputFile::Open() const {
  absl::StatusOr<OpenFile> file = OpenRegular(path_);
  if (file.ok() ? file->stamp.inode != stamp_.inode : absl::IsNotFound(file.status())) {
    return absl::AbortedError("it was renamed or removed while it was being read");
  }
  return file;
}

absl::StatusOr<std::string> InputFile::Read(uint64_t offset, size_t size) const {
  if (gzipped_ && tail_ && offset >= tail_->start) {
    return tail_->text.substr(std::min(offset, tail_->end()) - tail_->start, size);
  }
  ASSIGN_OR_RETURN(const OpenFile file, Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  RETURN_IF_ERROR(reader.Skip(offset));
  std::string text(size, '\0');
  ASSIGN_OR_RETURN(size, reader.Read(text));
  text.resize(size);
  return text;
}

absl::StatusOr<InputFile::Window> InputFile::head() const {
  if (head_) return *head_;
  ASSIGN_OR_RETURN(const OpenFile file, Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  RETURN_IF_ERROR(reader.Skip(std::max<off_t>(0, lseek(file.fd.get(), 0, SEEK_DATA))));
  Window head{.start = reader.offset()};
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

absl::StatusOr<InputFile::Window> InputFile::tail() const {
  if (tail_) return *tail_;
  ASSIGN_OR_RETURN(const OpenFile file, Open());
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(file.fd.get()));
  if (!gzipped_) RETURN_IF_ERROR(reader.Skip(stamp_.size - std::min(stamp_.size, kWindowBytes)));
  std::string buffer(gzipped_ ? 256 << 10 : std::min(stamp_.size, kWindowBytes), '\0');
  std::string text;
  size_t size = 0;
  do {
    ASSIGN_OR_RETURN(size, reader.Read(buffer));
    text.append(buffer, size - std::min(size, kWindowBytes), std::min(size, kWindowBytes));
    text.erase(0, text.size() - std::min(text.size(), kWindowBytes));
  } while (gzipped_ && size == buffer.size());
  tail_ = {reader.offset() - text.size(), text};
  return *tail_;
}

}  // namespace tracectl
