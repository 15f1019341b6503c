#include "daemon/store/catalog/catalog.h"

#include <algorithm>
#include <utility>

#include "daemon/store/catalog/patch.h"
#include "daemon/store/catalog/record_tables.h"
#include "daemon/store/catalog/records.h"
#include "daemon/store/disk/format_version.h"
#include "daemon/store/disk/mapped_segment.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// Among the settings, this row is there from a commit that needs a purge until the next rewriting.
constexpr uint64_t kPurgeRow = 1;

// From this size on, what is written of a record follows what has changed in it.
constexpr size_t kLargeRecordBytes = 16 << 10;

// Much of a small segment is padding and headers, and SQLite writes each row twice.
std::string RowOfSegment(absl::string_view bytes) {
  constexpr size_t kLeastCompressedBytes = 2 << 10;
  return bytes.size() < kLeastCompressedBytes ? std::string(bytes) : MakePatch("", bytes);
}

std::string SegmentOfRow(std::string row) { return ApplyPatch("", row).value_or(std::move(row)); }

stored::Source EncodeSource(const DurableSource& source) {
  const Checkpoint& checkpoint = *source.checkpoint;
  stored::Source record;
  *record.mutable_info() = ToRecord(checkpoint.info);
  for (const StoredSegment& segment : source.segments) {
    stored::SegmentRef& ref = *record.add_segments();
    ref.set_id(segment.id);
    ref.set_in_file(segment.file != nullptr);
    ref.set_first_stored_ns(segment.first_stored_ns);
    ref.set_last_stored_ns(segment.last_stored_ns);
  }
  if (checkpoint.open) record.set_open(std::string(checkpoint.open->bytes()));
  record.set_resume_state(checkpoint.resume_state);
  record.set_stored_ns(checkpoint.stored_ns);
  record.set_hidden(source.history.hidden);
  record.set_trimmed(source.history.trimmed);
  record.set_damaged(source.history.damaged);
  record.set_expired_events(source.history.expired_events);
  record.set_expired_ns(source.history.expired_ns);
  record.set_crowded_out(source.history.crowded_out);
  return record;
}

absl::flat_hash_set<uint64_t> SegmentIds(const DurableSource& source) {
  absl::flat_hash_set<uint64_t> ids;
  for (const StoredSegment& segment : source.segments) ids.insert(segment.id);
  return ids;
}

void SetFilesKept(const DurableSource& source, bool kept) {
  for (const StoredSegment& segment : source.segments) {
    if (segment.file) segment.file->set_kept(kept);
  }
}

// The state of a log of many ranks takes megabytes, of which a line changes a few bytes. So it is
// written as a patch, until that would no longer be small beside a new `base`.
absl::Status WriteLargeRecord(RecordTables& tables, uint64_t id, const std::string& record,
                              std::string& base) {
  stored::Source row;
  if (!base.empty()) row.set_patch(MakePatch(ApplyPatch("", base).value_or(""), record));
  if (base.empty() || row.patch().size() > base.size() / 4) {
    row.set_patch("");
    stored::Layout layout_row;
    layout_row.set_base(base = MakePatch("", record));
    RETURN_IF_ERROR(tables.Put(RecordTable::kLayouts, id, layout_row.SerializeAsString()));
  }
  return tables.Put(RecordTable::kSources, id, row.SerializeAsString());
}

// Turns the two rows of a large record into those of any other.
bool ExpandLargeRecord(stored::Source& record, stored::Layout& layout) {
  std::optional<std::string> bytes = ApplyPatch("", layout.base());
  if (bytes && !record.patch().empty()) bytes = ApplyPatch(*bytes, record.patch());
  if (!bytes || !record.ParseFromString(*bytes)) return false;
  layout = std::move(*record.mutable_layout());
  return true;
}

