#include "daemon/ingest/trace/opened_trace.h"

#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<size_t> OpenedTrace::Read(std::span<char> buffer) {
  ASSIGN_OR_RETURN(const size_t size, reader_.Read(buffer));
  RETURN_IF_ERROR(Report(reader_));
  return size;
}

absl::Status OpenedTrace::Skip(uint64_t bytes) {
  RETURN_IF_ERROR(reader_.Skip(bytes));
  return Report(reader_);
}

absl::StatusOr<size_t> OpenedTrace::ReadAt(uint64_t offset, std::span<char> buffer) {
  ASSIGN_OR_RETURN(const int fd, Descriptor());
  return tracectl::ReadAt(fd, offset, buffer);
}

absl::StatusOr<int> OpenedTrace::Descriptor() {
  if (!gzipped()) return reader_.fd();
  absl::call_once(unpack_once_, [this] { unpack_status_ = Unpack(); });
  RETURN_IF_ERROR(unpack_status_);
  return unpacked_.fd();
}

absl::Status OpenedTrace::Unpack() {
  ASSIGN_OR_RETURN(unpacker_, FileReader::Open(reader_.fd()));
  std::string buffer(options_.chunk_bytes, '\0');
  for (size_t size = buffer.size(); size == buffer.size();) {
    ASSIGN_OR_RETURN(size, unpacker_->Read(buffer));
    RETURN_IF_ERROR(unpacked_.Append({buffer.data(), size}).status());
    RETURN_IF_ERROR(Report(*unpacker_));
  }
  return absl::OkStatus();
}

absl::Status OpenedTrace::Report(const FileReader& reader) const {
  if (options_.progress) options_.progress(reader.file_offset());
  return options_.cancellation.Check();
}

}  // namespace tracectl
