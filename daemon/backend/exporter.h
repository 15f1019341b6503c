#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "daemon/formats/chrome_trace_writer.h"
#include "daemon/model/label_table.h"
#include "daemon/query/keys.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// Turns the replies of ListTracks, ListFlows and Query, in that order, into one Chrome trace. It
// keeps about 100 bytes per flow, and nothing per event.
class Exporter {
 public:
  Exporter(int64_t base_ns, ReplyStream<v1::ExportChunk> reply) : writer_(base_ns), reply_(reply) {}

  // Only fixes the order in which viewers show the tracks.
  void AddTracks(const v1::ListTracksResponse& tracks);
  absl::Status AddFlows(const v1::FlowBatch& flows);
  absl::Status AddEvents(const v1::EventBatch& events);
  absl::Status Finish();

 private:
  // One end of a flow, waiting for its slice.
  struct FlowMark {
    QueryOrder slice;
    uint64_t flow = 0;
    uint32_t label = 0;
    bool is_start = false;
  };

  int64_t PidOf(const v1::Track& track);
  ChromeTraceWriter::Thread ThreadOf(const v1::Track& track);
  void WriteFlowMarks(const std::string& id, int64_t start_ns, ChromeTraceWriter::Thread thread);
  absl::Status Send();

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

}  // namespace tracectl
