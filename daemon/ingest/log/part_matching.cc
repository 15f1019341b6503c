#include "daemon/ingest/log/part_matching.h"

#include <algorithm>
#include <string>
#include <tuple>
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

using HoldTest = absl::FunctionRef<absl::StatusOr<bool>(const TextFile& file, size_t part)>;

// Gives each part that has no holder yet the first of `files` that passes.
absl::Status AssignHolders(HoldTest holds, FileList& files, FileList& holders) {
  for (size_t part = holders.size(); part-- > 0;) {
    for (size_t i = 0; i < files.size() && holders[part] == nullptr; ++i) {
      ASSIGN_OR_RETURN(const bool passes, holds(*files[i], part));
      if (!passes) continue;
      holders[part] = files[i];
      files.erase(files.begin() + i);
    }
  }
  return absl::OkStatus();
}

// Settles it if both the base and a rotated file hold `part`. The rotated file is the part's, and
// the base a later run with the same banner, unless the rotated file is a copy in the making.
absl::Status SettleBase(const stored::Part& part, absl::string_view base, FileList& rest,
                        const TextFile*& holder) {
  for (const TextFile*& other : rest) {
    const bool holder_is_base = holder->name() == base;
    if (!holder_is_base && other->name() != base) continue;
    ASSIGN_OR_RETURN(const bool holds, Holds(*other, part));
    if (!holds) continue;
    ASSIGN_OR_RETURN(const bool is_copy,
                     holder_is_base ? IsCopyOf(*other, *holder) : IsCopyOf(*holder, *other));
    if (is_copy == holder_is_base) continue;
    std::swap(other, holder);
    break;
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> HoldsOnly(const TextFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const bool holds, Holds(file, part));
  if (!holds) return false;
  ASSIGN_OR_RETURN(const uint64_t length, file.length());
  return length == part.offset();
}

}  // namespace

bool Unchanged(const TextFile& file, const stored::Part& part) {
  const FileStamp& stamp = file.stamp();
  return stamp.inode == part.inode() && stamp.size == part.size() &&
         stamp.modified_ns == part.modified_ns();
}

absl::StatusOr<bool> BeginsAs(const TextFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  return HeadsAgree(head, part.start(), part.head());
}

absl::StatusOr<bool> Holds(const TextFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const bool same_head, BeginsAs(file, part));
  if (!same_head) return false;
  const size_t size = part.tail().size();
  ASSIGN_OR_RETURN(const std::string tail, file.Read(part.offset() - size, size));
  return SameText(part.tail(), tail);
}

absl::StatusOr<bool> HoldsStartOf(const TextFile& file, const stored::Part& part) {
  ASSIGN_OR_RETURN(const bool same_head, BeginsAs(file, part));
  if (!same_head) return false;
  ASSIGN_OR_RETURN(const uint64_t length, file.length());
  return length < part.offset();
}

bool ContinuesLine(absl::string_view head, const stored::Part& previous) {
  const auto whole_lines = [](absl::string_view text) {
    return text.substr(std::min(text.find('\n'), text.size()));
  };
  const absl::string_view first = previous.head();
  for (const absl::string_view lines :
       {previous.starts_in_line() ? whole_lines(first) : first, whole_lines(previous.tail())}) {
    for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
      if (SameShape(line, head)) return false;
    }
  }
  return true;
}

absl::StatusOr<PartMatch> PartMatcher::Match(std::span<const stored::Part* const> parts,
                                             std::span<const TextFile> files, FileTest is_later) {
  // Of two files with the same text, the original is the base, or else the one that is not gzipped.
  const auto preference = [&](const TextFile* file) {
    return std::tuple(file->name() != base_, file->gzipped(), file->stamp().modified_ns);
  };
  FileList rest;
  for (const TextFile& file : files) rest.push_back(&file);
  std::ranges::stable_sort(rest, {}, preference);
  earlier_copies_ = std::exchange(copies_, {});

  // The strongest evidence goes first, and within each kind the newest part.
  PartMatch match{.holders = FileList(parts.size())};
  const auto in_place = [&](const TextFile& file, size_t i) {
    return HoldsInPlace(file, *parts[i]);
  };
  const auto exactly = [&](const TextFile& file, size_t i) { return HoldsOnly(file, *parts[i]); };
  // A run that died after its banner is the start of every later run, and must not claim copies of
  // their files.
  const auto roughly = [&](const TextFile& file, size_t i) -> absl::StatusOr<bool> {
    ASSIGN_OR_RETURN(const bool holds, Holds(file, *parts[i]));
    if (!holds && (i + 1 < parts.size() || file.name() == base_)) return false;
    ASSIGN_OR_RETURN(const bool is_copy, IsCopyOfAny(file, match.holders));
    if (holds || is_copy) return !is_copy;
    ASSIGN_OR_RETURN(const bool same_start, HoldsStartOf(file, *parts[i]));
    if (!same_start) return false;
    ASSIGN_OR_RETURN(const bool later, is_later(file));
    return match.last_is_cut = !later;
  };
  for (const HoldTest holds : {HoldTest(in_place), HoldTest(exactly), HoldTest(roughly)}) {
    RETURN_IF_ERROR(AssignHolders(holds, rest, match.holders));
  }

  if (!parts.empty() && match.holders.back() != nullptr) {
    RETURN_IF_ERROR(SettleBase(*parts.back(), base_, rest, match.holders.back()));
    std::ranges::stable_sort(rest, {}, preference);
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
