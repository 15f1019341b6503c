#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "util/file.h"

struct gzFile_s;

namespace tracectl {

// A file that appears whole or not at all, however the program ends. It is gzipped if its name ends
// in ".gz". "-", pipes and devices are written directly.
class OutputFile {
 public:
  // Makes the missing parent directories. Fails if `path` is one of `inputs`, under any name.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path,
                                                            const std::vector<std::string>& inputs);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Without Commit, leaves whatever was at the path before.
  ~OutputFile();

  absl::Status Write(absl::string_view bytes);

  // Puts the file in place.
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  absl::Status Open();
  absl::Status GzipError() const;

  std::string path_;
  // Where the file will be, past any symbolic link, and its name until then. Empty if it is
  // written directly.
  std::string target_;
  std::string temporary_;
  UniqueFd file_;
  gzFile_s* gzip_ = nullptr;
};

}  // namespace tracectl
