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

// What Kineto calls the events that others give this category. Mostly that is the same.
absl::string_view KinetoCategory(absl::string_view category);

// The number of the GPU that a track of this name is a queue of, or nothing.
absl::string_view GpuOfQueue(absl::string_view track_name);

// The only profiler that gives a process this name, or nothing.
absl::string_view ProfilerOfProcess(absl::string_view name);

}  // namespace tracectl
