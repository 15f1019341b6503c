#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace tracectl {

// Sends one message of a streamed reply. It blocks while the reader is behind, and fails once the
// reader is gone.
template <typename Message>
using ReplyStream = absl::FunctionRef<absl::Status(const Message&)>;

}  // namespace tracectl
