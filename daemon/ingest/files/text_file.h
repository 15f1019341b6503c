#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/files/folder.h"

namespace tracectl {

// How much of each end of a file is remembered, to know it again.
inline constexpr size_t kWindowBytes = 256;

// Whether `now` reads as `before` did. A NUL stands for any byte, because NFS shows NULs in the
// place of what another node has yet to flush.
bool SameText(absl::string_view before, absl::string_view now);

// A look at one regular file's text, which is inflated if it is gzipped. It holds no descriptor.
// Every read fails with Aborted once the name has passed to another file. Not thread-safe.
class TextFile {
 public:
  struct Head {
    uint64_t start =
        0;             // Past the NULs that truncation leaves under a writer that does not append.
    std::string text;  // Up to kWindowBytes from there.
  };

  // Borrows `directory`.
  TextFile(int directory, std::string name, FileStamp stamp, bool gzipped)
      : directory_(directory), name_(std::move(name)), stamp_(stamp), gzipped_(gzipped) {}

  const std::string& name() const { return name_; }
  const FileStamp& stamp() const { return stamp_; }
  bool gzipped() const { return gzipped_; }

  absl::StatusOr<OpenFile> Open() const;
  // Shorter than `size` where the text ends. If gzipped, it costs as much as all before it.
  absl::StatusOr<std::string> Read(uint64_t offset, size_t size) const;
  // These two are read once.
  absl::StatusOr<Head> head() const;
  absl::StatusOr<uint64_t> length() const;

  // Roughly how much text there is, without reading any.
  uint64_t EstimatedLength() const { return stamp_.size * (gzipped_ ? 10 : 1); }

 private:
  int directory_;
  std::string name_;
  FileStamp stamp_;
  bool gzipped_;
  mutable std::optional<Head> head_;
  mutable std::optional<uint64_t> length_;
};

}  // namespace tracectl
