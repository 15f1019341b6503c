#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "daemon/query/filter/selection.h"
#include "daemon/query/reply_stream.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/events.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Answers one Query call. It holds no queue of changes, only how far it has come in each source,
// so a follower that does not read costs nothing, and one that reads slowly misses nothing.
class RangeQuery {
 public:
  explicit RangeQuery(v1::QueryRequest request);

  // Sends the selected events of `snapshot` that earlier calls did not send, and the slices that
  // have closed since. A relative range is resolved by the first call.
  absl::Status SendNew(std::shared_ptr<const Snapshot> snapshot, const Cancellation& cancellation,
                       ReplyStream<v1::EventBatch> reply);

  bool reached_limit() const { return left_ == 0; }

 private:
  // How far one source has been sent.
  struct Mark {
    std::weak_ptr<const Source> source;
    uint32_t generation = 0;
    uint64_t next_ordinal = 0;
    std::vector<EventKey> open;  // Sorted.
  };
  using Marks = absl::flat_hash_map<uint64_t, Mark>;

  static Mark MarkOf(const std::shared_ptr<const Source>& source);
  v1::EventBatch DescribeMarks() const;
  std::shared_ptr<const Snapshot> TakeChanges(const Snapshot& snapshot, Marks* before);
  absl::Status Send(std::shared_ptr<const Snapshot> snapshot, const Marks& before,
                    const Cancellation& cancellation, ReplyStream<v1::EventBatch> reply);

  v1::QueryRequest request_;
  uint64_t left_;
  Marks marks_;
  uint64_t unmarked_events_ = 0;  // Sent since the follower was last told the marks.
};

}  // namespace tracectl
