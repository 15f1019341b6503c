#include "daemon/ingest/log/copy_filter.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/time/time.h"
#include "daemon/ingest/adoption.h"
#include "daemon/ingest/head_index.h"
#include "daemon/ingest/jobs/file_job.h"
#include "daemon/ingest/log/part_matching.h"
#include "daemon/ingest/log/rotation_order.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// At each end of the shorter file. A banner that two processes share is not as long.
constexpr uint64_t kComparedBytes = 64 << 10;
constexpr int64_t kLongestCopyingNs = 60'000'000'000;

// How a new file stands to a source.
struct Likeness {
  enum class Kind : uint8_t {
    kNone,
    kRead,       // All of its text has been read.
    kToBeRead,   // All of its text is in the source's own file.
    kSuccessor,  // It has all of the part, and the better right to it.
  };

  Kind kind = Kind::kNone;
  int part = 0;
};

using Files = std::span<const TextFile* const>;

bool IsGone(const std::string& path) { return access(path.c_str(), F_OK) != 0; }

// The one of `files` that holds each part of the source. Empty unless every part has one.
absl::StatusOr<std::vector<const TextFile*>> HoldersOf(const ResumedSource& source, Files files) {
  std::vector<const TextFile*> holders;
  for (const stored::Part& part : source.state.parts()) {
    bool holds = false;
    for (auto file = files.begin(); !holds && file != files.end(); ++file) {
      ASSIGN_OR_RETURN(holds, Holds(**file, part));
      if (holds) holders.push_back(*file);
    }
    if (!holds) return std::vector<const TextFile*>();
  }
  return holders;
}

// A source can only be read on, so one that lacks the first of `files` must make way if it can.
absl::StatusOr<bool> BeginsTooLate(const Visit& visit, const ResumedSource& source,
                                   const TextFile* first_holder, Files files) {
  const auto in_place = [](const stored::Part& part) { return FindInPlace(part).has_value(); };
  if (files.size() == 1 || source.state.log().incomplete() ||
      !std::ranges::all_of(source.state.parts(), in_place)) {
    return false;
  }
  ASSIGN_OR_RETURN(const std::vector<const TextFile*> ordered, OldestFirst(visit, files));
  return ordered.front() != first_holder;
}

// Over the bytes that both have from `offset` on, up to `size`.
absl::StatusOr<bool> SameAt(const TextFile& a, const TextFile& b, uint64_t offset, uint64_t size) {
  ASSIGN_OR_RETURN(const std::string a_text, a.Read(offset, size));
  ASSIGN_OR_RETURN(const std::string b_text, b.Read(offset, size));
  return a_text.starts_with(b_text) || b_text.starts_with(a_text);
}

absl::StatusOr<Likeness::Kind> CompareWithFile(const Visit& visit, const TextFile& file,
                                               Files new_files, const ResumedSource& source,
                                               const stored::Part& part, const TextFile& original) {
  // First, because the length of a gzipped file costs inflating all of it.
  ASSIGN_OR_RETURN(const bool same_start, SameAt(file, original, 0, kComparedBytes));
  if (!same_start) return Likeness::Kind::kNone;
  ASSIGN_OR_RETURN(const uint64_t length, file.length());
  ASSIGN_OR_RETURN(const uint64_t other_length, original.length());
  const uint64_t common = std::min(length, other_length);
  const uint64_t size = std::min(common, kComparedBytes);
  ASSIGN_OR_RETURN(const bool same_end, SameAt(file, original, common - size, size));
  if (!same_end) return Likeness::Kind::kNone;
  // A copy's path tends to be the longer.
  const auto order = [](const std::string& path) { return std::pair(path.size(), path); };
  if (length > other_length) return Likeness::Kind::kSuccessor;
  if (length == other_length && order(visit.family.path) < order(source.state.family())) {
    ASSIGN_OR_RETURN(const std::vector<const TextFile*> holders, HoldersOf(source, new_files));
    if (!holders.empty()) return Likeness::Kind::kSuccessor;
  }
  return length <= part.offset() ? Likeness::Kind::kRead : Likeness::Kind::kToBeRead;
}

