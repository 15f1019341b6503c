#include "daemon/cluster/batch_merger.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "daemon/query/events/event_batcher.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

bool IsWellFormed(const v1::EventBatch& batch) {
  const int size = batch.ids_size();
  const auto all_below = [size](const auto& indexes, uint32_t end) {
    return indexes.size() == size &&
           std::all_of(indexes.begin(), indexes.end(), [end](uint32_t i) { return i < end; });
  };
  return all_below(batch.track_indexes(), batch.tracks_size()) &&
         all_below(batch.label_indexes(), batch.labels_size()) && batch.starts_ns_size() == size &&
         batch.durs_ns_size() == size && batch.values_size() == size &&
         (batch.args().empty() || batch.args_size() == size);
}

}  // namespace

BatchMerger::BatchMerger(const v1::QueryRequest& request, Admit admit,
                         ReplyStream<v1::EventBatch> reply)
    : admit_(std::move(admit)),
      reply_(reply),
      left_(request.has_limit() ? request.limit() : std::numeric_limits<uint64_t>::max()) {}

absl::Status BatchMerger::MergeInOrder(FanOut<v1::EventBatch>& calls, size_t nodes) {
  std::vector<Input> inputs(nodes);
  std::vector<Input*> heap;
  for (size_t node = 0; node < nodes; ++node) {
    if (!calls.running(node)) continue;
    inputs[node].node = node;
    ASSIGN_OR_RETURN(const bool has_events, Refill(calls, &inputs[node]));
    if (has_events) heap.push_back(&inputs[node]);
  }
  // An id starts with its source's key, and events of one source come from one node, in order.
  const auto later = [](const Input* a, const Input* b) {
    const int64_t a_ns = a->batch->starts_ns(a->next);
    const int64_t b_ns = b->batch->starts_ns(b->next);
    return a_ns != b_ns ? a_ns > b_ns : a->batch->ids(a->next) > b->batch->ids(b->next);
  };
  std::ranges::make_heap(heap, later);
  while (!heap.empty() && left_ > 0) {
    std::ranges::pop_heap(heap, later);
    RETURN_IF_ERROR(CopyNext(heap.back()));
    ASSIGN_OR_RETURN(const bool has_events, Refill(calls, heap.back()));
    if (has_events) {
      std::ranges::push_heap(heap, later);
    } else {
      heap.pop_back();
    }
  }
  return absl::OkStatus();
}

absl::Status BatchMerger::Forward(size_t node, std::unique_ptr<v1::EventBatch> batch) {
  Input input{.node = node};
  RETURN_IF_ERROR(Accept(std::move(batch), &input));
  while (input.next < input.batch->ids_size() && left_ > 0) RETURN_IF_ERROR(CopyNext(&input));
  return absl::OkStatus();
}

absl::Status BatchMerger::Accept(std::unique_ptr<v1::EventBatch> batch, Input* input) {
  if (!IsWellFormed(*batch)) return absl::InternalError("a peer sent a malformed batch of events");
  gaps()->MergeFrom(batch->gaps());
  *input = {.node = input->node, .batch = std::move(batch)};
  return absl::OkStatus();
}

// Returns whether the input has a next event.
absl::StatusOr<bool> BatchMerger::Refill(FanOut<v1::EventBatch>& calls, Input* input) {
  while (input->batch == nullptr || input->next == input->batch->ids_size()) {
    std::unique_ptr<v1::EventBatch> batch = calls.Next(input->node);
    if (batch == nullptr) RETURN_IF_ERROR(calls.Outcome(input->node, gaps()));
    if (batch == nullptr || batch->caught_up()) return false;
    RETURN_IF_ERROR(Accept(std::move(batch), input));
  }
  return true;
}

absl::Status BatchMerger::CopyNext(Input* input) {
  v1::EventBatch& in = *input->batch;
  const int i = input->next++;
  if (admit_ && !admit_(input->node, in, i)) return absl::OkStatus();
  if (std::exchange(input->mapped_for, out_number_) != out_number_) {
    input->tracks.assign(in.tracks_size(), -1);
    input->labels.assign(in.labels_size(), -1);
  }
  int& track = input->tracks[in.track_indexes(i)];
  if (track < 0) {
    track = out_.tracks_size();
    *out_.add_tracks() = in.tracks(in.track_indexes(i));
  }
  int& label = input->labels[in.label_indexes(i)];
  if (label < 0) {
    label = out_.labels_size();
    text_bytes_ += (*out_.add_labels() = in.labels(in.label_indexes(i))).name().size();
  }
  out_.add_ids(in.ids(i));
  out_.add_track_indexes(track);
  out_.add_label_indexes(label);
  out_.add_starts_ns(in.starts_ns(i));
  out_.add_durs_ns(in.durs_ns(i));
  out_.add_values(in.values(i));
  if (!in.args().empty()) {
    text_bytes_ += in.args(i).size();
    out_.add_args(in.args(i));
  }
  if (i < in.lines_size()) {
    text_bytes_ += in.lines(i).size();
    SetLinesOfLast(in.lines(i), &out_);
  }
  --left_;
  return BatchIsFull(out_.ids_size(), text_bytes_) ? Flush() : absl::OkStatus();
}

absl::Status BatchMerger::Flush() {
  if (out_.ids().empty() && out_.gaps().empty()) return absl::OkStatus();
  absl::Status sent = reply_(out_);
  out_.Clear();
  ++out_number_;
  text_bytes_ = 0;
  return sent;
}

}  // namespace tracectl
