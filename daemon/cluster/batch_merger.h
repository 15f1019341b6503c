#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/cluster/fan_out.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// Repacks the events of the nodes' Query calls into one stream of batches.
class BatchMerger {
 public:
  // Says whether to pass on event `index` of a node's batch.
  using Admit = std::function<bool(size_t node, const v1::EventBatch& batch, int index)>;

  // `admit` may be empty.
  BatchMerger(const v1::QueryRequest& request, Admit admit, ReplyStream<v1::EventBatch> reply);

  // Merges the running nodes' streams in order, each up to its end or until it has caught up.
  absl::Status MergeInOrder(FanOut<v1::EventBatch>& calls, size_t nodes);

  // Passes on one batch as it is ordered.
  absl::Status Forward(size_t node, std::unique_ptr<v1::EventBatch> batch);

  Gaps* gaps() { return out_.mutable_gaps(); }
  bool reached_limit() const { return left_ == 0; }

  // Sends the events and gaps that are waiting, if any.
  absl::Status Flush();

 private:
  struct Input {
    size_t node = 0;
    std::unique_ptr<v1::EventBatch> batch;
    int next = 0;
    // Where its tracks and labels are in output batch number `mapped_for`, or -1.
    uint64_t mapped_for = 0;
    std::vector<int> tracks;
    std::vector<int> labels;
  };

  absl::Status Accept(std::unique_ptr<v1::EventBatch> batch, Input* input);
  absl::StatusOr<bool> Refill(FanOut<v1::EventBatch>& calls, Input* input);
  absl::Status CopyNext(Input* input);

  const Admit admit_;
  const ReplyStream<v1::EventBatch> reply_;
  uint64_t left_;
  v1::EventBatch out_;
  uint64_t out_number_ = 1;
  size_t text_bytes_ = 0;
};

}  // namespace tracectl
