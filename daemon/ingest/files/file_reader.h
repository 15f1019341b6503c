#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tracectl {

// Past its first kGzipAllowanceBytes of text, a gzip file may expand at most this many times.
// Traces reach about 50 and logs about 100; only padding and bombs go beyond.
inline constexpr uint64_t kMaxGzipExpansion = 250;
inline constexpr uint64_t kGzipAllowanceBytes = 64 << 20;

// Reads the file's own bytes at `offset`, and returns fewer than fit only at its end. Thread-safe.
absl::StatusOr<size_t> ReadAt(int fd, uint64_t offset, std::span<char> buffer);

// Reads a file's text from front to back, inflating it if it starts with gzip's magic, whatever
// its name. It borrows the descriptor and leaves its position alone. Errors do not name the file.
// Not thread-safe.
class FileReader {
 public:
  static absl::StatusOr<FileReader> Open(int fd);

  FileReader(FileReader&&) noexcept;
  FileReader& operator=(FileReader&&) noexcept;
  ~FileReader();

  // Returns fewer bytes than fit only where the text ends for now; if the file then grows, the
  // next call goes on. Cut or corrupt gzip gives all that inflates and then ends: see damage().
  // Fails on an I/O error, and with ResourceExhausted past the limit on expansion.
  absl::StatusOr<size_t> Read(std::span<char> buffer);

  // Passes over `bytes` of text. A plain file is not read, so offset() may then lie past its end;
  // gzip stops at the end of its text.
  absl::Status Skip(uint64_t bytes);

  // After a short Read(): OK if the text ended where it should, OutOfRange if the gzip stream is
  // cut short (it may still be being written), and DataLoss if it is corrupt.
  absl::Status damage() const;

  // Whether Read() failed because of the limit on expansion.
  bool expands_too_much() const {
    return offset_ > kGzipAllowanceBytes + kMaxGzipExpansion * file_offset();
  }

  int fd() const { return fd_; }
  bool gzipped() const { return inflater_ != nullptr; }
  // How much text has been returned or skipped.
  uint64_t offset() const { return offset_; }
  // How much of the file that took, for progress.
  uint64_t file_offset() const;

 private:
  class Inflater;

  explicit FileReader(int fd);

  int fd_;
  uint64_t offset_ = 0;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace tracectl
