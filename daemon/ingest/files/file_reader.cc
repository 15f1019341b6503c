#include "daemon/ingest/files/file_reader.h"

#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "util/status_macros.h"
#include "util/system/file.h"

namespace tracectl {

absl::StatusOr<size_t> ReadAt(int fd, uint64_t offset, std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t size = pread(fd, &buffer[filled], buffer.size() - filled, offset + filled);
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return ErrnoStatus(absl::StrCat("cannot read byte ", offset + filled));
    if (size == 0) break;
    filled += size;
  }
  return filled;
}

// Inflates the members of a gzip file, one after another.
class FileReader::Inflater {
 public:
  explicit Inflater(int fd) : fd_(fd) { isal_inflate_init(&state_); }

  absl::StatusOr<size_t> Read(std::span<char> buffer) {
    size_t filled = 0;
    while (filled < buffer.size() && corruption_.ok()) {
      if (state_.avail_in == 0) RETURN_IF_ERROR(Refill());
      const bool starved = state_.avail_in == 0;
      const size_t size = Step(buffer.subspan(filled));
      if (starved && size == 0) break;
      filled += size;
    }
    return filled;
  }

  absl::Status damage() const {
    if (!corruption_.ok() || stage_ == Stage::kBetweenMembers) return corruption_;
    return absl::OutOfRangeError("the gzip stream is cut short");
  }

  uint64_t file_offset() const { return fetched_ - state_.avail_in; }

 private:
  enum class Stage : uint8_t { kBetweenMembers, kHeader, kBody };

  static constexpr absl::string_view kTrailingBytes =
      "bytes that are not gzip follow the gzip stream";

  absl::Status Refill() {
    ASSIGN_OR_RETURN(state_.avail_in, ReadAt(fd_, fetched_, input_));
    state_.next_in = reinterpret_cast<uint8_t*>(input_.data());
    fetched_ += state_.avail_in;
    return absl::OkStatus();
  }

  // Returns how much it wrote.
  size_t Step(std::span<char> out) {
    if (stage_ == Stage::kBetweenMembers) FindMember();
    if (stage_ == Stage::kHeader) ReadHeader();
    return stage_ == Stage::kBody ? InflateBody(out) : 0;
  }

  void FindMember() {
    // Like gzip, pass over the zeros that pad a file to whole blocks.
    for (; state_.avail_in > 0 && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
    if (state_.avail_in == 0) return;
    // ISA-L would wait for a whole header before it judges the first byte.
    if (*state_.next_in != 0x1f) return Fail(kTrailingBytes);
    isal_inflate_reset(&state_);
    header_ = {};
    stage_ = Stage::kHeader;
  }

  // isal_inflate() could read the header too, but forgets its flags if it spans two inputs.
  void ReadHeader() {
    const int result = isal_read_gzip_header(&state_, &header_);
    if (result == ISAL_END_INPUT) return;
    if (result != ISAL_DECOMP_OK) return Fail(kTrailingBytes);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    stage_ = Stage::kBody;
  }

  size_t InflateBody(std::span<char> out) {
    auto* const begin = reinterpret_cast<uint8_t*>(out.data());
    state_.next_out = begin;
    state_.avail_out = std::min<size_t>(out.size(), 1 << 30);
    const int result = isal_inflate(&state_);
    if (result == ISAL_INCORRECT_CHECKSUM) {
      Fail("the gzip checksum does not match");
    } else if (result != ISAL_DECOMP_OK) {
      Fail("the gzip stream is corrupt");
    } else if (state_.block_state == ISAL_BLOCK_FINISH) {
      stage_ = Stage::kBetweenMembers;
    }
    // On these errors ISA-L leaves avail_out wrong, and next_out past a match that it never copied.
    const bool overshot = result == ISAL_INVALID_SYMBOL || result == ISAL_INVALID_LOOKBACK;
    return std::max<ptrdiff_t>(0, state_.next_out - begin - (overshot ? ISAL_DEF_MAX_MATCH : 0));
  }

  void Fail(absl::string_view cause) { corruption_ = absl::DataLossError(cause); }

  const int fd_;
  uint64_t fetched_ = 0;
  Stage stage_ = Stage::kBetweenMembers;
  absl::Status corruption_;
  isal_gzip_header header_ = {};
  inflate_state state_;
  std::array<char, 128 << 10> input_;
};

FileReader::FileReader(int fd) : fd_(fd) {}
FileReader::FileReader(FileReader&&) noexcept = default;
FileReader& FileReader::operator=(FileReader&&) noexcept = default;
FileReader::~FileReader() = default;

absl::StatusOr<FileReader> FileReader::Open(int fd) {
  char magic[2];
  ASSIGN_OR_RETURN(const size_t size, ReadAt(fd, 0, magic));
  FileReader reader(fd);
  if (absl::string_view(magic, size) == "\x1f\x8b") {
    reader.inflater_ = std::make_unique<Inflater>(fd);
  }
  return reader;
}

absl::StatusOr<size_t> FileReader::Read(std::span<char> buffer) {
  ASSIGN_OR_RETURN(const size_t size,
                   gzipped() ? inflater_->Read(buffer) : ReadAt(fd_, offset_, buffer));
  offset_ += size;
  if (expands_too_much()) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the gzip stream expands more than ", kMaxGzipExpansion,
                     " times; if it really is a trace or a log, unpack it with gunzip"));
  }
  return size;
}

absl::Status FileReader::Skip(uint64_t bytes) {
  if (!gzipped()) {
    offset_ += bytes;
    return absl::OkStatus();
  }
  std::vector<char> discarded(std::min<uint64_t>(bytes, 256 << 10));
  while (bytes > 0) {
    const size_t wanted = std::min<uint64_t>(bytes, discarded.size());
    ASSIGN_OR_RETURN(const size_t size, Read({discarded.data(), wanted}));
    if (size < wanted) break;
    bytes -= size;
  }
  return absl::OkStatus();
}

absl::Status FileReader::damage() const {
  return gzipped() ? inflater_->damage() : absl::OkStatus();
}

uint64_t FileReader::file_offset() const { return gzipped() ? inflater_->file_offset() : offset_; }

}  // namespace tracectl
