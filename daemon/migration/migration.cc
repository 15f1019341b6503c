#include "daemon/migration/migration.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/secrets.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/ingest/rotation/fingerprint.h"
#include "daemon/ingest/rotation/resume_state.pb.h"
#include "daemon/migration/segment_upgrade.h"
#include "daemon/store/catalog/record_tables.h"
#include "daemon/store/catalog/records.h"
#include "daemon/store/disk/format_version.h"
#include "daemon/store/disk/mapped_segment.h"
#include "daemon/store/disk/stored_segment.h"
#include "spdlog/spdlog.h"
#include "util/status_macros.h"

// The catalog is replaced at once, and then each segment file under its own name. Every step leaves
// alone what is upgraded already, so starting over is all that a crash calls for. What is found
// damaged is removed, and the store then reports it as it does any missing segment.

namespace tracectl {
namespace {

// Converts a ResumeState of release 0.1.0, which quoted its files, to one that holds no text of
// theirs. Reading goes on at the same byte. Converting twice does no harm.
std::string UpgradeResumeState(absl::string_view serialized) {
  stored::ResumeState state;
  if (!state.ParseFromArray(serialized.data(), serialized.size())) return "";
  for (stored::Part& part : *state.mutable_parts()) {
    if (state.has_live() && !part.head_text().empty()) {
      SetHead(part.head_text(), part);
      SetTail(part.tail_text(), part);
    }
    part.clear_head_text();
    part.clear_tail_text();
  }
  // Its events gain their roles here, so the trace need not be read again for those.
  if (state.has_trace()) state.mutable_trace()->set_roles(RoleNames().TraceFingerprint());
  if (state.has_live()) {
    stored::LiveState& live = *state.mutable_live();
    if (!live.unfinished_line().empty()) live.set_pending_bytes(live.unfinished_line().size());
    // The parser's state quotes lines too. Without it, the log goes on as after a change of rules.
    if (!live.parser().empty()) live.set_version("0.1.0");
    live.clear_unfinished_line();
    live.clear_parser();
  }
  return state.SerializeAsString();
}

// Exists from before the version changes until the last file has.
constexpr char kUnfinishedFile[] = "MIGRATING";
constexpr char kSegmentDraftFile[] = "segment.draft";

struct OldSource {
  SourceInfo info;
  Layout layout;
  std::vector<uint64_t> files;  // The ids of its segment files.
};

absl::Status RequireRoom(FileSystem& directory) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, directory.List());
  uint64_t segment_bytes = 0;
  uint64_t catalog_bytes = 0;
  for (const std::string& name : names) {
    const bool is_segment = SegmentFile::IdOf(name).has_value();
    if (!is_segment && !absl::StartsWith(name, "catalog.db")) continue;
    ASSIGN_OR_RETURN(const auto file, directory.Open(name, FileSystem::Mode::kExisting));
    ASSIGN_OR_RETURN(const uint64_t size, file->Size());
    if (is_segment) segment_bytes = std::max(segment_bytes, size);
    if (!is_segment) catalog_bytes += size;
  }
  const uint64_t needed_mib = (std::max(segment_bytes, catalog_bytes) * 5 / 4 >> 20) + 1;
  ASSIGN_OR_RETURN(const uint64_t free_bytes, directory.FreeBytes());
  if (free_bytes >> 20 >= needed_mib) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("it needs ", needed_mib, " MiB of free space"));
}

// Format 1 put the reading machine's name wherever a file gave no host.
bool HasEvidenceOfHost(const Process& process, const OldSource& source,
                       absl::string_view resume_state, absl::string_view own_host) {
  if (absl::StrContains(source.info.path, process.host)) return true;
  if (source.info.format != SourceFormat::kLog) return process.host != own_host;
  // A log's state holds each host that its lines named.
  const bool seen_growing = source.info.arrived_ns != 0 && source.layout.processes.size() == 1;
  return seen_growing || absl::StrContains(resume_state, process.host);
}

void UpgradeLayout(absl::string_view resume_state, absl::string_view own_host, OldSource& source) {
  const bool logged = source.info.format == SourceFormat::kLog;
  for (Process& process : source.layout.processes) {
    if (process.logged) return;  // Upgraded before a crash, and the state has lost its text since.
    if (!HasEvidenceOfHost(process, source, resume_state, own_host)) process.host.clear();
    process.logged = logged;
  }
  if (!logged) return;
  for (Track& track : source.layout.tracks) track.name = MaskSecrets(track.name);
}

// For a segment that lies in the catalog. Empty if it is damaged, or was empty.
std::string UpgradeSmallSegment(const std::string& bytes, const OldSource& source) {
  const auto old = Segment::Open(bytes);
  if (!old.ok()) return "";
  if ((*old)->has_roles()) return bytes;
  std::string upgraded;
  const absl::Status status =
      UpgradeSegment(**old, source.info, source.layout, [&](absl::string_view more) {
        absl::StrAppend(&upgraded, more);
        return absl::OkStatus();
      });
  return status.ok() ? upgraded : "";
}

