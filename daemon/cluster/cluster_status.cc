#include "daemon/cluster/cluster_status.h"

#include <numeric>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

void MeasureClock(int64_t sent_ns, int64_t received_ns, v1::NodeStatus* status) {
  status->set_round_trip_ns(received_ns - sent_ns);
  status->set_clock_offset_ns(status->now_ns() - std::midpoint(sent_ns, received_ns));
}

// Asks each node that has no error yet, and keeps the answer that came back quickest.
absl::Status AskForStatus(Nodes* nodes, const Cancellation& cancellation,
                          std::vector<v1::NodeStatus>* statuses) {
  FanOut<v1::GetStatusResponse> calls(nodes, TraceMethod("GetStatus"), cancellation);
  std::vector<int64_t> sent_ns(nodes->size());
  size_t running = 0;
  for (size_t node = 0; node < nodes->size(); ++node) {
    if (!(*statuses)[node].error().empty()) continue;
    sent_ns[node] = absl::ToUnixNanos(absl::Now());
    calls.Start(node, v1::GetStatusRequest(), kListingPatience);
    ++running;
  }
  const SteadyTime deadline = SteadyNow() + kListingPatience;
  // Replies are taken as they come, so that waiting for one node adds to no other's round trip.
  for (size_t overdue = 0; running > 0;) {
    while (!calls.running(overdue)) ++overdue;
    const size_t node = calls.AwaitAny(deadline).value_or(overdue);
    v1::NodeStatus& best = (*statuses)[node];
    if (const auto response = calls.Next(node)) {
      if (response->nodes().empty()) continue;
      v1::NodeStatus& status = *response->mutable_nodes(0);
      if (node > 0) MeasureClock(sent_ns[node], absl::ToUnixNanos(absl::Now()), &status);
      if (best.version().empty() || status.round_trip_ns() < best.round_trip_ns()) best = status;
      continue;
    }
    Gaps gaps;
    RETURN_IF_ERROR(calls.Outcome(node, &gaps));
    if (!gaps.empty() && best.version().empty()) best.set_error(gaps[0].message());
    --running;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::GetStatusResponse> StatusOfNodes(Nodes* nodes,
                                                    const Cancellation& cancellation) {
  // The first round trip may include a TLS handshake, which would blur the measurement.
  constexpr int kRounds = 3;
  std::vector<v1::NodeStatus> statuses(nodes->size());
  for (int round = 0; round < kRounds; ++round) {
    RETURN_IF_ERROR(AskForStatus(nodes, cancellation, &statuses));
  }
  v1::GetStatusResponse response;
  for (size_t node = 0; node < nodes->size(); ++node) {
    v1::NodeStatus& status = statuses[node];
    const bool is_self = node > 0 && status.started_ns() == response.nodes(0).started_ns() &&
                         status.host() == response.nodes(0).host();
    if (is_self) continue;
    status.set_peer((*nodes)[node].name());
    *response.add_nodes() = std::move(status);
  }
  return response;
}

}  // namespace tracectl
