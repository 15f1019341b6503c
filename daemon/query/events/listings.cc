#include "daemon/query/events/listings.h"

#include <algorithm>
#include <tuple>

#include "absl/container/btree_map.h"
#include "daemon/query/describe.h"
#include "daemon/query/events/scan.h"
#include "daemon/query/keys.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

// The API's enums list the model's values in order, after UNSPECIFIED.
template <typename Api, typename Model>
Api ShiftedEnum(Model value) {
  return static_cast<Api>(static_cast<int>(value) + 1);
}

template <typename Field>
void SortUnique(Field* values) {
  std::sort(values->begin(), values->end());
  values->erase(std::unique(values->begin(), values->end()), values->end());
}

void DescribeSource(const Source& source, v1::Source* out) {
  const SourceInfo& info = source.info;
  out->set_key(SourceKey(info.id));
  out->set_path(info.path);
  out->set_run(info.run);
  out->set_format(static_cast<v1::Source::Format>(info.format));
  out->set_reader(info.reader);
  out->set_state(ShiftedEnum<v1::Source::State>(info.state));
  out->set_message(info.message);
  out->set_named(info.named);
  out->set_clock(ShiftedEnum<v1::Source::Clock>(info.clock));
  TimelineExtent::WriteExtent(info.extent, out);
  out->set_bytes_read(info.bytes_read);
  out->set_bytes_total(info.bytes_total);
  out->set_modified_ns(info.modified_ns);
  out->set_shared_key(info.shared_key);
  for (const Segment* segment : source.VisibleSegments()) {
    out->set_slices(out->slices() + segment->events(EventKind::kSlice));
    out->set_instants(out->instants() + segment->events(EventKind::kInstant));
    out->set_counter_samples(out->counter_samples() + segment->events(EventKind::kCounter));
    out->set_flows(out->flows() + segment->flows());
  }
  for (const Diagnostic& diagnostic : info.diagnostics.all()) {
    v1::Diagnostic* described = out->add_diagnostics();
    described->set_name(diagnostic.name);
    described->set_severity(ShiftedEnum<v1::Diagnostic::Severity>(diagnostic.severity));
    described->set_meaning(diagnostic.meaning);
    described->set_count(diagnostic.count);
    described->set_first_byte(diagnostic.first.byte);
    described->set_first_line(diagnostic.first.line);
  }
  for (const Process& process : source.layout->processes) {
    if (!process.host.empty()) out->add_hosts(process.host);
    if (process.rank) out->add_ranks(*process.rank);
  }
  SortUnique(out->mutable_hosts());
  SortUnique(out->mutable_ranks());
}

bool HasSelectedEvent(const Selection& selection, std::span<const SelectedStrip> strips,
                      const Cancellation& cancellation) {
  if (!selection.FiltersEvents() && selection.range() == TimeRange{}) return true;
  return OrderedScan(selection, strips, cancellation).Next();
}

void DescribeWholeTrack(const Source& source, uint32_t track, v1::Track* out) {
  DescribeTrack(source, track, out);
  Extent extent;
  for (const Segment* segment : source.VisibleSegments()) {
    for (const StripEntry& entry : segment->strips(track)) {
      out->set_lanes(std::max<uint32_t>(out->lanes(), entry.lane + 1));
      out->set_events(out->events() + entry.rows);
      extent.Include({entry.first_start_ns, entry.last_end_ns});
    }
  }
  TimelineExtent::WriteExtent(extent, out);
}

// Orders the tracks of one source. A process counts as a GPU if all of its tracks are.
void SortWithinSource(const Source& source, std::vector<uint32_t>* tracks) {
  const Layout& layout = *source.layout;
  std::vector<bool> has_cpu_track(layout.processes.size());
  for (const Track& track : layout.tracks) {
    if (track.device == Device::kCpu) has_cpu_track[track.process] = true;
  }
  std::ranges::sort(*tracks, {}, [&](uint32_t index) {
    const Track& track = layout.tracks[index];
    return std::tuple(!has_cpu_track[track.process], layout.processes[track.process].sort_index,
                      track.process, track.kind == EventKind::kCounter, track.async,
                      track.sort_index, track.tid.size(), absl::string_view(track.tid), track.kind,
                      index);
  });
}

}  // namespace