// Puts what `rows` hold of one source into `tables`, upgraded.
absl::Status UpgradeSource(uint64_t id, RecordRows& rows, absl::string_view own_host,
                           RecordTables& tables, std::vector<OldSource>* sources) {
  stored::Source record;
  stored::Layout layout;
  if (!record.ParseFromString(rows[RecordTable::kSources][id]) ||
      !rows[RecordTable::kLayouts].contains(id) ||
      !layout.ParseFromString(rows[RecordTable::kLayouts][id])) {
    return absl::OkStatus();
  }
  OldSource& source =
      sources->emplace_back(OldSource{FromRecord(id, record.info()), FromRecord(layout)});
  UpgradeLayout(record.resume_state(), own_host, source);
  record.set_resume_state(UpgradeResumeState(record.resume_state()));
  record.set_open(UpgradeSmallSegment(record.open(), source));
  for (const stored::SegmentRef& ref : record.segments()) {
    if (ref.in_file()) source.files.push_back(ref.id());
    const std::string bytes = UpgradeSmallSegment(rows[RecordTable::kSegments][ref.id()], source);
    if (!bytes.empty()) RETURN_IF_ERROR(tables.Put(RecordTable::kSegments, ref.id(), bytes));
  }
  RETURN_IF_ERROR(
      tables.Put(RecordTable::kLayouts, id, ToRecord(source.layout).SerializeAsString()));
  return tables.Put(RecordTable::kSources, id, record.SerializeAsString());
}

// A new database has none of the old one's text in its free pages or its write-ahead log.
absl::StatusOr<std::vector<OldSource>> UpgradeCatalog(FileSystem& directory,
                                                      absl::string_view own_host) {
  std::unique_ptr<RecordTables> tables;
  ASSIGN_OR_RETURN(RecordRows rows, RecordTables::OpenAndRead(&directory, &tables));
  if (rows.damaged) spdlog::warn("the catalog is damaged; files that it forgot are read again");
  std::vector<OldSource> sources;
  const auto fill = [&](RecordTables& empty) {
    for (const auto& [id, bytes] : rows[RecordTable::kSources]) {
      RETURN_IF_ERROR(UpgradeSource(id, rows, own_host, empty, &sources));
    }
    return empty.Put(RecordTable::kSettings, 0, rows[RecordTable::kSettings][0]);
  };
  RETURN_IF_ERROR(RecordTables::Replace(&directory, fill, &tables));
  return sources;
}

absl::Status UpgradeFile(FileSystem& directory, const std::string& name, const OldSource& source) {
  ASSIGN_OR_RETURN(const auto old, MapSegment(directory, name));
  if (old->has_roles()) return absl::OkStatus();
  RETURN_IF_ERROR(OkIfMissing(directory.Remove(kSegmentDraftFile)));
  const absl::Cleanup free_space = [&] { directory.Remove(kSegmentDraftFile).IgnoreError(); };
  ASSIGN_OR_RETURN(const auto draft,
                   directory.Open(kSegmentDraftFile, FileSystem::Mode::kCreateIfMissing));
  uint64_t size = 0;
  RETURN_IF_ERROR(UpgradeSegment(*old, source.info, source.layout, [&](absl::string_view more) {
    return draft->Write(std::exchange(size, size + more.size()), more);
  }));
  RETURN_IF_ERROR(draft->Sync());
  return directory.Rename(kSegmentDraftFile, name);
}

absl::Status Migrate(FileSystem& directory, absl::string_view own_host) {
  for (const char* unread : {"damaged.db", "damaged.db-wal", kSegmentDraftFile}) {
    RETURN_IF_ERROR(OkIfMissing(directory.Remove(unread)));
  }
  RETURN_IF_ERROR(RequireRoom(directory));
  RETURN_IF_ERROR(directory.Open(kUnfinishedFile, FileSystem::Mode::kCreateIfMissing).status());
  RETURN_IF_ERROR(directory.SyncNames());
  // The old release must refuse the directory from here on: it would take new segments for damage.
  RETURN_IF_ERROR(WritePresentFormat(directory));

  ASSIGN_OR_RETURN(const std::vector<OldSource> sources, UpgradeCatalog(directory, own_host));
  for (const OldSource& source : sources) {
    for (const uint64_t id : source.files) {
      const std::string name = SegmentFile::Name(id);
      const absl::Status status = UpgradeFile(directory, name, source);
      RETURN_IF_ERROR(absl::IsDataLoss(status) ? directory.Remove(name) : OkIfMissing(status));
    }
  }
  RETURN_IF_ERROR(directory.SyncNames());
  RETURN_IF_ERROR(directory.Remove(kUnfinishedFile));
  return directory.SyncNames();
}

}  // namespace

absl::Status MigrateStateDirectory(const std::string& host,
                                   const std::shared_ptr<FileSystem>& directory) {
  const absl::StatusOr<int> version = ReadFormatVersion(*directory);
  if (!version.ok() || *version > kStoreFormatVersion) return OkIfMissing(version.status());
  if (*version == kStoreFormatVersion) {
    const auto unfinished = directory->Open(kUnfinishedFile, FileSystem::Mode::kExisting);
    if (!unfinished.ok()) return OkIfMissing(unfinished.status());
  }
  spdlog::info("migrating the state directory to format {}", kStoreFormatVersion);
  const absl::Status status = Migrate(*directory, host);
  if (status.ok()) return absl::OkStatus();
  return {status.code(),
          absl::StrCat("cannot migrate it to format ", kStoreFormatVersion, ": ", status.message(),
                       "; nothing is lost, so mend that and start tracectld again")};
}

}  // namespace tracectl