// For a part whose file has been truncated or removed, so that only its two ends are known.
absl::StatusOr<Likeness::Kind> CompareWithMemory(const TextFile& file, const ResumedSource& source,
                                                 const stored::Part& part, int64_t first_ns) {
  const Extent& extent = source.update.info.extent;
  ASSIGN_OR_RETURN(const bool holds, Holds(file, part));
  if (holds) {
    if (extent.empty()) return Likeness::Kind::kNone;
    ASSIGN_OR_RETURN(const uint64_t length, file.length());
    const bool sole_survivor = source.state.parts_size() == 1 && IsGone(part.path());
    return length > part.offset() || sole_survivor ? Likeness::Kind::kSuccessor
                                                   : Likeness::Kind::kRead;
  }
  ASSIGN_OR_RETURN(const bool same_start, HoldsStartOf(file, part));
  if (!same_start) return Likeness::Kind::kNone;
  // An early copy has its first event within the log, and another start of the job has not. Nor is
  // a copy written to long after its original.
  const bool within = extent.first_ns <= first_ns && first_ns <= extent.last_ns &&
                      file.stamp().modified_ns <= part.modified_ns() + kLongestCopyingNs;
  return within ? Likeness::Kind::kRead : Likeness::Kind::kNone;
}

// Whether `file` may be a copy of the part that has only been begun.
absl::StatusOr<bool> StopsShortOf(const TextFile& file, const stored::Part& part) {
  const std::optional<PlacedFile> original = FindInPlace(part);
  if (!original) return HoldsStartOf(file, part);
  ASSIGN_OR_RETURN(const uint64_t length, file.length());
  ASSIGN_OR_RETURN(const std::string text, file.Read(0, length));
  ASSIGN_OR_RETURN(const std::string other_text, original->text.Read(0, length + 1));
  return other_text.size() > length && other_text.starts_with(text);
}

absl::StatusOr<Likeness> Compare(const Visit& visit, const TextFile& file, Files new_files,
                                 const std::optional<ResumedSource>& source) {
  if (!source || source->update.info.state == SourceState::kSkipped) return Likeness{};
  for (int index = source->state.parts_size(); index-- > 0;) {
    const stored::Part& part = source->state.parts(index);
    ASSIGN_OR_RETURN(const bool same_head, BeginsAs(file, part));
    if (!same_head) continue;
    ASSIGN_OR_RETURN(const LogOpening opening, OpeningOf(visit, file));
    // It is judged again when it grows, which a file that is being read is not.
    if (opening.eventless) {
      ASSIGN_OR_RETURN(const bool begun, StopsShortOf(file, part));
      if (begun) return Likeness{Likeness::Kind::kRead, index};
    }
    // Without dates, two processes or two attempts may well write the same text.
    const std::optional<int64_t> first_ns = opening.first_event_ns;
    if (!first_ns) break;
    Likeness likeness{.part = index};
    const std::optional<PlacedFile> original = FindInPlace(part);
    if (original) {
      ASSIGN_OR_RETURN(likeness.kind,
                       CompareWithFile(visit, file, new_files, *source, part, original->text));
    }
    // Copy-truncate may have emptied it just now, and any file agrees with an empty one.
    if (!original || !FindInPlace(part)) {
      ASSIGN_OR_RETURN(likeness.kind, CompareWithMemory(file, *source, part, *first_ns));
    }
    if (likeness.kind != Likeness::Kind::kNone) return likeness;
  }
  return Likeness{};
}

}  // namespace

