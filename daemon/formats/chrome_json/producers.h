#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/formats/chrome_json/trace_event.h"
#include "daemon/model/track.h"

// The habits of particular profilers, which the trace format itself says nothing about.

namespace tracectl {

// Where events of this category run, if it tells. Kineto uses the same ones for CUDA and ROCm.
std::optional<Device> DeviceOfCategory(absl::string_view category);

// Whether a flow of this category always ends on an accelerator.
bool FlowEndsOnDevice(absl::string_view category);

// Whether the id, name or label of a process or thread marks it as a GPU, NPU or TPU.
bool NamesAccelerator(absl::string_view name);

inline constexpr absl::string_view kXlaProducer = "xla";

// "xla" or "ascend" if only that profiler gives a process this name; else empty.
absl::string_view ProducerOfProcess(absl::string_view name);

// Events of this category are instants, though PyTorch's Python exporter writes them as slices that
// last for as long as their parents.
inline constexpr absl::string_view kInstantCategory = "cpu_instant_event";

// The instant that Kineto ends a trace with. Its time can be more than a day late.
inline constexpr absl::string_view kWindowEndInstant = "Record Window End";

// What PyTorch's allocator held on one device after an allocation or a free.
struct MemorySample {
  std::string device;  // "CPU", "GPU 0", "NPU 3".
  std::optional<double> allocated_bytes;
  std::optional<double> reserved_bytes;
};

// Unset unless `instant` is a memory instant that names its device.
std::optional<MemorySample> ReadMemorySample(const TraceEvent& instant);

}  // namespace tracectl
