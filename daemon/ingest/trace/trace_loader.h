#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/formats/trace/trace_importer.h"
#include "daemon/model/diagnostics.h"
#include "daemon/model/source_info.h"
#include "daemon/model/time.h"
#include "daemon/model/track.h"
#include "daemon/store/segment/segment_writer.h"
#include "util/cancellation.h"

namespace tracectl {

struct TraceLoadOptions {
  std::string file_name;  // Without its directory. Some formats have a rank or a host only there.
  RoleNames role_names;
  // Where unnamed files hold what does not fit the heap.
  std::string scratch_dir;
  // Told how many bytes of the file itself have been read: often, from any thread, one at a time.
  std::function<void(uint64_t file_bytes)> progress;
  Cancellation cancellation;

  // Null: the one that recognises the file.
  const TraceImporter* importer = nullptr;
  // How much text one thread parses at a time.
  size_t chunk_bytes = 512 << 10;
  // How many bytes of events are sorted at a time. A trace with more goes through `scratch_dir`.
  size_t run_bytes = 2 << 20;
};

// What is known about a trace besides its events.
struct LoadedTrace {
  Layout layout;  // Ranks and hosts are set only where the file names them.
  Diagnostics diagnostics;
  SourceState state = SourceState::kComplete;  // Or kPartial.
  std::string message;                         // Why it is partial; does not name the file.
  std::string reader;                          // Such as "kineto".
  Clock clock = Clock::kWall;
  Extent extent;  // Leaves out stray times.
};

// Reads the trace in `fd`, plain or gzipped, into one segment, and finishes `writer`. It
// uses all cores, and a heap that does not grow with the number of events. The same file always
// gives the same tracks, lanes and ordinals.
//
// A cut or damaged trace is no error. A file that is empty, is no trace or is past a limit fails
// with InvalidArgument, which will not change until the file does. Any other error comes from the
// file system, the writer or the cancellation. Errors do not name the file, and after one the
// segment is of no use.
absl::StatusOr<LoadedTrace> LoadTrace(int fd, const TraceLoadOptions& options,
                                      SegmentWriter& writer);

}  // namespace tracectl
