#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/protobuf/fields.h"
#include "daemon/formats/trace/trace_importer.h"
#include "daemon/model/diagnostics.h"

namespace tracectl::xplane {

// A field that lies in the file, or a stretch of fields.
struct Stretch {
  uint64_t size() const { return end - begin; }

  uint64_t begin = 0;
  uint64_t end = 0;
};

// Walks the messages of a file that is one message, and holds only a window of it. Not thread-safe.
class SpaceReader {
 public:
  static constexpr Stretch kWholeFile = {0, UINT64_MAX};

  explicit SpaceReader(TraceFile& file) : file_(file) {}

  // Calls `visit` with the number and the body of each field of `message` that has bytes. It stops
  // where the message is cut or damaged, and notes that.
  absl::Status ForEachField(Stretch message,
                            absl::FunctionRef<absl::Status(uint32_t id, Stretch body)> visit);

  // Calls `decode` with the bytes of `body`, unless they are too many, and notes any damage.
  absl::Status Decode(Stretch body, absl::FunctionRef<void(absl::string_view)> decode);

  // The whole fields that `message` begins with: about `bytes` of them, and at least one. It takes
  // them off `message`, and calls `visit` with each one's number and bytes. What it cannot give, it
  // notes and takes off too. The text lasts until the next call.
  absl::StatusOr<absl::string_view> TakeFields(
      Stretch& message, size_t bytes,
      absl::FunctionRef<void(uint32_t id, absl::string_view field)> visit);

  Diagnostics& diagnostics() { return diagnostics_; }

 private:
  // Fewer than `size` bytes only at the end of the file.
  absl::StatusOr<absl::string_view> Read(uint64_t offset, size_t size);
  absl::Status NoteDamage(uint64_t offset);

  TraceFile& file_;
  uint64_t window_offset_ = 0;
  std::string window_;
  Diagnostics diagnostics_;
};

}  // namespace tracectl::xplane
