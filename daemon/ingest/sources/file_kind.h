#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/ingest/files/input_file.h"
#include "daemon/ingest/readers/live_reader.h"

namespace tracectl {

// What to do with a file.
struct FileKind {
  enum class Type : uint8_t {
    kLive,  // Read as it grows, in `format`.
    kTrace,
    kEmpty,      // So far.
    kForbidden,  // The daemon may not open it.
    kOther,
  };

  Type type = Type::kOther;
  const LiveFormat* format = nullptr;
  std::string reason;  // Why a file that is neither a log nor a trace is not read.
  // Whether its name says that it should be one, so that passing over it deserves a warning.
  bool deserves_warning = false;

  bool is_read() const { return type == Type::kLive || type == Type::kTrace; }
};

struct KnownFile {
  InputFile file;
  FileKind kind;
};

struct SniffHints {
  // A user named the file, so it is read even if it is temporary or tracectl's own output.
  bool named = false;
  // A log has been read under this name before.
  bool was_log = false;
};

// Tells what the file at the canonical `path` is from its first bytes, unless it is as it was
// `before`, which may be null.
absl::StatusOr<KnownFile> Examine(const std::string& path, SniffHints hints,
                                  const KnownFile* before);

}  // namespace tracectl
