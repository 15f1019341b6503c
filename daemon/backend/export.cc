#include <algorithm>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "daemon/backend/backend.h"
#include "daemon/formats/chrome_trace_writer.h"
#include "daemon/model/label_table.h"
#include "daemon/query/events/listings.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/query/keys.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"
#include "tracectl/v1/sources.pb.h"
#include "util/status_macros.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

constexpr int64_t kPidScope = -1;

// Keeps `written` if it is a number that viewers take and that is free in `scope`.
int64_t ClaimNumber(const std::string& written, int64_t scope,
                    absl::flat_hash_set<std::pair<int64_t, int64_t>>* taken, int64_t* next_spare) {
  int32_t own = 0;
  int64_t number = absl::SimpleAtoi(written, &own) && own >= 0 ? own : (*next_spare)++;
  while (!taken->emplace(scope, number).second) number = (*next_spare)++;
  return number;
}

EventKind KindOf(const v1::Track& track) {
  if (track.kind() == v1::EVENT_KIND_COUNTER) return EventKind::kCounter;
  return track.kind() == v1::EVENT_KIND_INSTANT ? EventKind::kInstant : EventKind::kSlice;
}

// Turns the replies of ListTracks, ListFlows and Query, in that order, into one Chrome trace. It
// keeps about 100 bytes per flow, and nothing per event.
class Exporter {
 public:
  Exporter(int64_t base_ns, ReplyStream<v1::ExportChunk> reply) : writer_(base_ns), reply_(reply) {}

  // Only fixes the order in which viewers show the tracks.
  void AddTracks(const v1::ListTracksResponse& tracks) {
    for (const v1::Track& track : tracks.tracks()) ThreadOf(track);
  }

  absl::Status AddFlows(const v1::FlowBatch& flows) {
    for (const v1::Flow& flow : flows.flows()) {
      ASSIGN_OR_RETURN(const EventId from, ParseEventId(flow.from().id()));
      ASSIGN_OR_RETURN(const EventId to, ParseEventId(flow.to().id()));
      const uint32_t label = flow_labels_.Intern({flow.label().name(), flow.label().category()});
      const uint64_t number = marks_.size() / 2 + 1;
      marks_.push_back({OrderOf(from), number, label, true});
      marks_.push_back({OrderOf(to), number, label, false});
    }
    chunk_.mutable_gaps()->MergeFrom(flows.gaps());
    return absl::OkStatus();
  }

  absl::Status AddEvents(const v1::EventBatch& events) {
    if (!std::exchange(marks_sorted_, true)) {
      std::ranges::sort(marks_, std::greater(),
                        [](const FlowMark& mark) { return std::tie(mark.slice, mark.flow); });
    }
    std::vector<ChromeTraceWriter::Thread> threads;
    threads.reserve(events.tracks_size());
    for (const v1::Track& track : events.tracks()) threads.push_back(ThreadOf(track));
    std::vector<Role> roles;
    roles.reserve(events.labels_size());
    for (const v1::Label& label : events.labels()) {
      roles.push_back(ParseRole(label.role()).value_or(Role::kNone));
    }

    for (int i = 0; i < events.ids_size(); ++i) {
      const v1::Track& track = events.tracks(events.track_indexes(i));
      const ChromeTraceWriter::Thread thread = threads[events.track_indexes(i)];
      const v1::Label& label = events.labels(events.label_indexes(i));
      const Event event = {.kind = KindOf(track),
                           .start_ns = events.starts_ns(i),
                           .dur_ns = events.durs_ns(i),
                           .value = events.values(i),
                           .name = label.name(),
                           .category = label.category(),
                           .args = events.args(i),
                           .lines = i < events.lines_size() ? events.lines(i) : absl::string_view(),
                           .role = roles[events.label_indexes(i)]};
      ++events_;
      if (track.async()) {
        writer_.AddAsyncSlice(thread, event, events_);
      } else {
        writer_.Add(thread, event);
        WriteFlowMarks(events.ids(i), event.start_ns, thread);
      }
    }
    chunk_.mutable_gaps()->MergeFrom(events.gaps());
    return Send();
  }

  absl::Status Finish() {
    writer_.Finish();
    return Send();
  }

 private:
  // One end of a flow, waiting for its slice.
  struct FlowMark {
    QueryOrder slice;
    uint64_t flow = 0;
    uint32_t label = 0;
    bool is_start = false;
  };

