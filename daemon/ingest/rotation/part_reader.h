#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/files/input_file.h"
#include "daemon/ingest/rotation/resume_state.pb.h"

namespace tracectl {

// Reads what a file holds beyond a part, up to the size that it had when it was opened.
class PartReader {
 public:
  // Borrows `part`.
  static absl::StatusOr<PartReader> Open(const InputFile& file, stored::Part* part);

  // Returns `prefix` followed by the next text; just `prefix` at the end. One system call fetches
  // that text together with the end of what came before, so a file that was truncated and has
  // grown again fails with Aborted, whenever that happens.
  absl::StatusOr<absl::string_view> Read(absl::string_view prefix);
  // Adds the start of that text to the part. If it is not all, this reader is spent.
  void Advance(absl::string_view text);

  const FileStamp& stamp() const { return file_.stamp; }
  bool at_end() const { return at_end_; }
  // How far the file itself has been read.
  uint64_t file_offset() const {
    return reader_.gzipped() ? reader_.file_offset() : part_->offset();
  }
  // Why a gzipped file ended early.
  absl::Status damage() const { return refusal_.ok() ? reader_.damage() : refusal_; }

 private:
  PartReader(OpenFile file, FileReader reader, stored::Part* part)
      : file_(std::move(file)), reader_(std::move(reader)), part_(part) {}

  absl::StatusOr<size_t> Fetch(std::span<char> buffer, size_t overlap);

  OpenFile file_;
  FileReader reader_;
  stored::Part* part_;
  std::string tail_;  // The text of the part's tail.
  std::unique_ptr<char[]> buffer_;
  size_t buffer_size_ = 0;
  bool at_end_ = false;
  absl::Status refusal_;
};

}  // namespace tracectl
