#include "daemon/ingest/trace/trace_loader.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/chrome_json/trace_diagnostics.h"
#include "daemon/formats/chrome_json/trace_parser.h"
#include "daemon/ingest/files/file_reader.h"
#include "daemon/ingest/trace/collected_trace.h"
#include "daemon/ingest/trace/flows.h"
#include "daemon/ingest/trace/parallel_parser.h"
#include "daemon/ingest/trace/slice_pairing.h"
#include "daemon/ingest/trace/track_writer.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// September 2001. No machine has been up for that long, so later times count from the epoch.
constexpr int64_t kEarliestWallClockNs = 1'000'000'000'000'000'000;

absl::Status CollectTrace(int fd, const TraceLoadOptions& options, CollectedTrace& trace,
                          SegmentWriter& writer) {
  ASSIGN_OR_RETURN(FileReader file, FileReader::Open(fd));
  TraceCollector collector(trace, writer);
  const absl::StatusOr<TraceCursor> end = ParseInParallel(file, options, collector);
  if (file.expands_too_much()) return absl::InvalidArgumentError(end.status().message());
  RETURN_IF_ERROR(end.status());

  const absl::Status damage = file.damage();
  if (absl::Status refusal = ConcludeTrace(*end, trace.notes); !refusal.ok()) {
    if (damage.ok() || end->place == TraceCursor::Place::kNotJson) return refusal;
    return absl::InvalidArgumentError(absl::StrCat("byte ", file.offset(), ": ", damage.message(),
                                                   " before any event; copy the file again"));
  }
  Diagnostics& diagnostics = trace.notes.diagnostics;
  if (absl::IsDataLoss(damage)) {
    diagnostics.Add(trace_diagnostics::kCorruptGzip, {file.offset()});
  } else if (!damage.ok() && diagnostics.Count(trace_diagnostics::kCutShort) == 0) {
    diagnostics.Add(trace_diagnostics::kCutShort, {file.offset()});
  }
  return absl::OkStatus();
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
std::string WhyPartial(const Diagnostics& diagnostics) {
  namespace kinds = trace_diagnostics;
  const bool corrupt = diagnostics.Count(kinds::kCorruptGzip) > 0;
  for (const Diagnostic& loss : diagnostics.all()) {
    if (std::ranges::count(kinds::kLosses, loss.name, &DiagnosticKind::name) == 0) continue;
    return absl::StrCat("byte ", loss.first.byte,
                        loss.count > 1 ? absl::StrCat(" (first of ", loss.count, ")") : "", ": ",
                        corrupt ? kinds::kCorruptGzip.meaning : loss.meaning);
  }
  return "";
}

absl::string_view ReaderName(const TraceNotes& notes, const TrackPlan& plan) {
  if (notes.own_output) return "chrome";
  if (notes.kineto) return "kineto";
  return plan.producer.empty() ? "chrome" : plan.producer;
}

}  // namespace

absl::StatusOr<LoadedTrace> LoadTrace(int fd, const TraceLoadOptions& options,
                                      SegmentWriter& writer) {
  CollectedTrace trace(options);
  RETURN_IF_ERROR(CollectTrace(fd, options, trace, writer));

  TrackPlan plan = trace.tracks.Plan(trace.notes);
  RETURN_IF_ERROR(PairSlices(trace));
  RETURN_IF_ERROR(trace.held_details.Write(writer));
  LoadedTrace loaded;
  ASSIGN_OR_RETURN(loaded.extent, WriteTracks(trace, plan, writer));
  RETURN_IF_ERROR(WriteFlows(trace, plan, writer));
  RETURN_IF_ERROR(writer.Finish(trace.labels));

  loaded.reader = std::string(ReaderName(trace.notes, plan));
  loaded.layout = std::move(plan.layout);
  loaded.diagnostics = InFileOrder(trace.notes.diagnostics);
  loaded.message = WhyPartial(loaded.diagnostics);
  loaded.state = loaded.message.empty() ? SourceState::kComplete : SourceState::kPartial;
  loaded.clock = loaded.extent.last_ns >= kEarliestWallClockNs ? Clock::kWall : Clock::kRelative;
  return loaded;
}

}  // namespace tracectl
