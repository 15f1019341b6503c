#include "clients/cli/commands.h"
#include "clients/cli/findings.h"
#include "present/words.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

std::vector<OutputColumn> TrackListColumns() {
  return {{"run", "Run"},
          {"host", "Host", ColumnType::kText, kIfAny},
          {"rank", "Rank", ColumnType::kInteger, kIfAny},
          {"process", "Process"},
          {"track", "Track"},
          {"kind", "Kind", ColumnType::kWord},
          {"device", "Device", ColumnType::kWord},
          {"lanes", "Lanes", ColumnType::kCount},
          {"events", "Events", ColumnType::kCount},
          {"first_ns"},
          {"last_ns"},
          {"pid"},
          {"tid"},
          {"source"},
          {"key"}};
}

class TracksCommand : public Command {
 public:
  void DefineFlags(CLI::App& app) override { scope_.DefineFlags(FilterScope::kEvents, app); }

  absl::Status Run(CommandContext& context) override {
    RETURN_IF_ERROR(context.Connect(scope_.files));
    v1::ListTracksRequest request;
    *request.mutable_filter() = scope_.filter;
    ASSIGN_OR_RETURN(const auto listed, context.Call(&TraceStub::ListTracks, request));
    if (listed.tracks().empty()) RETURN_IF_ERROR(NoteNoMatch(context, "tracks", scope_.filter));
    const auto writer = context.NewRowWriter(TrackListColumns());
    for (const v1::Track& track : listed.tracks()) {
      RETURN_IF_ERROR(writer->Write(
          {track.run(), track.host(), Cell::If(track.has_rank(), track.rank()), track.process(),
           track.name(), WordFor(track.kind()), WordFor(track.device()), track.lanes(),
           track.events(), track.extent().first_ns(), track.extent().last_ns(), track.pid(),
           track.tid(), track.source(), track.key()}));
    }
    return writer->Flush();
  }

 private:
  Scope scope_;
};

}  // namespace

std::unique_ptr<Command> NewTracksCommand() { return std::make_unique<TracksCommand>(); }

}  // namespace tracectl
