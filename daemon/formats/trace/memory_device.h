#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace tracectl {

inline constexpr absl::string_view kCpuMemory = "CPU";

// "GPU 0", from the args of an allocation: a c10::DeviceType and an index.
inline std::string MemoryDeviceName(absl::string_view type, absl::string_view index) {
  return type == "0" ? std::string(kCpuMemory)
                     : absl::StrCat(type == "20" ? "NPU " : "GPU ", index);
}

}  // namespace tracectl
