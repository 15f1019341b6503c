#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/base/call_once.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/system/file.h"

namespace tracectl {

// An unnamed file, made on first use, that is gone with this object or its process. Thread-safe.
class ScratchFile {
 public:
  explicit ScratchFile(std::string directory) : directory_(std::move(directory)) {}

  // Returns the offset that `bytes` got.
  absl::StatusOr<uint64_t> Append(absl::string_view bytes);

  // Fills `buffer` with bytes that were appended.
  absl::Status Read(uint64_t offset, std::span<char> buffer) const;

  uint64_t size() const { return size_; }
  // Only once something has been appended.
  int fd() const { return file_->get(); }

 private:
  const std::string directory_;
  absl::once_flag created_;
  absl::StatusOr<UniqueFd> file_;
  std::atomic<uint64_t> size_ = 0;
};

// Reads small pieces of a ScratchFile that mostly follow one another, with few system calls.
class ScratchWindow {
 public:
  explicit ScratchWindow(const ScratchFile& file) : file_(file) {}

  // The text lasts until the next call.
  absl::StatusOr<absl::string_view> Read(uint64_t offset, size_t size);

 private:
  const ScratchFile& file_;
  uint64_t offset_ = 0;
  std::string text_;
};

}  // namespace tracectl
