#pragma once

#include <string>
#include <utility>

#include "absl/base/call_once.h"
#include "daemon/formats/trace/trace_importer.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/trace/scratch_file.h"
#include "daemon/ingest/trace/trace_loader.h"

namespace tracectl {

// The TraceFile of a file on disk.
class OpenedTrace final : public TraceFile {
 public:
  OpenedTrace(FileReader reader, std::string head, const TraceLoadOptions& options)
      : reader_(std::move(reader)),
        head_(std::move(head)),
        options_(options),
        unpacked_(options.scratch_dir) {}

  absl::string_view name() const override { return options_.file_name; }
  absl::string_view head() const override { return head_; }
  bool gzipped() const override { return reader_.gzipped(); }
  absl::StatusOr<size_t> Read(std::span<char> buffer) override;
  absl::Status Skip(uint64_t bytes) override;
  absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> buffer) override;
  absl::StatusOr<int> Descriptor() override;

  // Knows how the gzip stream ended.
  const FileReader& reader() const { return unpacker_ ? *unpacker_ : reader_; }

 private:
  absl::Status Unpack();
  absl::Status Report(const FileReader& reader) const;

  FileReader reader_;
  const std::string head_;
  const TraceLoadOptions& options_;

  absl::once_flag unpack_once_;
  absl::Status unpack_status_;
  std::optional<FileReader> unpacker_;
  ScratchFile unpacked_;
};

}  // namespace tracectl
