#include "daemon/formats/chrome_json/producers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "util/text/decimal.h"

namespace tracectl {
namespace {

// Each list has the names of today and those that Kineto used until 2022.
constexpr absl::string_view kGpuCategories[] = {
    "kernel",    "gpu_memcpy", "gpu_memset", "gpu_user_annotation",
    "cuda_sync", "Kernel",     "Memcpy",     "Memset"};
constexpr absl::string_view kCpuCategories[] = {
    "cpu_op",      "python_function", "user_annotation",     "cuda_runtime",
    "cuda_driver", "overhead",        kInstantCategory,      "xpu_runtime",
    "xpu_driver",  "mtia_runtime",    "privateuse1_runtime", "privateuse1_driver",
    "Operator",    "Runtime"};

// Ascend's processes on the device, and that of PyTorch's oldest profiler.
constexpr absl::string_view kAcceleratorProcesses[] = {"Ascend Hardware", "HCCL",
                                                       "Overlap Analysis", "CUDA functions"};

// These stand alone or before a number: "NPU", "GPU2", "GPU 0 Counters", "stream 7".
constexpr absl::string_view kAcceleratorPrefixes[] = {"GPU", "NPU", "TPU", "stream ", "Stream "};

// The values of c10::DeviceType.
std::string MemoryDevice(absl::string_view type, absl::string_view id) {
  if (type == "0") return "CPU";
  return absl::StrCat(type == "20" ? "NPU " : "GPU ", id);
}

}  // namespace

std::optional<Device> DeviceOfCategory(absl::string_view category) {
  if (std::ranges::count(kGpuCategories, category)) return Device::kGpu;
  if (std::ranges::count(kCpuCategories, category)) return Device::kCpu;
  return std::nullopt;
}

bool FlowEndsOnDevice(absl::string_view category) {
  return category == "async_npu" || category == "HostToDevice";
}

bool NamesAccelerator(absl::string_view name) {
  // XLA puts the host's name first when it merges traces.
  if (absl::StrContains(name, "/device:")) return !absl::StrContains(name, "/device:CPU");
  if (std::ranges::count(kAcceleratorProcesses, name)) return true;
  return std::ranges::any_of(kAcceleratorPrefixes, [&](absl::string_view prefix) {
    absl::string_view rest = name;
    if (!absl::ConsumePrefix(&rest, prefix)) return false;
    rest = absl::StripLeadingAsciiWhitespace(rest);
    return rest.empty() || absl::ascii_isdigit(rest[0]);
  });
}

absl::string_view ProducerOfProcess(absl::string_view name) {
  if (absl::StrContains(name, "/host:") || absl::StrContains(name, "/device:")) return kXlaProducer;
  return name == "Ascend Hardware" || name == "CANN" ? "ascend" : "";
}

std::optional<MemorySample> ReadMemorySample(const TraceEvent& instant) {
  if (instant.fields.empty()) return std::nullopt;
  const absl::string_view type = instant.Field("Device Type");
  if (type.empty()) return std::nullopt;
  return MemorySample{.device = MemoryDevice(type, instant.Field("Device Id")),
                      .allocated_bytes = ParseFiniteNumber(instant.Field("Total Allocated")),
                      .reserved_bytes = ParseFiniteNumber(instant.Field("Total Reserved"))};
}

}  // namespace tracectl
