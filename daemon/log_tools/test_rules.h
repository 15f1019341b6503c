#pragma once

#include "absl/status/statusor.h"
#include "tracectl/v1/log_service.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Answers LogService.TestRules.
absl::StatusOr<v1::TestRulesResponse> TestRules(const v1::TestRulesRequest& request,
                                                const Cancellation& cancellation);

}  // namespace tracectl
