#include "daemon/ingest/trace/trace_loader.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/base/call_once.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "daemon/formats/importers.h"
#include "daemon/formats/trace/trace_diagnostics.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "daemon/ingest/trace/flows.h"
#include "daemon/ingest/trace/scratch_file.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// September 2001. No machine has been up for that long, so later times count from the epoch.
constexpr int64_t kEarliestWallClockNs = 1'000'000'000'000'000'000;

class OpenedTrace final : public TraceFile {
 public:
  OpenedTrace(FileReader reader, std::string head, const TraceLoadOptions& options)
      : reader_(std::move(reader)), head_(std::move(head)), options_(options) {}

  absl::string_view name() const override { return options_.file_name; }
  absl::string_view head() const override { return head_; }
  bool gzipped() const override { return reader_.gzipped(); }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    ASSIGN_OR_RETURN(const size_t size, reader_.Read(buffer));
    RETURN_IF_ERROR(ReportPassed());
    return size;
  }

  absl::Status Skip(uint64_t bytes) override {
    RETURN_IF_ERROR(reader_.Skip(bytes));
    return ReportPassed();
  }

  absl::StatusOr<size_t> ReadAt(uint64_t offset, std::span<char> buffer) override {
    ASSIGN_OR_RETURN(const int fd, Descriptor());
    const uint64_t before = bytes_read_at_.fetch_add(buffer.size());
    const uint64_t after = before + buffer.size();
    if (before / options_.chunk_bytes != after / options_.chunk_bytes) {
      // What has been passed in order is the better measure.
      RETURN_IF_ERROR(passed_in_order_ ? options_.cancellation.Check() : ReportProgress(after));
    }
    return tracectl::ReadAt(fd, offset, buffer);
  }

  absl::StatusOr<int> Descriptor() override {
    if (!gzipped()) return reader_.fd();
    absl::call_once(unpack_once_, [this] { unpack_status_ = Unpack(); });
    RETURN_IF_ERROR(unpack_status_);
    return unpacked_.fd();
  }

  // The one that knows how the gzip stream ended.
  const FileReader& reader() const { return unpacker_ ? *unpacker_ : reader_; }

 private:
  absl::Status Unpack() {
    ASSIGN_OR_RETURN(unpacker_, FileReader::Open(reader_.fd()));
    std::string buffer(options_.chunk_bytes, '\0');
    for (size_t size = buffer.size(); size == buffer.size();) {
      ASSIGN_OR_RETURN(size, unpacker_->Read(buffer));
      RETURN_IF_ERROR(unpacked_.Append({buffer.data(), size}).status());
      RETURN_IF_ERROR(ReportPassed());
    }
    return absl::OkStatus();
  }

  absl::Status ReportPassed() {
    passed_in_order_ = true;
    return ReportProgress(reader().file_offset());
  }

  absl::Status ReportProgress(uint64_t file_bytes) {
    const absl::MutexLock lock(&progress_mu_);
    if (options_.progress) options_.progress(file_bytes);
    return options_.cancellation.Check();
  }

  FileReader reader_;
  const std::string head_;
  const TraceLoadOptions& options_;
  absl::Mutex progress_mu_;
  std::atomic<bool> passed_in_order_ = false;
  std::atomic<uint64_t> bytes_read_at_ = 0;
  absl::once_flag unpack_once_;
  absl::Status unpack_status_;
  std::optional<FileReader> unpacker_;
  ScratchFile unpacked_{options_.scratch_dir};
};

absl::StatusOr<std::string> ReadHead(int fd) {
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(fd));
  std::string head(kRecognitionBytes, '\0');
  ASSIGN_OR_RETURN(const size_t size, reader.Read(head));
  head.resize(size);
  return head;
}

// Adds what was wrong with the gzip stream to what the importer made of its content.
absl::Status JudgeImport(const absl::Status& imported, const FileReader& file,
                         Diagnostics& diagnostics) {
  if (file.expands_too_much()) return absl::InvalidArgumentError(imported.message());
  const absl::Status damage = file.damage();
  if (absl::IsInvalidArgument(imported) && !damage.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("byte ", file.offset(), ": ", damage.message(),
                                                   " before any event; copy the file again"));
  }
  if (absl::IsDataLoss(damage)) {
    diagnostics.Add(trace_diagnostics::kCorruptGzip, {file.offset()});
  } else if (!damage.ok() && diagnostics.Count(trace_diagnostics::kCutShort) == 0) {
    diagnostics.Add(trace_diagnostics::kCutShort, {file.offset()});
  }
  return imported;
}

// In file order, whichever thread found them first.
Diagnostics InFileOrder(const Diagnostics& diagnostics) {
  std::vector<Diagnostic> all = diagnostics.all();
  std::ranges::sort(all, {},
                    [](const Diagnostic& one) { return std::tie(one.first.byte, one.name); });
  Diagnostics sorted;
  for (const Diagnostic& one : all) sorted.Add(one);
  return sorted;
}

// Empty if it is whole. Corrupt gzip also cuts or garbles the text, so it explains the rest.
std::string WhyPartial(const Diagnostics& diagnostics, const TraceImporter& importer) {
  namespace kinds = trace_diagnostics;
  const bool corrupt = diagnostics.Count(kinds::kCorruptGzip) > 0;
  for (const Diagnostic& loss : diagnostics.all()) {
    if (std::ranges::count(kinds::kLosses, loss.name, &DiagnosticKind::name) == 0 &&
        std::ranges::count(importer.losses, loss.name, &DiagnosticKind::name) == 0) {
      continue;
    }
    return absl::StrCat("byte ", loss.first.byte,
                        loss.count > 1 ? absl::StrCat(" (first of ", loss.count, ")") : "", ": ",
                        corrupt ? kinds::kCorruptGzip.meaning : loss.meaning);
  }
  return "";
}

}  // namespace

absl::StatusOr<LoadedTrace> LoadTrace(int fd, const TraceLoadOptions& options,
                                      SegmentWriter& writer) {
  ASSIGN_OR_RETURN(std::string head, ReadHead(fd));
  ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(fd));
  OpenedTrace file(std::move(reader), std::move(head), options);
  const TraceImporter& importer =
      options.importer != nullptr ? *options.importer : ImporterOf(file.head(), file.name());

  CollectedTrace trace(options);
  TraceCollector collector(trace, options, writer);
  const absl::Status imported = importer.import(file, collector);
  collector.Flush();
  RETURN_IF_ERROR(collector.status());
  RETURN_IF_ERROR(JudgeImport(imported, file.reader(), trace.diagnostics));

  RETURN_IF_ERROR(PairSlices(trace, options));
  TrackPlan plan = trace.tracks.Plan(trace.facts);
  RETURN_IF_ERROR(trace.held_details.Write(writer));
  LoadedTrace loaded;
  ASSIGN_OR_RETURN(loaded.extent, WriteTracks(trace, plan, options.role_names, writer));
  RETURN_IF_ERROR(WriteFlows(trace, plan, writer));
  RETURN_IF_ERROR(writer.Finish(trace.labels));

  loaded.reader = std::move(trace.facts.reader);
  loaded.layout = std::move(plan.layout);
  loaded.diagnostics = InFileOrder(trace.diagnostics);
  loaded.message = WhyPartial(loaded.diagnostics, importer);
  loaded.state = loaded.message.empty() ? SourceState::kComplete : SourceState::kPartial;
  loaded.clock = loaded.extent.last_ns >= kEarliestWallClockNs ? Clock::kWall : Clock::kRelative;
  return loaded;
}

}  // namespace tracectl
