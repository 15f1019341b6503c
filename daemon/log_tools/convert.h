#pragma once

#include "absl/status/status.h"
#include "daemon/query/reply_stream.h"
#include "tracectl/v1/log_service.pb.h"

namespace tracectl {

// Answers LogService.Convert, in constant memory. `send` is called from several threads in turn.
absl::Status ConvertLogs(const v1::ConvertRequest& request, ReplyStream<v1::ConvertChunk> send);

}  // namespace tracectl
