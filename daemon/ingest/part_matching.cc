#include "daemon/ingest/part_matching.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

bool SameShape(absl::string_view a, absl::string_view b) {
  return a.size() >= kShapeBytes &&
         std::ranges::equal(a.substr(0, kShapeBytes), b.substr(0, kShapeBytes), [](char x, char y) {
           return x == y || (absl::ascii_isdigit(x) && absl::ascii_isdigit(y));
         });
}

// Whether the two agree for as far as both go.
bool HeadsAgree(const TextFile::Head& head, uint64_t start, absl::string_view text) {
  const size_t common = std::min(head.text.size(), text.size());
  return head.start == start && common > 0 &&
         SameText(text.substr(0, common), absl::string_view(head.text).substr(0, common));
}

// Whether all of `copy` is the start of `original`.
absl::StatusOr<bool> IsCopyOf(const TextFile& copy, const TextFile& original) {
  ASSIGN_OR_RETURN(const TextFile::Head head, copy.head());
  ASSIGN_OR_RETURN(const TextFile::Head original_head, original.head());
  if (!HeadsAgree(head, original_head.start, original_head.text)) return false;
  ASSIGN_OR_RETURN(const uint64_t length, copy.length());
  const size_t size = std::min<uint64_t>(length, kWindowBytes);
  ASSIGN_OR_RETURN(const std::string tail, copy.Read(length - size, size));
  ASSIGN_OR_RETURN(const std::string original_tail, original.Read(length - size, size));
  return tail == original_tail;
}

using FileList = std::vector<const TextFile*>;

// Unless there is a `holder` already, moves the first file that passes there.
absl::Status TakeFirst(FileList& files, PartMatcher::FileTest test, const TextFile*& holder) {
  for (size_t i = 0; i < files.size() && holder == nullptr; ++i) {
    ASSIGN_OR_RETURN(const bool passes, test(*files[i]));
    if (!passes) continue;
    holder = files[i];
    files.erase(files.begin() + i);
  }
  return absl::OkStatus();
}

}  // namespace

bool Unchanged(const TextFile& file, const stored::Part& part) {
  const FileStamp& stamp = file.stamp();
  return stamp.inode == part.inode() && stamp.size == part.size() &&
         stamp.modified_ns == part.modified_ns();
}

absl::StatusOr<bool> Holds(const TextFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  if (!HeadsAgree(head, part.start(), part.head())) return false;
  const size_t size = part.tail().size();
  ASSIGN_OR_RETURN(const std::string tail, file.Read(part.offset() - size, size));
  return SameText(part.tail(), tail);
}

absl::StatusOr<bool> HoldsStartOf(const TextFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  if (!HeadsAgree(head, part.start(), part.head())) return false;
  ASSIGN_OR_RETURN(const uint64_t length, file.length());
  return length < part.offset();
}

bool ContinuesLine(absl::string_view head, const stored::Part& previous) {
  const absl::string_view tail = previous.tail();
  const size_t newline = std::min(tail.find('\n'), tail.size());
  for (const absl::string_view lines : {absl::string_view(previous.head()), tail.substr(newline)}) {
    for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
      if (SameShape(line, head)) return false;
    }
  }
  return true;
}

absl::StatusOr<PartMatch> PartMatcher::Match(std::span<const stored::Part* const> parts,
                                             std::span<const TextFile> files, FileTest is_later) {
  // Of two files with the same text, the original is the base, or else the one that is not gzipped.
  FileList rest;
  for (const TextFile& file : files) rest.push_back(&file);
  std::ranges::stable_sort(rest, {}, [&](const TextFile* file) {
    return std::pair(file->name() != base_, file->gzipped());
  });
  earlier_copies_ = std::exchange(copies_, {});

  PartMatch match{.holders = FileList(parts.size())};
  for (size_t i = parts.size(); i-- > 0;) {
    RETURN_IF_ERROR(TakeFirst(
        rest, [&](const TextFile& file) { return HoldsInPlace(file, *parts[i]); },
        match.holders[i]));
  }
  for (size_t i = parts.size(); i-- > 0;) {
    RETURN_IF_ERROR(TakeFirst(
        rest, [&](const TextFile& file) { return HoldsCopy(file, *parts[i], match.holders); },
        match.holders[i]));
    if (i + 1 < parts.size() || match.holders[i] != nullptr) continue;
    const auto is_cut_copy = [&](const TextFile& file) -> absl::StatusOr<bool> {
      ASSIGN_OR_RETURN(const bool same_start, HoldsStartOf(file, *parts[i]));
      if (!same_start || file.name() == base_) return false;
      ASSIGN_OR_RETURN(const bool later, is_later(file));
      return !later;
    };
    RETURN_IF_ERROR(TakeFirst(rest, is_cut_copy, match.holders[i]));
    match.last_is_cut = match.holders[i] != nullptr;
  }

  FileList originals = match.holders;
  for (const TextFile* file : rest) {
    ASSIGN_OR_RETURN(const bool is_copy, IsCopyOfAny(*file, originals));
    if (is_copy) continue;
    ASSIGN_OR_RETURN(const TextFile::Head head, file->head());
    if (head.text.empty()) continue;
    originals.push_back(file);
    match.new_files.push_back(file);
  }
  return match;
}

absl::StatusOr<bool> PartMatcher::HoldsInPlace(const TextFile& file,
                                               const stored::Part& part) const {
  if (file.stamp().inode != part.inode()) return false;
  // The base may have been written anew, to the same size, within one tick of the clock.
  if ((file.name() != base_ || file.gzipped()) && Unchanged(file, part)) return true;
  return Holds(file, part);
}

// A run that died after its banner is the start of every later run, and must not claim their
// copies.
absl::StatusOr<bool> PartMatcher::HoldsCopy(const TextFile& file, const stored::Part& part,
                                            std::span<const TextFile* const> holders) {
  ASSIGN_OR_RETURN(const bool holds, Holds(file, part));
  if (!holds) return false;
  ASSIGN_OR_RETURN(const uint64_t length, file.length());
  if (length == part.offset()) return true;
  ASSIGN_OR_RETURN(const bool is_copy, IsCopyOfAny(file, holders));
  return !is_copy;
}

absl::StatusOr<bool> PartMatcher::IsCopyOfAny(const TextFile& file,
                                              std::span<const TextFile* const> originals) {
  if (file.name() == base_) return false;
  const auto earlier = earlier_copies_.find(file.stamp().inode);
  for (const TextFile* original : originals) {
    if (original == nullptr) continue;
    const Copy copy{file.stamp(), original->stamp()};
    bool is_copy = earlier != earlier_copies_.end() && earlier->second == copy;
    if (!is_copy) {
      ASSIGN_OR_RETURN(is_copy, IsCopyOf(file, *original));
    }
    if (!is_copy) continue;
    copies_[file.stamp().inode] = copy;
    return true;
  }
  return false;
}

}  // namespace tracectl