  int64_t PidOf(const v1::Track& track) {
    const auto [known, is_new] = pids_.try_emplace(track.process_key());
    if (!is_new) return known->second;
    Process process{.pid = track.pid(),
                    .name = track.process(),
                    .host = track.host(),
                    .sort_index = static_cast<int64_t>(pids_.size()),
                    .logged = track.from_log(),
                    .origin = track.origin().empty() ? track.source() : track.origin()};
    if (track.has_local_rank()) process.local_rank = track.local_rank();
    if (track.has_rank()) {
      process.rank = track.rank();
      // Other viewers know no ranks, and would show many processes of one name.
      if (!absl::StartsWith(process.name, "rank ")) {
        process.name = absl::StrCat("rank ", track.rank(), ": ", process.name);
      }
    }
    known->second = ClaimNumber(track.pid(), kPidScope, &taken_, &next_spare_);
    writer_.NameProcess(known->second, process);
    return known->second;
  }

  ChromeTraceWriter::Thread ThreadOf(const v1::Track& track) {
    const int64_t pid = PidOf(track);
    if (track.kind() == v1::EVENT_KIND_COUNTER) return {pid, 0};
    const auto [known, is_new] =
        tids_.try_emplace({pid, track.tid(), track.name(), track.device()});
    if (is_new) {
      known->second = ClaimNumber(track.tid(), pid, &taken_, &next_spare_);
      writer_.NameThread({pid, known->second},
                         {.device = track.device() == v1::DEVICE_GPU ? Device::kGpu : Device::kCpu,
                          .tid = track.tid(),
                          .name = track.name(),
                          .sort_index = static_cast<int64_t>(tids_.size())});
    }
    return {pid, known->second};
  }

  // Events come in the order that the marks are sorted in, so each mark is met once.
  void WriteFlowMarks(const std::string& id, int64_t start_ns, ChromeTraceWriter::Thread thread) {
    if (marks_.empty() || marks_.back().slice.start_ns > start_ns) return;
    const QueryOrder slice = OrderOf(ParseEventId(id).value_or(EventId{}));
    for (; !marks_.empty() && marks_.back().slice <= slice; marks_.pop_back()) {
      const FlowMark& mark = marks_.back();
      if (mark.slice != slice) continue;
      writer_.AddFlowPoint(thread, flow_labels_[mark.label], mark.flow, start_ns, mark.is_start);
    }
  }

  absl::Status Send() {
    chunk_.mutable_json()->swap(writer_.text());
    chunk_.set_events(events_);
    absl::Status sent = reply_(chunk_);
    chunk_.Clear();
    return sent;
  }

  ChromeTraceWriter writer_;
  const ReplyStream<v1::ExportChunk> reply_;
  v1::ExportChunk chunk_;
  uint64_t events_ = 0;

  // Equal pids of two files, and equal tids of two tracks, must not merge, so the second gets a
  // number that is free.
  absl::flat_hash_map<std::string, int64_t> pids_;
  absl::flat_hash_map<std::tuple<int64_t, std::string, std::string, int>, int64_t> tids_;
  absl::flat_hash_set<std::pair<int64_t, int64_t>> taken_;
  int64_t next_spare_ = 1 << 22;  // Above every Linux pid.

  LabelTable flow_labels_;
  std::vector<FlowMark> marks_;
  bool marks_sorted_ = false;  // Then the next one is last.
};

}  // namespace

absl::Status Backend::Export(const v1::ExportRequest& request, const Cancellation& cancellation,
                             ReplyStream<v1::ExportChunk> reply) {
  v1::ListSourcesRequest of_runs;
  *of_runs.mutable_filter()->mutable_runs() = request.filter().runs();
  ASSIGN_OR_RETURN(const v1::ListSourcesResponse sources, ListSources(of_runs, cancellation));
  const v1::ListRunsResponse runs = RunsOf(sources);
  TimelineExtent extent;
  extent.Include(runs);
  // The calls below must agree on the range, even while the run grows.
  v1::Filter filter = request.filter();
  *filter.mutable_range() = AbsoluteRange(extent.Resolve(filter.range()));

  Exporter exporter(runs.relative_clock() ? 0 : runs.extent().first_ns() / kSecondNs * kSecondNs,
                    reply);
  v1::ListTracksRequest tracks_request;
  *tracks_request.mutable_filter() = filter;
  ASSIGN_OR_RETURN(const v1::ListTracksResponse tracks, ListTracks(tracks_request, cancellation));
  exporter.AddTracks(tracks);

  v1::ListFlowsRequest flows_request;
  *flows_request.mutable_filter() = filter;
  flows_request.set_ids_only(true);
  RETURN_IF_ERROR(ListFlows(flows_request, cancellation,
                            [&](const v1::FlowBatch& flows) { return exporter.AddFlows(flows); }));

  v1::QueryRequest query;
  *query.mutable_filter() = filter;
  query.set_with_lines(true);
  RETURN_IF_ERROR(Query(query, cancellation,
                        [&](const v1::EventBatch& events) { return exporter.AddEvents(events); }));
  return exporter.Finish();
}

}  // namespace tracectl
