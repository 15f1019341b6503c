#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/repeated_ptr_field.h"

// Python stacks as people read them. Nothing is escaped.

namespace tracectl {

// Outermost first. Each has its file's path, as in "/job/data.py:88 __getitem__".
using Frames = google::protobuf::RepeatedPtrField<std::string>;

// Whether a frame is of Python itself or of an installed package, and not of the user's code.
bool IsLibraryFrame(absl::string_view frame);

// "data.py:88 __getitem__"
absl::string_view ShortFrame(absl::string_view frame);

// The innermost frame of the user's own code, or else the innermost of all, in short. `stack` must
// not be empty.
absl::string_view OwnFrame(const Frames& stack);

// The user's own frames, and the call in which they end.
Frames TellingFrames(const Frames& stack);

// Those on one line: "train.py:61 main > train.py:40 step > distributed_c10d.py:4811 barrier".
std::string BriefStack(const Frames& stack);

// The name of that call, such as "barrier"; or the innermost frame, if that is the user's.
absl::string_view InnermostCall(const Frames& stack);

}  // namespace tracectl
