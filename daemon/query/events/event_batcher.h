#pragma once

#include <cstdint>
#include <future>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "daemon/query/events/args_reader.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// Whether a batch of `events` events, with `text_bytes` in its names and args, should be sent.
inline bool BatchIsFull(size_t events, size_t text_bytes) {
  return events >= 2048 || text_bytes >= (1 << 20);
}

// Gives `lines` to the event that was added to `batch` last.
inline void SetLinesOfLast(std::string lines, v1::EventBatch* batch) {
  while (batch->lines_size() + 1 < batch->ids_size()) batch->add_lines();
  batch->add_lines(std::move(lines));
}

// Packs the events of one selection into batches. Each is sent by another thread while the next
// fills, because serialising it, or writing it out, takes about as long as packing it.
class EventBatcher {
 public:
  EventBatcher(const Selection& selection, const v1::QueryRequest& request,
               ReplyStream<v1::EventBatch> reply)
      : selection_(selection),
        with_args_(!request.omit_args()),
        with_lines_(request.with_lines()),
        reply_(reply) {}

  absl::Status Add(const SelectedStrip& strip, const Row& row);

  // Sends what is left, with any damage that was met.
  absl::Status Finish();

 private:
  absl::Status SendInBackground();
  absl::Status AwaitSent();

  const Selection& selection_;
  const bool with_args_;
  const bool with_lines_;
  const ReplyStream<v1::EventBatch> reply_;
  ArgsReader args_;
  v1::EventBatch batch_;
  v1::EventBatch outgoing_;
  size_t text_bytes_ = 0;
  absl::flat_hash_map<const Track*, uint32_t> tracks_;
  absl::flat_hash_map<std::pair<const Segment*, uint32_t>, uint32_t> labels_;
  std::future<absl::Status> sent_;  // Last, so that it is awaited before the rest goes.
};

}  // namespace tracectl
