#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "daemon/analysis/roster/attempts.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// The sampled processes that make up one attempt. It refers to the evidence that it was made from.
struct SampledJob {
  struct Member {
    const v1::Worker& worker() const { return samples->worker(); }

    const v1::WorkerSamples* samples = nullptr;
    // That of its samples, unless it ended or fell out of hearing while others went on.
    v1::Position::Activity activity = v1::Position::ACTIVITY_UNSPECIFIED;
    int64_t still_ns = 0;

    v1::Position position() const;
  };

  // Launchers and helpers are left out wherever ranks, or steps, tell them apart.
  static SampledJob Of(const v1::Evidence& evidence, const Attempt& attempt);

  // The furthest that any optimizer has come.
  std::optional<int64_t> LastStep() const;

  std::vector<Member> members;  // By rank.
  std::vector<int32_t> missing_ranks;
  std::vector<const v1::WorkerTail*> dumps;  // Of the Flight Recorder, from any time.
  int64_t age_ns = 0;                        // Since the latest sample.
};

using MemberGroup = std::vector<const SampledJob::Member*>;

// Groups those that do the same thing on the same stack, whatever directories their files are in.
// The smallest group comes first; among equals, one that does not wait, and then the lowest rank.
std::vector<MemberGroup> GroupByStack(const MemberGroup& members);

// Of the first, but with the shortest stillness of all.
v1::Position PositionOf(const MemberGroup& group);

// For the attempts that no later one has replaced. It has no groups if they have no samples.
v1::StacksReport ReportStacks(const v1::Evidence& evidence, std::span<const Attempt> attempts);

}  // namespace tracectl
