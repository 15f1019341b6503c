#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "daemon/ingest/files/input_file.h"
#include "daemon/ingest/rotation/resume_state.pb.h"

// Knows a file again by the two ends of its text. Names prove nothing, as rotation shifts them, and
// neither do inodes, which are reused and which copying changes.

namespace tracectl {

stored::Digest DigestOf(absl::string_view text);
// Whether `text` is what `digest` was made of. A NUL of that time stands for any byte, because NFS
// shows NULs in the place of what another node has yet to flush.
bool Matches(const stored::Digest& digest, absl::string_view text);

// Records the first kWindowBytes of `text` as the start of `part`.
void SetHead(absl::string_view text, stored::Part& part);
// Records the last kWindowBytes of `text` as the end of `part`.
void SetTail(absl::string_view text, stored::Part& part);

// How the text of a file stands to another text.
enum class Likeness : uint8_t {
  kDifferent,
  kShorter,  // It is the start of the other.
  kSame,
  kLonger,  // It has all of the other, and more.
};

inline bool HoldsAll(Likeness likeness) { return likeness >= Likeness::kSame; }

// Whether the file is the one that all of `part` was read from, untouched since. Reads nothing.
bool Unchanged(const InputFile& file, const stored::Part& part);
// Makes it so for the file with `stamp`.
void NoteReadToEnd(const FileStamp& stamp, stored::Part& part);

absl::StatusOr<Likeness> Compare(const InputFile& file, const stored::Part& part);
// Gives kDifferent in the place of kLonger, which would take reading the end of `other` too.
absl::StatusOr<Likeness> Compare(const InputFile& file, const InputFile& other);

// Whether the file that `part` was read from is where it was last seen, and still holds it.
bool IsInPlace(const stored::Part& part);

}  // namespace tracectl
