#include "daemon/ingest/adoption.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/jobs/file_job.h"
#include "daemon/ingest/log/part_matching.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

absl::Status StillBeingRead() {
  return absl::AbortedError("the file is still being read under its old name");
}

// The index of the part of `source` that has moved to `file`, or -1.
absl::StatusOr<int> FindMovedPart(const Visit& visit, const ResumedSource& source,
                                  const TextFile& file, SourceFormat format) {
  const bool is_log = format == SourceFormat::kLog;
  const FamilyKey family = FamilyKey::Of(source.state);
  if (source.update.info.format != format || family.scope != visit.family.scope ||
      (is_log && family == visit.family)) {
    return -1;
  }
  for (int index = source.state.parts_size(); index-- > 0;) {
    const stored::Part& part = source.state.parts(index);
    if (!is_log && !Unchanged(file, part)) continue;
    ASSIGN_OR_RETURN(const bool holds, Holds(file, part));
    if (holds && (part.path() == visit.RealPath(file.name()) || !FindInPlace(part))) return index;
  }
  return -1;
}

std::vector<uint64_t> Candidates(const Visit& visit, const TextFile& file) {
  const SourceRegistry& registry = visit.context.registry();
  std::vector<uint64_t> ids = registry.SourcesWithInode(file.stamp().inode);
  // A rotation that lies apart from its log may have been gzipped too, and so have a new inode.
  const absl::string_view stem = RotationStem(file.name());
  if (file.gzipped() && stem != visit.base() && IsNamedLikeLog(stem)) {
    const std::vector<uint64_t> named = registry.SourcesNamed(stem);
    ids.insert(ids.end(), named.begin(), named.end());
  }
  return ids;
}

// Takes one part out of a log, and returns a source with only that.
ResumedSource SplitOff(const Visit& visit, ResumedSource& source, int index) {
  SourceRegistry& registry = visit.context.registry();
  stored::LogState& log = *source.state.mutable_log();
  ResumedSource split;
  split.update.info = {.id = registry.NewId(visit.family.path),
                       .generation = 1,
                       .format = SourceFormat::kLog,
                       .modified_ns = source.update.info.modified_ns};
  *split.state.add_parts() = source.state.parts(index);
  split.state.mutable_log()->set_settings(log.settings());
  split.state.mutable_log()->set_incomplete(true);
  if (index + 1 == source.state.parts_size()) {
    split.state.mutable_log()->mutable_unfinished_line()->swap(*log.mutable_unfinished_line());
  }
  source.state.mutable_parts()->DeleteSubrange(index, 1);
  log.set_incomplete(true);
  registry.Checkpoint(source.update, source.state);
  return split;
}

}  // namespace

std::optional<PlacedFile> FindInPlace(const stored::Part& part) {
  const std::string name(SplitPath(part.path()).second);
  absl::StatusOr<UniqueFd> directory = Folder{std::string(SplitPath(part.path()).first)}.Open();
  const auto stamp = directory.ok() ? StampAt(directory->get(), name) : directory.status();
  if (!stamp.ok() || stamp->inode != part.inode()) return std::nullopt;
  const absl::StatusOr<OpenFile> opened = OpenRegularAt(directory->get(), name);
  const auto reader = opened.ok() ? FileReader::Open(opened->fd.get()) : opened.status();
  if (!reader.ok()) return std::nullopt;
  TextFile file(directory->get(), name, *stamp, reader->gzipped());
  // Inodes are reused.
  if (!Unchanged(file, part) && !Holds(file, part).value_or(false)) return std::nullopt;
  return PlacedFile{*std::move(directory), std::move(file)};
}

ResumedSource TakeOver(const Visit& visit, ResumedSource source, int index, const TextFile& file) {
  const Store::Batch batch(&visit.context.store());
  const stored::Part* moved = &source.state.parts(index);
  if (std::ranges::any_of(source.state.parts(), [&](const stored::Part& part) {
        return &part != moved && FindInPlace(part);
      })) {
    source = SplitOff(visit, source, index);
    index = 0;
  }
  source.state.mutable_parts(index)->set_path(visit.RealPath(file.name()));
  visit.Describe(source.state);
  visit.Describe(file.name(), source.update.info);
  visit.context.registry().Checkpoint(source.update, source.state);
  return source;
}

absl::StatusOr<std::optional<ResumedSource>> Adopt(const Visit& visit, const TextFile& file,
                                                   SourceFormat format) {
  const SourceRegistry& registry = visit.context.registry();
  // What they are reading just now is not in the registry yet.
  for (std::shared_ptr<FileJob>& job : visit.context.JobsOfRotations(visit.family)) {
    if (!FileJob::Borrow(std::move(job))) return StillBeingRead();
  }
  for (const uint64_t id : Candidates(visit, file)) {
    std::optional<ResumedSource> source = registry.Resume(id);
    if (!source) continue;
    ASSIGN_OR_RETURN(int index, FindMovedPart(visit, *source, file, format));
    if (index < 0) continue;

    const FamilyKey family = FamilyKey::Of(source->state);
    std::optional<FileJob::Loan> loan;
    if (family != visit.family) {
      loan = FileJob::Borrow(visit.context.JobFor(family));
      if (loan) source = registry.Resume(id);  // It may have been read further.
      if (!loan || !source || FamilyKey::Of(source->state) != family) {
        return StillBeingRead();
      }
      ASSIGN_OR_RETURN(index, FindMovedPart(visit, *source, file, format));
    }
    if (index >= 0) return TakeOver(visit, *std::move(source), index, file);
  }
  return std::nullopt;
}

}  // namespace tracectl
