#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "clients/cli/gzip_encoder.h"
#include "util/system/file.h"

namespace tracectl {

// A file that appears whole or not at all, however the program ends. It is gzipped if its name ends
// in ".gz". "-", pipes and devices are written directly. A program has one at a time.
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
  OutputFile(std::string path, std::string target)
      : path_(std::move(path)), target_(std::move(target)) {}

  absl::Status Open();
  absl::Status OpenTemporary();

  std::string path_;
  std::string target_;     // `path_`, past any symbolic links.
  std::string temporary_;  // Empty if the file is written directly.
  UniqueFd file_;
  std::optional<GzipEncoder> gzip_;
};

}  // namespace tracectl
