#pragma once

#include <memory>
#include <vector>

#include "daemon/analysis/answers.h"
#include "daemon/analysis/evidence.h"
#include "gtest/gtest.h"
#include "util/status_macros.h"

namespace tracectl {

using Nodes = std::vector<std::shared_ptr<const Snapshot>>;

// Asks a question of some nodes as a cluster does: `Ask(AnswerStats, request, {snapshot})`.
template <typename Request, typename Response>
Response Ask(absl::StatusOr<Response> (*answer)(const Request&, EvidenceSource),
             const std::type_identity_t<Request>& request, const Nodes& nodes) {
  const auto collect = [&](const v1::EvidenceRequest& wanted) -> absl::StatusOr<v1::Evidence> {
    v1::Evidence merged;
    for (const auto& node : nodes) {
      ASSIGN_OR_RETURN(const v1::Evidence evidence, CollectEvidence(*node, wanted, {}));
      merged.MergeFrom(evidence);
    }
    return merged;
  };
  const absl::StatusOr<Response> response = answer(request, collect);
  EXPECT_EQ(response.status(), absl::OkStatus());
  return response.value_or(Response());
}

// Deals the sources of `all` out to `count` nodes.
inline Nodes Spread(const std::shared_ptr<const Snapshot>& all, size_t count) {
  std::vector<Snapshot> shares(count);
  for (size_t i = 0; i < all->sources.size(); ++i) {
    shares[i % count].sources.push_back(all->sources[i]);
  }
  Nodes nodes;
  for (const Snapshot& share : shares) nodes.push_back(std::make_shared<Snapshot>(share));
  return nodes;
}

inline void SetRange(TimeRange range, v1::Filter* filter) {
  filter->mutable_range()->mutable_begin()->set_unix_ns(range.begin_ns);
  filter->mutable_range()->mutable_end()->set_unix_ns(range.end_ns);
}

}  // namespace tracectl
