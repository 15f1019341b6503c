#pragma once

#include "absl/status/statusor.h"
#include "daemon/backend/backend.h"
#include "tracectl/v1/report_service.pb.h"

namespace tracectl {

// Answers the Report call, from the other calls of `backend`. Thread-safe.
absl::StatusOr<v1::ReportResponse> MakeReport(Backend& backend, const v1::ReportRequest& request,
                                              const Cancellation& cancellation);

}  // namespace tracectl
