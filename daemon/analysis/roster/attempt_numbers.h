#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "daemon/analysis/roster/roster.h"

namespace tracectl {

// By Worker.key, for those whose run had several attempts.
using AttemptNumbers = google::protobuf::Map<std::string, v1::EvidenceRequest::Attempts>;

// What a node must be told to say which attempt a step belongs to.
absl::StatusOr<AttemptNumbers> NumberAttempts(const v1::Filter& filter, EvidenceSource collect);

}  // namespace tracectl
