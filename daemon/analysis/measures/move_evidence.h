#pragma once

#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Like MergeFrom(), but copies nothing, and leaves `from` empty.
void MoveEvidence(v1::Evidence& from, v1::Evidence* to);

}  // namespace tracectl
