#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/ingest/rotation/fingerprint.h"
#include "daemon/model/time.h"

// Decides what became of the files of one log, from facts alone. The log is written under its base
// name, such as "train.log", and rotated to others. Each file that has been read is a part.

namespace tracectl {

// What has been read.
struct ReadHistory {
  struct Part {
    uint64_t inode = 0;
    bool ends_source = true;  // No later part goes on with it.
  };

  std::vector<Part> parts;
  // Whether the last of them is the newest of the log, which the next file goes on with. If not,
  // all are other writers'.
  bool has_newest = false;
  bool ends_in_line = false;  // The newest part does.
  int64_t last_event_ns = 0;  // Of the source of that part.
};

// What one file is like now.
struct FileFacts {
  std::string name;
  bool is_base = false;
  bool gzipped = false;
  uint64_t inode = 0;
  int64_t modified_ns = 0;
  size_t head_bytes = kWindowBytes;  // See InputFile::head().
  bool starts_with_nuls = false;
  // How it stands to each part, and to each file. Where these are too short, it is kDifferent.
  std::vector<Likeness> to_part;
  std::vector<Likeness> to_file;
  // When its events happened. Empty if that is unknown.
  Extent events;
};

// Files are given by their index. One that is in none of the lists is empty, or a copy of another.
struct ReadPlan {
  // For each part, the file that has it now.
  std::vector<std::optional<size_t>> holders;
  // Whether the newest part's holder has only its start. What is written between the copying and
  // the truncating of a log is in no file, but may have been read.
  bool newest_is_cut = false;
  // The files that the log goes on in, oldest first.
  std::vector<size_t> next_files;
  // Whether they follow the newest part. If not, the log was begun anew.
  bool continues = false;
  // Whether the first of them is better left for a moment, as it may be something else by then.
  bool should_wait = false;
  // The new files that are named like rotations, but were written alongside the log.
  std::vector<size_t> other_writers;

  bool operator==(const ReadPlan&) const = default;
};

// How much of a line shows whether it is the start of one.
inline constexpr size_t kLineShapeBytes = 12;

ReadPlan PlanReads(const ReadHistory& history, std::span<const FileFacts> files);

}  // namespace tracectl
