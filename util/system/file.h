#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

// Owns a file descriptor. -1 is none.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.Release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

// The current errno as "`context`: reason", with the matching code.
absl::Status ErrnoStatus(absl::string_view context);

// Reads a small file, such as a config. Errors name the path.
absl::StatusOr<std::string> ReadWholeFile(const std::string& path, size_t max_bytes);

// Writes all of `bytes`, through short writes and interruptions. Errors start with `name`.
absl::Status WriteAll(int fd, absl::string_view bytes, absl::string_view name);

}  // namespace tracectl