absl::Status WriteSource(RecordTables& tables, uint64_t id, const DurableSource& before,
                         const DurableSource& after, RecordBases& bases) {
  absl::flat_hash_set<uint64_t> obsolete = SegmentIds(before);
  for (const StoredSegment& segment : after.segments) {
    if (obsolete.erase(segment.id) > 0 || segment.file) continue;
    RETURN_IF_ERROR(
        tables.Put(RecordTable::kSegments, segment.id, RowOfSegment(segment.segment->bytes())));
  }
  for (const uint64_t segment_id : obsolete) {
    RETURN_IF_ERROR(tables.Delete(RecordTable::kSegments, segment_id));
  }
  if (!after.checkpoint) {
    bases.erase(id);
    RETURN_IF_ERROR(tables.Delete(RecordTable::kLayouts, id));
    return tables.Delete(RecordTable::kSources, id);
  }
  stored::Source record = EncodeSource(after);
  if (bases.contains(id) || record.ByteSizeLong() >= kLargeRecordBytes) {
    *record.mutable_layout() = ToRecord(*after.checkpoint->layout);
    return WriteLargeRecord(tables, id, record.SerializeAsString(), bases[id]);
  }
  if (!before.checkpoint || before.checkpoint->layout != after.checkpoint->layout) {
    RETURN_IF_ERROR(tables.Put(RecordTable::kLayouts, id,
                               ToRecord(*after.checkpoint->layout).SerializeAsString()));
  }
  return tables.Put(RecordTable::kSources, id, record.SerializeAsString());
}

// `held` and `bases` are what `tables` have so far.
absl::Status WriteChanges(RecordTables& tables,
                          const absl::flat_hash_map<uint64_t, DurableSource>& held,
                          const CatalogChanges& changes, RecordBases& bases) {
  const DurableSource none;
  for (const auto& [id, source] : changes.sources) {
    const auto before = held.find(id);
    RETURN_IF_ERROR(
        WriteSource(tables, id, before == held.end() ? none : before->second, source, bases));
  }
  if (changes.needs_purge) RETURN_IF_ERROR(tables.Put(RecordTable::kSettings, kPurgeRow, "purge"));
  if (!changes.settings) return absl::OkStatus();
  stored::Settings record;
  record.mutable_values()->insert(changes.settings->begin(), changes.settings->end());
  return tables.Put(RecordTable::kSettings, 0, record.SerializeAsString());
}

}  // namespace

Catalog::Catalog(std::shared_ptr<FileSystem> file_system) : file_system_(std::move(file_system)) {}
Catalog::~Catalog() = default;

absl::Status Catalog::Load() {
  RETURN_IF_ERROR(RequirePresentFormat(*file_system_));
  ASSIGN_OR_RETURN(RecordRows rows, RecordTables::OpenAndRead(file_system_.get(), &tables_));
  found_damage_ = rows.damaged;
  needs_purge_ = rows[RecordTable::kSettings].contains(kPurgeRow);

  absl::flat_hash_set<uint64_t> referenced;
  for (const auto& [id, bytes] : rows[RecordTable::kSources]) {
    absl::StatusOr<DurableSource> source = Assemble(id, rows);
    if (absl::IsDataLoss(source.status())) {
      found_damage_ = true;
      continue;
    }
    RETURN_IF_ERROR(source.status());
    for (const StoredSegment& segment : source->segments) referenced.insert(segment.id);
    committed_[id] = *std::move(source);
  }
  if (stored::Settings record; record.ParseFromString(rows[RecordTable::kSettings][0])) {
    settings_ = Settings(record.values().begin(), record.values().end());
  }
  if (found_damage_) RETURN_IF_ERROR(Rewrite({}));
  return RemoveStrayFiles(referenced);
}

