#include "daemon/formats/nsight/nsight_importer.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "daemon/formats/nsight/nsight_diagnostics.h"
#include "daemon/formats/nsight/row_translator.h"
#include "daemon/formats/nsight/session.h"
#include "daemon/formats/nsight/sqlite_file.h"
#include "daemon/formats/nsight/sqlite_reader.h"
#include "util/parallel.h"
#include "util/status_macros.h"
#include "util/text/shell_word.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::string_view kReportMagic = "NVIDIA Tegra Profiler Report";
// Every export starts with this table.
constexpr absl::string_view kFirstTable = "StringIds";
constexpr const char* kOtherDatabase =
    "it is an SQLite database, but no export of Nsight Systems: it has no table StringIds";

std::string HowToExport(absl::string_view file_name) {
  const bool gzipped = absl::ConsumeSuffix(&file_name, ".gz");
  const std::string report =
      ShellWord(absl::StrCat(absl::StartsWith(file_name, "-") ? "./" : "", ToValidUtf8(file_name)));
  return absl::StrCat("it is a report that only Nsight Systems can read; in its directory, run `",
                      gzipped ? absl::StrCat("gunzip -k ", report, ".gz && ") : "",
                      "nsys export --type sqlite ", report, "` and read the .sqlite file");
}

Recognition RecogniseNsight(absl::string_view head, absl::string_view file_name) {
  if (absl::StartsWith(head, kReportMagic)) return {Recognition::kRefused, HowToExport(file_name)};
  // nsys writes the first page last.
  if (absl::EndsWith(file_name, ".sqlite") && absl::StartsWith(head, std::string(512, '\0'))) {
    return {Recognition::kRefused,
            "the database has no header yet; wait for `nsys export` to end, or run it again"};
  }
  if (!absl::StartsWith(head, kSqliteMagic)) return {Recognition::kNo};
  // The list of tables may start later in the file.
  if (absl::StrContains(head, kFirstTable) || !absl::StrContains(head, "CREATE TABLE")) {
    return {Recognition::kTrace};
  }
  return {Recognition::kRefused, kOtherDatabase};
}

void NoteUnreadTables(SqliteReader& reader) {
  std::vector<std::string> unread;
  for (const std::string& table : reader.tables()) {
    const auto is_read = [&](const auto& known) { return known.columns.table == table; };
    if (std::ranges::any_of(RowTranslator::Tables(), is_read)) continue;
    const auto columns = reader.ColumnsOf(table);
    if ((columns.contains("start") || columns.contains("timestamp")) && reader.HasRows(table)) {
      unread.push_back(ToValidUtf8(table));
    }
  }
  if (unread.empty()) return;
  DiagnosticKind kind = nsight_diagnostics::kUnreadTable;
  const std::string meaning = absl::StrCat(kind.meaning, absl::StrJoin(unread, ", "));
  kind.meaning = meaning;
  reader.diagnostics().Add(kind, {}, unread.size());
}

// Reads the tables of events in stretches of rows, each on any core.
class NsightImport {
 public:
  NsightImport(SqliteFile& file, SqliteReader& reader, TraceBuilder& builder)
      : file_(file), reader_(reader), builder_(builder), session_(reader) {}

  absl::Status Run() {
    const auto cut = [&](size_t i) { return Cut(slots_[i]); };
    const auto translate = [&](size_t i) { return Translate(*slots_[i]); };
    const auto append = [&](size_t i) { return builder_.Append(*slots_[i]->events); };
    const auto spill = [&](size_t) { return builder_.Spill(); };
    next_ = FirstRowFrom(INT64_MIN);
    if (next_) {
      RETURN_IF_ERROR(RunPipeline(cut, {{PipelineStage::kAnyOrder, translate},
                                        {PipelineStage::kInOrder, append},
                                        {PipelineStage::kAnyOrder, spill}}));
    }
    NoteUnreadTables(reader_);
    Participants participants;
    for (const std::unique_ptr<Slot>& slot : slots_) {
      if (slot == nullptr) continue;
      participants.Merge(slot->translator.participants());
      reader_.diagnostics().Merge(slot->reader->diagnostics());
    }
    builder_.events().diagnostics().Merge(reader_.diagnostics());
    session_.Describe(participants, builder_);
    return file_.status();
  }

 private:
  static constexpr size_t kUsualRowBytes = 128;

  // One stretch on its way, with all that reading it needs.
  struct Slot {
    std::unique_ptr<SqliteReader> reader;
    std::unique_ptr<TraceBatch> events;
    RowTranslator translator;
    const RowTranslator::Table* table = nullptr;
    RowIds ids;
    uint64_t first_offset = 0;
  };

  absl::StatusOr<PipelineItem> Cut(std::unique_ptr<Slot>& slot) {
    if (slot == nullptr) {
      ASSIGN_OR_RETURN(std::unique_ptr<SqliteReader> reader, SqliteReader::Open(file_));
      std::unique_ptr<TraceBatch> events = builder_.NewBatch();
      RowTranslator translator(*reader, session_, domains_, *events);
      slot =
          std::make_unique<Slot>(Slot{std::move(reader), std::move(events), std::move(translator)});
    }
    const int64_t rows = builder_.batch_bytes() / kUsualRowBytes + 1;
    slot->table = &tables_.front();
    slot->ids = RowIds::From(*next_, rows);
    slot->first_offset = std::exchange(next_offset_, next_offset_ + rows);
    if (!slot->ids.after()) tables_ = tables_.subspan(1);
    next_ = FirstRowFrom(slot->ids.after().value_or(INT64_MIN));
    return PipelineItem{builder_.batch_bytes(), !next_};
  }

  // Moves on to later tables until it finds one.
  std::optional<int64_t> FirstRowFrom(int64_t id) {
    for (; !tables_.empty(); tables_ = tables_.subspan(1), id = INT64_MIN) {
      if (const auto found = reader_.NextId(tables_.front().columns, id)) return found;
    }
    return std::nullopt;
  }

  absl::Status Translate(Slot& slot) const {
    slot.events->Start();
    slot.translator.Translate(*slot.table, slot.ids, slot.first_offset);
    slot.events->Finish();
    return file_.status();
  }

  SqliteFile& file_;
  SqliteReader& reader_;
  TraceBuilder& builder_;
  NsightSession session_;
  NvtxDomains domains_;
  std::array<std::unique_ptr<Slot>, kPipelineSlots> slots_;

  // What has not been cut yet.
  std::span<const RowTranslator::Table> tables_ = RowTranslator::Tables();
  std::optional<int64_t> next_;  // A row of the first of them.
  uint64_t next_offset_ = 0;
};

absl::Status ImportNsight(TraceFile& trace, TraceBuilder& builder) {
  const Recognition recognition = RecogniseNsight(trace.head(), trace.name());
  if (recognition.verdict == Recognition::kRefused) {
    return absl::InvalidArgumentError(recognition.reason);
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<SqliteFile> file, SqliteFile::Open(trace));
  ASSIGN_OR_RETURN(const std::unique_ptr<SqliteReader> reader, SqliteReader::Open(*file));
  if (!reader->tables().contains(kFirstTable)) return absl::InvalidArgumentError(kOtherDatabase);
  return NsightImport(*file, *reader, builder).Run();
}

}  // namespace

const TraceImporter kNsightImporter = {
    .recognise = RecogniseNsight, .import = ImportNsight, .losses = nsight_diagnostics::kLosses};

}  // namespace tracectl