absl::StatusOr<std::optional<ResumedSource>> CopyFilter::Sift(Visit& visit,
                                                              std::vector<const TextFile*>& files) {
  const std::vector<const TextFile*> new_files = files;
  const std::map<std::string, Copy> earlier = std::exchange(copies_, {});
  if (visit.place.origin.named) return std::nullopt;
  const auto is_copy = [&](const TextFile* file) { return copies_.contains(file->name()); };
  FamilyHeads family{visit.place.origin.run, visit.family.scope, visit.family.path};
  for (const TextFile* file : files) {
    const auto known = earlier.find(file->name());
    if (known != earlier.end() && known->second.read && known->second.stamp == file->stamp() &&
        !IsGone(known->second.original)) {
      copies_.insert(*known);
    } else {
      ASSIGN_OR_RETURN(const TextFile::Head head, file->head());
      family.heads.push_back(head.text);
    }
  }
  std::erase_if(files, is_copy);
  if (files.empty()) return std::nullopt;

  HeadIndex& index = visit.context.registry().heads();
  claim_ = index.Claim(family);
  if (!claim_) visit.next.again = visit.turn.workload;
  for (const uint64_t id : index.LookAlikes(family)) {
    for (const TextFile* file : files) {
      if (file->gzipped()) visit.MayDo(Workload::kBulkLog);
      if (visit.next.again) return std::nullopt;
      ASSIGN_OR_RETURN(Ruling ruling, Judge(visit, *file, new_files, id));
      if (ruling.taken) return std::move(ruling.taken);
      if (!ruling.erased) continue;
      copies_.clear();
      return Sift(visit, files = new_files);
    }
    std::erase_if(files, is_copy);
  }
  return std::nullopt;
}

absl::StatusOr<CopyFilter::Ruling> CopyFilter::Judge(Visit& visit, const TextFile& file,
                                                     Files new_files, uint64_t source_id) {
  SourceRegistry& registry = visit.context.registry();
  std::optional<ResumedSource> source = registry.Resume(source_id);
  ASSIGN_OR_RETURN(Likeness likeness, Compare(visit, file, new_files, source));
  std::optional<FileJob::Loan> loan;
  if (likeness.kind == Likeness::Kind::kSuccessor) {
    const FamilyKey owner = FamilyKey::Of(source->state);
    loan = FileJob::Borrow(visit.context.JobFor(owner));
    if (!loan || registry.FamilyOf(source_id) != owner) {
      visit.next.again = visit.turn.workload;
      return Ruling{};
    }
    source = registry.Resume(source_id);  // It may have been read further.
    ASSIGN_OR_RETURN(likeness, Compare(visit, file, new_files, source));
  }
  if (likeness.kind == Likeness::Kind::kNone) return Ruling{};
  if (likeness.kind != Likeness::Kind::kSuccessor) {
    const bool read = likeness.kind == Likeness::Kind::kRead;
    copies_[file.name()] = {file.stamp(), source->update.info.path, read};
    // The original may be truncated before it is read that far.
    if (!read && !visit.once()) visit.PollWithin(absl::Milliseconds(500));
    return Ruling{};
  }
  if (visit.once()) loan->LookAgain();
  ASSIGN_OR_RETURN(const std::vector<const TextFile*> holders, HoldersOf(*source, new_files));
  if (!holders.empty()) {
    ASSIGN_OR_RETURN(const bool too_late, BeginsTooLate(visit, *source, holders[0], new_files));
    // Two commands on the same files must agree on ids, whichever each happened to read first.
    if (too_late || visit.once()) {
      registry.Erase(source_id);
      return Ruling{.erased = true};
    }
  }
  // Its rotations come along if they are all here too.
  for (size_t i = 0; i < holders.size(); ++i) {
    source->state.mutable_parts(i)->set_path(visit.RealPath(holders[i]->name()));
  }
  return Ruling{.taken = TakeOver(visit, *std::move(source), likeness.part, file)};
}

const std::string* CopyFilter::OriginalOf(const std::string& name) const {
  const auto copy = copies_.find(name);
  return copy == copies_.end() ? nullptr : &copy->second.original;
}

}  // namespace tracectl
