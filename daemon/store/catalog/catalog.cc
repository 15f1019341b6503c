#include "daemon/store/catalog/catalog.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "daemon/store/catalog/record_tables.h"
#include "daemon/store/catalog/records.h"
#include "daemon/store/disk/mapped_segment.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr absl::string_view kVersionPrefix = "tracectl store ";

absl::Status WriteVersion(FileSystem& file_system) {
  const std::string draft = absl::StrCat(kVersionFile, ".new");
  ASSIGN_OR_RETURN(const auto file, file_system.Open(draft, FileSystem::Mode::kCreateIfMissing));
  RETURN_IF_ERROR(file->Write(0, absl::StrCat(kVersionPrefix, kStoreFormatVersion, "\n")));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(file_system.Rename(draft, kVersionFile));
  return file_system.SyncNames();
}

// The version has a file of its own, because merely opening a database can change it.
absl::Status CheckVersion(FileSystem& file_system) {
  const auto file = file_system.Open(kVersionFile, FileSystem::Mode::kExisting);
  if (absl::IsNotFound(file.status())) return WriteVersion(file_system);
  RETURN_IF_ERROR(file.status());
  std::array<char, 64> buffer;
  ASSIGN_OR_RETURN(const size_t size, (*file)->Read(0, buffer));
  absl::string_view text(buffer.data(), size);
  int version = 0;
  if (!absl::ConsumePrefix(&text, kVersionPrefix) || !absl::SimpleAtoi(text, &version)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "its ", kVersionFile, " file is not tracectl's; name another directory with --state-dir"));
  }
  if (version <= kStoreFormatVersion) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "it has format ", version, ", and this release reads only up to ", kStoreFormatVersion,
      "; upgrade tracectld, or name another directory with --state-dir"));
}

std::string EncodeSource(const DurableSource& source) {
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
  return record.SerializeAsString();
}

absl::StatusOr<std::shared_ptr<const Segment>> OpenSegmentFile(FileSystem& file_system,
                                                               uint64_t id) {
  ASSIGN_OR_RETURN(const auto file,
                   file_system.Open(SegmentFile::Name(id), FileSystem::Mode::kExisting));
  return MapSegment(*file);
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

absl::Status WriteSource(RecordTables& tables, uint64_t id, const DurableSource& before,
                         const DurableSource& after) {
  absl::flat_hash_set<uint64_t> obsolete = SegmentIds(before);
  for (const StoredSegment& segment : after.segments) {
    if (obsolete.erase(segment.id) > 0 || segment.file) continue;
    RETURN_IF_ERROR(tables.Put(RecordTable::kSegments, segment.id, segment.segment->bytes()));
  }
  for (const uint64_t segment_id : obsolete) {
    RETURN_IF_ERROR(tables.Delete(RecordTable::kSegments, segment_id));
  }
  if (!after.checkpoint) {
    RETURN_IF_ERROR(tables.Delete(RecordTable::kLayouts, id));
    return tables.Delete(RecordTable::kSources, id);
  }
  if (!before.checkpoint || before.checkpoint->layout != after.checkpoint->layout) {
    RETURN_IF_ERROR(tables.Put(RecordTable::kLayouts, id,
                               ToRecord(*after.checkpoint->layout).SerializeAsString()));
  }
  return tables.Put(RecordTable::kSources, id, EncodeSource(after));
}

// `held` is what `tables` have so far.
absl::Status WriteChanges(RecordTables& tables,
                          const absl::flat_hash_map<uint64_t, DurableSource>& held,
                          const CatalogChanges& changes) {
  const DurableSource none;
  for (const auto& [id, source] : changes.sources) {
    const auto before = held.find(id);
    RETURN_IF_ERROR(WriteSource(tables, id, before == held.end() ? none : before->second, source));
  }
  if (!changes.settings) return absl::OkStatus();
  stored::Settings record;
  record.mutable_values()->insert(changes.settings->begin(), changes.settings->end());
  return tables.Put(RecordTable::kSettings, 0, record.SerializeAsString());
}

}  // namespace

// The intact rows of each table. Assemble() takes out the layouts and segments that it uses.
struct Catalog::Rows {
  absl::flat_hash_map<uint64_t, std::string> sources, layouts, segments, settings;
  uint64_t last_segment_id = 0;
};

Catalog::Catalog(std::shared_ptr<FileSystem> file_system) : file_system_(std::move(file_system)) {}
Catalog::~Catalog() = default;

