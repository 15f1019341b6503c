#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/store/disk/file_system.h"
#include "daemon/store/segment/segment.h"
#include "daemon/store/segment/segment_writer.h"

namespace tracectl {

// The name of a segment in the store's directory. The file is removed along with this object,
// unless the catalog may refer to it.
class SegmentFile {
 public:
  static std::string Name(uint64_t id);
  // Unset if `name` is no segment's.
  static std::optional<uint64_t> IdOf(absl::string_view name);

  SegmentFile(std::shared_ptr<FileSystem> file_system, uint64_t id, bool synced);
  SegmentFile(const SegmentFile&) = delete;
  SegmentFile& operator=(const SegmentFile&) = delete;
  ~SegmentFile();

  // Makes the file, whose content is `bytes`, durable. For one thread at a time.
  absl::Status Sync(absl::string_view bytes);

  // Whether the file outlives this object.
  void set_kept(bool kept) { kept_ = kept; }

 private:
  enum class Durability : uint8_t { kUnsynced, kSyncFailed, kSynced };

  const std::shared_ptr<FileSystem> file_system_;
  const std::string name_;
  Durability durability_;
  std::atomic<bool> kept_ = false;
};

// A segment with its place in the store.
struct StoredSegment {
  std::shared_ptr<const Segment> segment;
  // Null for a small segment, which lives on the heap and is committed as a row of the catalog.
  std::shared_ptr<SegmentFile> file;
  uint64_t id = 0;
  // When its first and its last events were stored.
  int64_t first_stored_ns = 0;
  int64_t last_stored_ns = 0;

  uint64_t bytes() const { return segment->bytes().size(); }
};

using StoredSegments = std::vector<StoredSegment>;

// ResourceExhausted if less than `min_free_bytes` of the disk is free.
absl::Status CheckFreeSpace(FileSystem& file_system, uint64_t min_free_bytes);

// Receives one segment's bytes: on the heap while they are few, and in a file from then on.
// Destroying it before Finish() leaves nothing behind.
class SegmentOutput {
 public:
  struct Options {
    std::shared_ptr<FileSystem> file_system;
    uint64_t id = 0;
    int64_t stored_ns = 0;
    size_t max_heap_bytes = 0;
    uint64_t min_free_bytes = 0;
  };

  explicit SegmentOutput(Options options) : options_(std::move(options)) {}

  // Borrows this object.
  ByteSink sink();
  absl::Status Append(absl::string_view bytes);
  absl::StatusOr<StoredSegment> Finish();

 private:
  absl::Status WriteToFile(absl::string_view bytes);

  const Options options_;
  std::string heap_;
  std::shared_ptr<SegmentFile> name_;
  std::unique_ptr<StoreFile> file_;
  uint64_t written_bytes_ = 0;
};

}  // namespace tracectl
