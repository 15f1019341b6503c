#include "daemon/store/disk/stored_segment.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/store/disk/mapped_segment.h"
#include "util/status_macros.h"

namespace tracectl {

std::string SegmentFile::Name(uint64_t id) { return absl::StrCat(id, ".seg"); }

std::optional<uint64_t> SegmentFile::IdOf(absl::string_view name) {
  uint64_t id = 0;
  if (absl::SimpleAtoi(absl::StripSuffix(name, ".seg"), &id) && Name(id) == name) return id;
  return std::nullopt;
}

SegmentFile::SegmentFile(std::shared_ptr<FileSystem> file_system, uint64_t id, bool synced)
    : file_system_(std::move(file_system)),
      name_(Name(id)),
      durability_(synced ? Durability::kSynced : Durability::kUnsynced) {}

SegmentFile::~SegmentFile() {
  // If this fails, the next start finds that nothing refers to the file.
  if (!kept_) file_system_->Remove(name_).IgnoreError();
}

absl::Status SegmentFile::Sync(absl::string_view bytes) {
  if (durability_ == Durability::kSynced) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto file, file_system_->Open(name_, FileSystem::Mode::kExisting));
  // Linux marks pages clean even if writing them failed, so a second sync alone would lie.
  if (durability_ == Durability::kSyncFailed) RETURN_IF_ERROR(file->Write(0, bytes));
  absl::Status status = file->Sync();
  durability_ = status.ok() ? Durability::kSynced : Durability::kSyncFailed;
  return status;
}

absl::Status CheckFreeSpace(FileSystem& file_system, uint64_t min_free_bytes) {
  ASSIGN_OR_RETURN(const uint64_t free_bytes, file_system.FreeBytes());
  if (free_bytes >= min_free_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the disk is full (less than ", min_free_bytes >> 20, " MiB is free)"));
}

ByteSink SegmentOutput::sink() {
  return [this](absl::string_view bytes) { return Append(bytes); };
}

absl::Status SegmentOutput::Append(absl::string_view bytes) {
  if (file_ == nullptr) {
    if (heap_.size() + bytes.size() <= options_.max_heap_bytes) {
      heap_.append(bytes.data(), bytes.size());
      return absl::OkStatus();
    }
    name_ = std::make_shared<SegmentFile>(options_.file_system, options_.id, /*synced=*/false);
    ASSIGN_OR_RETURN(file_, options_.file_system->Open(SegmentFile::Name(options_.id),
                                                       FileSystem::Mode::kCreateIfMissing));
    if (!heap_.empty()) RETURN_IF_ERROR(WriteToFile(std::exchange(heap_, {})));
  }
  return WriteToFile(bytes);
}

absl::Status SegmentOutput::WriteToFile(absl::string_view bytes) {
  RETURN_IF_ERROR(CheckFreeSpace(*options_.file_system, options_.min_free_bytes));
  RETURN_IF_ERROR(file_->Write(written_bytes_, bytes));
  written_bytes_ += bytes.size();
  return absl::OkStatus();
}

absl::StatusOr<StoredSegment> SegmentOutput::Finish() {
  StoredSegment stored{.file = std::move(name_),
                       .id = options_.id,
                       .first_stored_ns = options_.stored_ns,
                       .last_stored_ns = options_.stored_ns};
  if (file_ == nullptr) {
    heap_.shrink_to_fit();
    ASSIGN_OR_RETURN(stored.segment, Segment::Open(std::move(heap_)));
  } else {
    ASSIGN_OR_RETURN(stored.segment, MapSegment(*file_));
  }
  return stored;
}

}  // namespace tracectl