absl::StatusOr<CatalogContents> Catalog::Load() {
  RETURN_IF_ERROR(CheckVersion(*file_system_));
  Rows rows;
  RETURN_IF_ERROR(ReadRows(rows));

  CatalogContents contents;
  absl::flat_hash_set<uint64_t> referenced;
  for (const auto& [id, bytes] : rows.sources) {
    absl::StatusOr<DurableSource> source = Assemble(id, rows);
    if (absl::IsDataLoss(source.status())) {
      found_damage_ = true;
      continue;
    }
    RETURN_IF_ERROR(source.status());
    for (const StoredSegment& segment : source->segments) referenced.insert(segment.id);
    committed_[id] = *source;
    contents.sources.push_back(*std::move(source));
  }
  if (stored::Settings record; record.ParseFromString(rows.settings[0])) {
    contents.settings = settings_ = Settings(record.values().begin(), record.values().end());
  }
  if (found_damage_) RETURN_IF_ERROR(Rewrite({}));
  ASSIGN_OR_RETURN(const uint64_t last_file_id, RemoveStrayFiles(referenced));
  contents.next_segment_id = std::max(last_file_id, rows.last_segment_id) + 1;
  return contents;
}

absl::Status Catalog::ReadRows(Rows& rows) {
  const auto tolerate_damage = [this](const absl::Status& status) {
    found_damage_ |= absl::IsDataLoss(status);
    return absl::IsDataLoss(status) ? absl::OkStatus() : status;
  };
  auto tables = RecordTables::Open(file_system_.get());
  if (!tables.ok()) return tolerate_damage(tables.status());
  tables_ = *std::move(tables);
  for (const auto& [table, intact] : {std::pair(RecordTable::kSources, &rows.sources),
                                      std::pair(RecordTable::kLayouts, &rows.layouts),
                                      std::pair(RecordTable::kSegments, &rows.segments),
                                      std::pair(RecordTable::kSettings, &rows.settings)}) {
    RETURN_IF_ERROR(tolerate_damage(
        tables_->Scan(table, [&](uint64_t id, std::optional<absl::string_view> bytes) {
          if (bytes) intact->emplace(id, *bytes);
          found_damage_ |= !bytes;
        })));
  }
  return absl::OkStatus();
}

absl::StatusOr<DurableSource> Catalog::Assemble(uint64_t id, Rows& rows) {
  stored::Source record;
  stored::Layout layout;
  const auto layout_row = rows.layouts.extract(id);
  if (!record.ParseFromString(rows.sources.at(id)) || !layout_row ||
      !layout.ParseFromString(layout_row.mapped())) {
    return absl::DataLossError("damaged record");
  }
  DurableSource source{.history = {record.hidden(), record.trimmed(), record.damaged()}};
  for (const stored::SegmentRef& ref : record.segments()) {
    rows.last_segment_id = std::max(rows.last_segment_id, ref.id());
    const auto segment = ref.in_file() ? OpenSegmentFile(*file_system_, ref.id())
                                       : Segment::Open(std::move(rows.segments[ref.id()]));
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

// Returns the highest id that any file had.
absl::StatusOr<uint64_t> Catalog::RemoveStrayFiles(
    const absl::flat_hash_set<uint64_t>& referenced) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, file_system_->List());
  uint64_t last_id = 0;
  for (const std::string& name : names) {
    const std::optional<uint64_t> id = SegmentFile::IdOf(name);
    if (id && !referenced.contains(*id)) file_system_->Remove(name).IgnoreError();
    last_id = std::max(last_id, id.value_or(0));
  }
  return last_id;
}

absl::Status Catalog::Commit(const CatalogChanges& changes) {
  RETURN_IF_ERROR(SyncFiles(changes));
  const auto write = [&] { return WriteChanges(*tables_, committed_, changes); };
  absl::Status status = tables_ ? tables_->Transact(write) : absl::DataLossError("no database");
  if (absl::IsDataLoss(status)) status = Rewrite(changes);
  if (status.ok()) Remember(changes);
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
  found_damage_ = true;
  tables_ = nullptr;
  CatalogChanges all = changes;
  if (!all.settings) all.settings = settings_;
  all.sources.insert(committed_.begin(), committed_.end());
  RETURN_IF_ERROR(RecordTables::Replace(
      file_system_.get(), [&](RecordTables& empty) { return WriteChanges(empty, {}, all); }));
  ASSIGN_OR_RETURN(tables_, RecordTables::Open(file_system_.get()));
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
}

}  // namespace tracectl
