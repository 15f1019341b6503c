#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/files/text_file.h"
#include "daemon/ingest/resume_state.pb.h"

// Works out what became of the files of a log. Names prove nothing, as rotation shifts them, and
// neither do inodes, which are reused and which copying changes. They only say where to look first:
// what decides is the text.

namespace tracectl {

// Whether the file is the one that all of `part` was read from, untouched since.
bool Unchanged(const TextFile& file, const stored::Part& part);

// Whether the file and `part` have the same head, for as far as both go.
absl::StatusOr<bool> BeginsAs(const TextFile& file, const stored::Part& part);

// Whether the file has the text that was read as `part`, and perhaps more.
absl::StatusOr<bool> Holds(const TextFile& file, const stored::Part& part);

// Whether the file has some of that text, from its start, and no more.
absl::StatusOr<bool> HoldsStartOf(const TextFile& file, const stored::Part& part);

// How much of two lines must have the same shape for both to be the start of a line.
inline constexpr size_t kShapeBytes = 12;

// Whether `head`, the first text of a new file, goes on with a line that `previous` ends in the
// middle of. It does unless it looks like the start of a line there.
bool ContinuesLine(absl::string_view head, const stored::Part& previous);

struct PartMatch {
  // For each part, the file that has it now, or null.
  std::vector<const TextFile*> holders;
  // Whether the last holder has only the start of its part. What is written between the copying
  // and the truncating of a log is in no file, but may have been read.
  bool last_is_cut = false;
  // The files whose text is new. Every other file is a copy, finished or not, of one of these or of
  // a holder.
  std::vector<const TextFile*> new_files;
};

class PartMatcher {
 public:
  // `base` is the name that the log is written under.
  explicit PartMatcher(std::string base) : base_(std::move(base)) {}

  using FileTest = absl::FunctionRef<absl::StatusOr<bool>(const TextFile&)>;

  // `parts` come oldest first. Rotated files that are Unchanged() are not opened. `is_later` tells
  // a short run that opens with the same banner as the last part from a cut copy of that part.
  absl::StatusOr<PartMatch> Match(std::span<const stored::Part* const> parts,
                                  std::span<const TextFile> files, FileTest is_later);

 private:
  struct Copy {
    FileStamp copy;
    FileStamp original;

    bool operator==(const Copy&) const = default;
  };

  absl::StatusOr<bool> HoldsInPlace(const TextFile& file, const stored::Part& part) const;
  absl::StatusOr<bool> IsCopyOfAny(const TextFile& file,
                                   std::span<const TextFile* const> originals);

  const std::string base_;
  // Comparing a gzipped copy means inflating it, so the last match's verdicts are kept. By inode.
  absl::flat_hash_map<uint64_t, Copy> copies_;
  absl::flat_hash_map<uint64_t, Copy> earlier_copies_;
};

}  // namespace tracectl