v1::ListSourcesResponse ListSources(const Selection& selection, std::optional<uint64_t> since) {
  const bool by_process =
      !selection.filter().hosts().empty() || !selection.filter().ranks().empty();
  v1::ListSourcesResponse response;
  for (const Source* source : selection.sources()) {
    const auto selected = [&](const Process& process) { return selection.Selects(process); };
    if (by_process && std::ranges::none_of(source->layout->processes, selected)) continue;
    if (source->changed_at <= since) {
      response.set_unchanged(response.unchanged() + 1);
    } else {
      DescribeSource(*source, response.add_sources());
    }
  }
  SortSources(&response);
  return response;
}

void SortSources(v1::ListSourcesResponse* response) {
  const auto place = [](const v1::Source* source) {
    using Text = absl::string_view;
    return std::tuple(Text(source->run()), Text(source->path()), source->modified_ns(),
                      Text(source->key()));
  };
  std::sort(response->mutable_sources()->pointer_begin(),
            response->mutable_sources()->pointer_end(),
            [&](const v1::Source* a, const v1::Source* b) { return place(a) < place(b); });
}

v1::ListRunsResponse RunsOf(const v1::ListSourcesResponse& sources) {
  absl::btree_map<absl::string_view, std::pair<v1::Run, TimelineExtent>> runs;
  for (const v1::Source& source : sources.sources()) {
    auto& [run, extent] = runs[source.run()];
    if (source.state() == v1::Source::STATE_SKIPPED) continue;
    run.set_live(run.live() || source.state() == v1::Source::STATE_LIVE);
    run.set_sources(run.sources() + 1);
    run.set_events(run.events() + source.slices() + source.instants() + source.counter_samples());
    run.set_modified_ns(std::max(run.modified_ns(), source.modified_ns()));
    run.mutable_hosts()->MergeFrom(source.hosts());
    run.mutable_ranks()->MergeFrom(source.ranks());
    if (!source.has_extent()) continue;
    extent.Include({source.extent().first_ns(), source.extent().last_ns()},
                   source.clock() == v1::Source::CLOCK_RELATIVE);
  }

  v1::ListRunsResponse response;
  TimelineExtent whole;
  for (auto& [name, found] : runs) {
    auto& [run, extent] = found;
    run.set_name(std::string(name));
    SortUnique(run.mutable_hosts());
    SortUnique(run.mutable_ranks());
    extent.WriteTo(&run);
    whole.Include(run);
    *response.add_runs() = std::move(run);
  }
  std::stable_sort(
      response.mutable_runs()->pointer_begin(), response.mutable_runs()->pointer_end(),
      [](const v1::Run* a, const v1::Run* b) { return a->modified_ns() < b->modified_ns(); });
  whole.WriteTo(&response);
  *response.mutable_gaps() = sources.gaps();
  return response;
}

absl::StatusOr<v1::ListTracksResponse> ListTracks(const Selection& selection,
                                                  const Cancellation& cancellation) {
  const std::vector<SelectedStrip> strips = selection.Strips();
  absl::btree_map<uint64_t, std::vector<uint32_t>> by_source;
  for (const std::span<const SelectedStrip> track : SplitByTrack(strips)) {
    if (!HasSelectedEvent(selection, track, cancellation)) continue;
    by_source[track[0].source->info.id].push_back(track[0].entry->track);
  }
  v1::ListTracksResponse response;
  for (auto& [id, tracks] : by_source) {
    RETURN_IF_ERROR(cancellation.Check());
    const Source& source = *selection.FindSource(id);
    SortWithinSource(source, &tracks);
    for (const uint32_t track : tracks) DescribeWholeTrack(source, track, response.add_tracks());
  }
  RETURN_IF_ERROR(cancellation.Check());
  SortTracks(&response);
  selection.ReportGaps(response.mutable_gaps());
  return response;
}

void SortTracks(v1::ListTracksResponse* response) {
  const auto place = [](const v1::Track* track) {
    using Text = absl::string_view;
    return std::tuple(Text(track->run()), !track->has_rank(), track->rank(), Text(track->host()),
                      track->local_rank(), !track->from_log(), Text(track->source()),
                      Text(track->source_key()));
  };
  std::stable_sort(response->mutable_tracks()->pointer_begin(),
                   response->mutable_tracks()->pointer_end(),
                   [&](const v1::Track* a, const v1::Track* b) { return place(a) < place(b); });
}

}  // namespace tracectl
