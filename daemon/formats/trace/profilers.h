#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "daemon/model/track.h"

// What profilers.yaml says of names. All text is valid UTF-8. Thread-safe.

namespace tracectl {

// Where events of this category run, if it tells.
std::optional<Device> DeviceOfCategory(absl::string_view category);

// Whether a flow of this category always ends on an accelerator.
bool FlowEndsOnDevice(absl::string_view category);

// Whether the id, name or label of a process or thread marks it as a GPU, NPU or TPU.
bool NamesAccelerator(absl::string_view name);

// The only profiler that gives a process this name, or nothing.
absl::string_view ProfilerOfProcess(absl::string_view name);

}  // namespace tracectl
