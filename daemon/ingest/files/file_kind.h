#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/ingest/files/folder.h"

namespace tracectl {

// What to do with a file.
struct FileKind {
  enum class Type : uint8_t {
    kLog,
    kTrace,
    kEmpty,  // So far.
    kOther,
  };

  Type type = Type::kOther;
  bool gzipped = false;
  std::string reason;  // Why a file that is neither a log nor a trace is not read.
  // Whether its name says that it should be one, so that passing over it deserves a warning.
  bool disappoints = false;
};

struct SniffHints {
  // A user named the file, so it is read even if it is temporary or tracectl's own output.
  bool named = false;
  // A log has been read under this name before.
  bool was_log = false;
};

// Tells what a file is from its first bytes.
absl::StatusOr<FileKind> Sniff(int directory, const std::string& name, const FileStamp& stamp,
                               SniffHints hints);

}  // namespace tracectl