// Takes the layout and the segments that it uses out of `rows`.
absl::StatusOr<DurableSource> Catalog::Assemble(uint64_t id, RecordRows& rows) {
  stored::Source record;
  stored::Layout layout;
  const auto layout_row = rows[RecordTable::kLayouts].extract(id);
  if (!record.ParseFromString(rows[RecordTable::kSources].at(id)) || !layout_row ||
      !layout.ParseFromString(layout_row.mapped())) {
    return absl::DataLossError("damaged record");
  }
  if (record.has_patch()) {
    bases_[id] = layout.base();
    if (!ExpandLargeRecord(record, layout)) return absl::DataLossError("damaged record");
  }
  DurableSource source{.history = {record.hidden(), record.trimmed(), record.damaged(),
                                   record.expired_events(), record.expired_ns(),
                                   record.crowded_out()}};
  for (const stored::SegmentRef& ref : record.segments()) {
    last_segment_id_ = std::max(last_segment_id_, ref.id());
    const auto segment =
        ref.in_file()
            ? MapSegment(*file_system_, SegmentFile::Name(ref.id()))
            : Segment::Open(SegmentOfRow(std::move(rows[RecordTable::kSegments][ref.id()])));
    if (!segment.ok()) {
      // Running out of descriptors, say, is no reason to give up a file.
      const bool lost = absl::IsDataLoss(segment.status()) || absl::IsNotFound(segment.status());
      if (ref.in_file() && !lost) return segment.status();
      source.history.damaged = true;
      continue;
    }
    auto file =
        ref.in_file() ? std::make_shared<SegmentFile>(file_system_, ref.id(), true) : nullptr;
    if (file) file->set_kept(true);
    source.segments.push_back(
        {*segment, std::move(file), ref.id(), ref.first_stored_ns(), ref.last_stored_ns()});
  }
  source.checkpoint = std::make_shared<Checkpoint>(Checkpoint{
      .info = FromRecord(id, record.info()),
      .layout = std::make_shared<Layout>(FromRecord(layout)),
      .open = record.open().empty() ? nullptr : Segment::Open(record.open()).value_or(nullptr),
      .resume_state = record.resume_state(),
      .stored_ns = record.stored_ns()});
  return source;
}

absl::Status Catalog::RemoveStrayFiles(const absl::flat_hash_set<uint64_t>& referenced) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, file_system_->List());
  for (const std::string& name : names) {
    const std::optional<uint64_t> id = SegmentFile::IdOf(name);
    if (id && !referenced.contains(*id)) file_system_->Remove(name).IgnoreError();
    last_segment_id_ = std::max(last_segment_id_, id.value_or(0));
  }
  return absl::OkStatus();
}

absl::Status Catalog::Commit(const CatalogChanges& changes) {
  RETURN_IF_ERROR(SyncFiles(changes));
  const auto write = [&] { return WriteChanges(*tables_, committed_, changes, bases_); };
  absl::Status status = tables_ ? tables_->Transact(write) : Rewrite(changes);
  if (absl::IsDataLoss(status)) {
    found_damage_ = true;
    tables_ = nullptr;
    status = Rewrite(changes);
  }
  if (status.ok()) {
    Remember(changes);
  } else {
    // Which base each has is now in doubt, so the next commit writes a new one.
    for (const auto& [id, source] : changes.sources) bases_[id].clear();
  }
  return status;
}

absl::Status Catalog::SyncFiles(const CatalogChanges& changes) {
  for (const auto& [id, source] : changes.sources) {
    const auto before = committed_.find(id);
    const auto known = SegmentIds(before == committed_.end() ? DurableSource() : before->second);
    for (const StoredSegment& segment : source.segments) {
      if (!segment.file || known.contains(segment.id)) continue;
      RETURN_IF_ERROR(segment.file->Sync(segment.segment->bytes()));
      segment.file->set_kept(true);
      in_doubt_.insert(segment.file);
    }
  }
  return in_doubt_.empty() ? absl::OkStatus() : file_system_->SyncNames();
}

// All that the database held is in memory too, so a corrupt one is simply replaced.
absl::Status Catalog::Rewrite(const CatalogChanges& changes) {
  CatalogChanges all = changes;
  if (!all.settings) all.settings = settings_;
  all.sources.insert(committed_.begin(), committed_.end());
  RecordBases bases;
  const auto fill = [&](RecordTables& empty) { return WriteChanges(empty, {}, all, bases); };
  RETURN_IF_ERROR(RecordTables::Replace(file_system_.get(), fill, &tables_));
  bases_ = std::move(bases);
  needs_purge_ = false;
  return absl::OkStatus();
}

void Catalog::Remember(const CatalogChanges& changes) {
  for (const auto& file : in_doubt_) file->set_kept(false);
  for (const auto& [id, source] : changes.sources) {
    SetFilesKept(committed_[id], false);
    SetFilesKept(source, true);
    committed_[id] = source;
    if (!source.checkpoint) committed_.erase(id);
  }
  in_doubt_.clear();
  if (changes.settings) settings_ = *changes.settings;
  needs_purge_ |= changes.needs_purge;
}

}  // namespace tracectl
