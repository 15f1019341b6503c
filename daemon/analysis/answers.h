#pragma once

#include "absl/status/statusor.h"
#include "daemon/analysis/roster/roster.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"
#include "tracectl/v1/sources.pb.h"

namespace tracectl {

// The half of every analysis that concludes. It sees only evidence, so it works alike for one node
// and for a cluster. proto/tracectl/v1/analysis.proto is the contract of each function.

absl::StatusOr<v1::StatsResponse> AnswerStats(const v1::StatsRequest& request,
                                              EvidenceSource collect);
absl::StatusOr<v1::FlameResponse> AnswerFlame(const v1::FlameRequest& request,
                                              EvidenceSource collect);
absl::StatusOr<v1::BreakdownResponse> AnswerBreakdown(const v1::BreakdownRequest& request,
                                                      EvidenceSource collect);
absl::StatusOr<v1::PaceResponse> AnswerPace(const v1::PaceRequest& request, EvidenceSource collect);
absl::StatusOr<v1::CollectivesResponse> AnswerCollectives(const v1::CollectivesRequest& request,
                                                          EvidenceSource collect);
absl::StatusOr<v1::MemoryResponse> AnswerMemory(const v1::MemoryRequest& request,
                                                EvidenceSource collect);
absl::StatusOr<v1::StragglersResponse> AnswerStragglers(const v1::StragglersRequest& request,
                                                        EvidenceSource collect);
absl::StatusOr<v1::StallsResponse> AnswerStalls(const v1::StallsRequest& request,
                                                EvidenceSource collect);
absl::StatusOr<v1::WhyResponse> AnswerWhy(const v1::WhyRequest& request, EvidenceSource collect);
absl::StatusOr<v1::StacksResponse> AnswerStacks(const v1::StacksRequest& request,
                                                EvidenceSource collect);
absl::StatusOr<v1::DiffResponse> AnswerDiff(const v1::DiffRequest& request, EvidenceSource collect);

// The two halves of AnswerBreakdown, for a caller that collects other evidence with it.
v1::EvidenceRequest::Gpus EvidenceFor(const v1::BreakdownRequest& request);
v1::BreakdownResponse ConcludeBreakdown(const v1::BreakdownRequest& request,
                                        const RosteredEvidence& rostered);

// `runs` and `sources` are the listings for the request's filter.
absl::StatusOr<v1::SummaryResponse> AnswerSummary(const v1::SummaryRequest& request,
                                                  const v1::ListRunsResponse& runs,
                                                  const v1::ListSourcesResponse& sources,
                                                  EvidenceSource collect);

}  // namespace tracectl
