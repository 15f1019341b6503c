#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "tracectl/v1/analysis.pb.h"

// The words for why GPUs idle.

namespace tracectl {

// For scripts, "input", and for people, "waiting for input".
absl::string_view WordFor(v1::IdleCause::Kind kind);
absl::string_view NameOfIdling(v1::IdleCause::Kind kind);

// "aten::item in train.py(40): step"
std::string DescribeSite(const v1::CallSite& site);
std::string DescribeWaitInCollectives(const v1::IdleCause& cause);

// Sets the advice of each cause and of the whole, and names the largest after the finding.
void AddIdlingWording(v1::BreakdownResponse* breakdown);

}  // namespace tracectl
