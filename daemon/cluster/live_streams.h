#pragma once

#include "absl/status/status.h"
#include "daemon/cluster/cluster.h"
#include "daemon/cluster/fan_out.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/events.pb.h"
#include "tracectl/v1/sources.pb.h"

// The calls that wait for files, across a cluster. A node that fails is named once, and rejoins the
// endless calls by itself.

namespace tracectl {

absl::Status WaitForNodes(Nodes* nodes, const v1::WaitRequest& request,
                          const Cancellation& cancellation, ReplyStream<v1::Progress> reply);

absl::Status SubscribeToNodes(Nodes* nodes, const v1::SubscribeRequest& request,
                              const Cancellation& cancellation, ReplyStream<v1::Change> reply);

// Sends each event once, even from a node that rejoins or takes over a shared file.
absl::Status FollowNodes(Cluster* cluster, const v1::QueryRequest& request,
                         const Cancellation& cancellation, ReplyStream<v1::EventBatch> reply);

}  // namespace tracectl
