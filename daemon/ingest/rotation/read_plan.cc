#include "daemon/ingest/rotation/read_plan.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "daemon/ingest/files/file_names.h"

namespace tracectl {
namespace {

Likeness LikenessAt(const std::vector<Likeness>& row, size_t index) {
  return index < row.size() ? row[index] : Likeness::kDifferent;
}

// A rotation begins about where the one before ends. Lines are a little out of order, so another
// writer is only one that begins in the first half.
bool WrittenAlongside(const Extent& a, const Extent& b) {
  if (a.empty() || b.empty()) return false;
  const Extent& earlier = a.first_ns <= b.first_ns ? a : b;
  return std::max(a.first_ns, b.first_ns) < std::midpoint(earlier.first_ns, earlier.last_ns);
}

class ReadPlanner {
 public:
  ReadPlanner(const ReadHistory& history, std::span<const FileFacts> files)
      : history_(history), files_(files), free_(files.size()) {
    std::iota(free_.begin(), free_.end(), 0);
    std::ranges::sort(free_, {}, [this](size_t file) { return Preference(file); });
    plan_.holders.resize(history.parts.size());
  }

  ReadPlan Plan() && {
    FindHolders();
    plan_.continues = history_.has_newest && plan_.holders.back();
    if (plan_.continues) SettleBase();
    std::vector<size_t> fresh;
    std::ranges::copy_if(free_, std::back_inserter(fresh), [this](size_t file) {
      return files_[file].head_bytes > 0 && !IsCopy(file);
    });
    for (const size_t file : fresh) {
      (IsOtherWriter(file, fresh) ? plan_.other_writers : plan_.next_files).push_back(file);
    }
    SortOldestFirst();
    plan_.should_wait = !plan_.next_files.empty() && MayYetChange(plan_.next_files.front());
    return std::move(plan_);
  }

 private:
  // Of two files with the same text, the original is the base, or else the one that is not gzipped.
  std::tuple<bool, bool, int64_t, size_t> Preference(size_t file) const {
    return {!files_[file].is_base, files_[file].gzipped, files_[file].modified_ns, file};
  }
  Likeness ToPart(size_t file, size_t part) const { return LikenessAt(files_[file].to_part, part); }
  bool IsStartOf(size_t file, size_t other) const {
    return LikenessAt(files_[file].to_file, other) != Likeness::kDifferent;
  }
  size_t newest() const { return history_.parts.size() - 1; }

  // The strongest evidence goes first.
  void FindHolders() {
    Assign([this](size_t file, size_t part) {
      return files_[file].inode == history_.parts[part].inode && HoldsAll(ToPart(file, part));
    });
    Assign([this](size_t file, size_t part) {
      return ToPart(file, part) == Likeness::kSame && !IsUnfinishedCopy(file);
    });
    // A run that died after its banner is the start of every later run, and must not claim copies
    // of their files.
    Assign([this](size_t file, size_t part) {
      if (ToPart(file, part) == Likeness::kLonger) {
        return files_[file].is_base ? history_.parts[part].ends_source : !IsCopyOfHolder(file);
      }
      if (!history_.has_newest || part != newest()) return false;
      return plan_.newest_is_cut = IsCutCopy(file);
    });
  }

  // Gives each part that has no holder yet, the newest first, the best free file that passes.
  void Assign(absl::FunctionRef<bool(size_t file, size_t part)> holds) {
    for (size_t part = plan_.holders.size(); part-- > 0;) {
      if (plan_.holders[part]) continue;
      const auto found =
          std::ranges::find_if(free_, [&](size_t file) { return holds(file, part); });
      if (found == free_.end()) continue;
      plan_.holders[part] = *found;
      free_.erase(found);
    }
  }

  // As opposed to a later run that opens with the same banner, or the start of a copy of one.
  bool IsCutCopy(size_t file) const {
    const FileFacts& facts = files_[file];
    return !facts.is_base && ToPart(file, newest()) == Likeness::kShorter && !IsCopy(file) &&
           (facts.events.empty() || facts.events.first_ns <= history_.last_event_ns);
  }

  // If both the base and a rotated file hold the newest part, the rotated file is the part's and
  // the base a later run with the same banner, unless the rotated file is a copy in the making.
  void SettleBase() {
    size_t& holder = *plan_.holders.back();
    const bool in_base = files_[holder].is_base;
    const auto rival = std::ranges::find_if(free_, [&](size_t file) {
      return HoldsAll(ToPart(file, newest())) &&
             (in_base ? !IsStartOf(file, holder) : files_[file].is_base && IsStartOf(holder, file));
    });
    if (rival == free_.end()) return;
    std::swap(*rival, holder);
    plan_.newest_is_cut = false;
  }

  bool IsCopyOfHolder(size_t file) const {
    return std::ranges::any_of(plan_.holders, [&](const std::optional<size_t>& holder) {
      return holder && IsStartOf(file, *holder);
    });
  }

  bool IsUnfinishedCopy(size_t file) const {
    return !files_[file].is_base && std::ranges::any_of(free_, [&](size_t other) {
      return !files_[other].is_base &&
             LikenessAt(files_[file].to_file, other) == Likeness::kShorter;
    });
  }

  // Finished or not.
  bool IsCopy(size_t file) const {
    if (files_[file].is_base) return false;
    return IsCopyOfHolder(file) || std::ranges::any_of(free_, [&](size_t other) {
             const Likeness likeness = LikenessAt(files_[file].to_file, other);
             return likeness == Likeness::kShorter ||
                    (likeness == Likeness::kSame && Preference(other) < Preference(file));
           });
  }

  bool IsOtherWriter(size_t file, const std::vector<size_t>& fresh) const {
    if (files_[file].is_base) return false;
    // The log has not moved on, so nothing can follow it.
    if (plan_.continues && files_[*plan_.holders.back()].is_base) return true;
    return std::ranges::any_of(fresh, [&](size_t other) {
      return other != file && WrittenAlongside(files_[file].events, files_[other].events);
    });
  }

  // Some tools number rotations upwards and some downwards, and copying a directory resets the
  // times of its files, so their events decide where they can.
  void SortOldestFirst() {
    const auto is_last = [this](size_t file) { return files_[file].is_base; };
    const bool dated = std::ranges::all_of(plan_.next_files, [&](size_t file) {
      return is_last(file) || !files_[file].events.empty();
    });
    const auto key = [&](size_t file) {
      return std::tuple(is_last(file), dated ? files_[file].events.first_ns : 0,
                        files_[file].modified_ns);
    };
    std::ranges::sort(plan_.next_files, [&](size_t a, size_t b) {
      return key(a) != key(b) ? key(a) < key(b) : RotatedEarlier(files_[a].name, files_[b].name);
    });
  }

  bool MayYetChange(size_t file) const {
    const FileFacts& facts = files_[file];
    if (!facts.is_base) return false;
    if (facts.starts_with_nuls) return true;  // Its start may not have been flushed.
    if (plan_.continues) return history_.ends_in_line && facts.head_bytes < kLineShapeBytes;
    // The same log may be being copied over itself.
    return history_.has_newest && ToPart(file, newest()) == Likeness::kShorter;
  }

  const ReadHistory& history_;
  const std::span<const FileFacts> files_;
  std::vector<size_t> free_;  // The files that hold no part.
  ReadPlan plan_;
};

}  // namespace

ReadPlan PlanReads(const ReadHistory& history, std::span<const FileFacts> files) {
  return ReadPlanner(history, files).Plan();
}

}  // namespace tracectl
