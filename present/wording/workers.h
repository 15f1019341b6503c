#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl {

// Worker.name of one that has a rank.
std::string RankName(int32_t rank);

// "rank 3", "ranks 0-2,5". `ranks` are sorted.
std::string NameRanks(absl::Span<const int32_t> ranks);

// For the start of a sentence.
std::string Capitalized(std::string text);

// "rank 3 on gpu07", "ranks 0-2,5 on 2 hosts", "a.log and 3 more". `workers` must not be empty.
std::string DescribeWorkers(const std::vector<const v1::Worker*>& workers);

// What the time between `phase` and the next is called.
std::string AfterPhase(absl::string_view phase);

}  // namespace tracectl
