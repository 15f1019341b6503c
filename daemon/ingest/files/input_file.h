#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/files/folder.h"

namespace tracectl {

// How much of each end of a file is used to know it again.
inline constexpr size_t kWindowBytes = 256;

// A look at one regular file's text, which is inflated if it is gzipped. It holds no descriptor.
// Every read fails with Aborted once the path has passed to another file. Not thread-safe.
class InputFile {
 public:
  // Up to kWindowBytes of the text.
  struct Window {
    uint64_t start = 0;
    std::string text;

    uint64_t end() const { return start + text.size(); }
  };

  // `path` is canonical.
  InputFile(std::string path, FileStamp stamp, bool gzipped)
      : path_(std::move(path)), stamp_(stamp), gzipped_(gzipped) {}
  // Whatever is at `path` now.
  static absl::StatusOr<InputFile> At(const std::string& path);

  const std::string& path() const { return path_; }
  absl::string_view name() const { return SplitPath(path_).second; }
  const FileStamp& stamp() const { return stamp_; }
  bool gzipped() const { return gzipped_; }

  absl::StatusOr<OpenFile> Open() const;
  // Shorter than `size` where the text ends. If gzipped, it costs as much as all before it.
  absl::StatusOr<std::string> Read(uint64_t offset, size_t size) const;

  // These two are read once. The head starts past the NULs that truncation leaves under a writer
  // that does not append.
  absl::StatusOr<Window> head() const;
  absl::StatusOr<Window> tail() const;

  // Roughly how much text there is, without reading any.
  uint64_t EstimatedLength() const { return stamp_.size * (gzipped_ ? 10 : 1); }

 private:
  std::string path_;
  FileStamp stamp_;
  bool gzipped_;
  mutable std::optional<Window> head_;
  mutable std::optional<Window> tail_;
};

}  // namespace tracectl
