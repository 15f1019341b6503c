#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_builder.h"
#include "daemon/model/diagnostics.h"

// The seam for a format that is read whole. docs/traces.md says how to add one.

namespace tracectl {

// A format is known by this much of a file's start, after inflating.
inline constexpr size_t kRecognitionBytes = 64 << 10;

struct Recognition {
  enum Verdict : uint8_t {
    kNo,
    kBlank,      // Nothing but white space, so far.
    kTrace,      // Or too little of one to rule that out. It may still be refused once it is read.
    kOwnOutput,  // A trace that tracectl's export or convert wrote.
    kRefused,    // It is akin to this format, and so no log, but cannot be imported.
  };

  Verdict verdict = kNo;
  std::string reason;  // Why it is refused, and the remedy.
};

// The content of a trace's file, inflated if it is gzipped. Its calls also report progress, and
// fail once the load is cancelled. Gzip that is cut or corrupt just ends early, and the loader says
// so. Not thread-safe, but for ReadAt().
class TraceFile {
 public:
  virtual ~TraceFile() = default;

  virtual absl::string_view name() const = 0;  // Without its directory.
  virtual absl::string_view head() const = 0;  // What it was recognised by.
  virtual bool gzipped() const = 0;

  // From front to back. Read() returns fewer bytes than fit only at the end.
  virtual absl::StatusOr<size_t> Read(std::span<char> buffer) = 0;
  virtual absl::Status Skip(uint64_t bytes) = 0;

  // In any order, whatever Read() has passed. A gzipped file is first unpacked to the disk.
  virtual absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> buffer) = 0;
  // Likewise, for a library that does its own reading. The descriptor is borrowed.
  virtual absl::StatusOr<int> Descriptor() = 0;
};

struct TraceImporter {
  // `head` is the file's first kRecognitionBytes, or all of it. Every watched file is asked about,
  // so this must be quick to say no.
  Recognition (*recognise)(absl::string_view head, absl::string_view file_name);

  // Gives `builder` all that the file holds. Damage is no error, but a diagnostic. InvalidArgument
  // refuses the file until it changes; the message gives the cause and remedy, but not the name.
  absl::Status (*import)(TraceFile& file, TraceBuilder& builder);

  // Those of its own diagnostics that make a trace partial.
  std::span<const DiagnosticKind> losses;
  // Two ranks may write the same bytes, so that no file is taken for a copy of another.
  bool ranks_may_agree = false;
  // The names, less any ".gz", of the files that a profiler writes beside one called `file_name`,
  // and that repeat some of its events. Those are skipped once it has been read. May be null.
  std::vector<std::string> (*abridgements)(absl::string_view file_name) = nullptr;
};

}  // namespace tracectl
