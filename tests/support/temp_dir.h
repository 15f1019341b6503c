#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// A directory that lives as long as this object. File names are relative to it, and missing
// parent directories are made.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string Path(absl::string_view name) const;

  // Both return the file's full path.
  std::string Write(absl::string_view name, absl::string_view content) const;
  std::string Append(absl::string_view name, absl::string_view content) const;

  std::string Read(absl::string_view name) const;

 private:
  std::string path_;
};

}  // namespace tracectl
