#include <utility>

#include "absl/container/flat_hash_map.h"
#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "clients/common/viewport_lane.h"
#include "present/words.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> ViewportColumns() {
  return {{"rank", "Rank", ColumnType::kInteger, kIfAny},
          {"process"},
          {"track", "Track"},
          {"track_key"},
          {"kind"},
          {"lane", "Lane", ColumnType::kInteger},
          {"start_ns", "Start", ColumnType::kEventTime},
          {"dur_ns", "Duration", ColumnType::kDuration},
          {"count", "Events", ColumnType::kCount},
          {"value", "Value", ColumnType::kNumber, kIfAny},
          {"min", "Min", ColumnType::kNumber, kIfAny},
          {"max", "Max", ColumnType::kNumber, kIfAny},
          {"name", "Name", ColumnType::kName},
          {"cat"}};
}

// Only a counter's lane has values.
Cell ItemCell(const auto& column, int item) { return item < column.size() ? column[item] : Cell(); }

absl::Status WriteLane(const v1::ViewportResponse& viewport, const v1::ViewportLane& lane,
                       const v1::Track& track, RowWriter& writer) {
  LaneColumns items;
  RETURN_IF_ERROR(items.Decode(viewport, lane));
  for (int i = 0; std::cmp_less(i, items.counts.size()); ++i) {
    const v1::Label& label = viewport.labels(static_cast<int>(items.labels[i]));
    const int64_t dur_ns = items.durs_ns[i];
    RETURN_IF_ERROR(writer.Write(
        {Cell::If(track.has_rank(), track.rank()), track.process(), track.name(), lane.track_key(),
         WordFor(track.kind()), lane.lane(), items.starts_ns[i], Cell::If(dur_ns >= 0, dur_ns),
         items.counts[i], ItemCell(lane.values(), i), ItemCell(lane.minimums(), i),
         ItemCell(lane.maximums(), i), label.name(), label.category()}));
  }
  return absl::OkStatus();
}

class ViewportCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override {
    app.add_option("--width", width_px_, "The width of the timeline (default: 1920)")
        ->type_name("PIXELS")
        ->transform(WholeNumber(1, 32768));
    scope_.DefineFlags(FilterScope::kEvents, app);
  }

  std::string Examples() const override {
    return R"(Each lane has at most one row per pixel: the longest event that starts there, and how many do.

Examples:
  tracectl viewport trace.json.gz --range 1s..2s --width 800 --format jsonl
)";
  }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(scope_.files));
    v1::ViewportRequest request;
    *request.mutable_filter() = scope_.filter;
    request.set_width_px(width_px_);
    request.set_compact(true);
    ASSIGN_OR_RETURN(const auto viewport, context.Call(&TraceStub::GetViewport, request));

    if (viewport.lanes().empty()) RETURN_IF_ERROR(NoteNoMatch(context, "events", scope_.filter));
    v1::ListTracksRequest all_tracks;
    *all_tracks.mutable_filter()->mutable_runs() = scope_.filter.runs();
    ASSIGN_OR_RETURN(const auto listed, context.Call(&TraceStub::ListTracks, all_tracks));
    absl::flat_hash_map<std::string, v1::Track> tracks;
    for (const v1::Track& track : listed.tracks()) tracks[track.key()] = track;

    ASSIGN_OR_RETURN(const auto writer, context.NewRowWriter(ViewportColumns(), scope_.filter));
    for (const v1::ViewportLane& lane : viewport.lanes()) {
      RETURN_IF_ERROR(WriteLane(viewport, lane, tracks[lane.track_key()], *writer));
    }
    return writer->Flush();
  }

 private:
  Scope scope_;
  int64_t width_px_ = 1920;
};

}  // namespace

std::unique_ptr<Command> NewViewportCommand() { return std::make_unique<ViewportCommand>(); }

}  // namespace tracectl
