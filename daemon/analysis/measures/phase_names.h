#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "daemon/model/label_table.h"

namespace tracectl {

// What the analyses call the parts of a step that no slice names.
inline constexpr char kWholeStep[] = "step";
inline constexpr char kGpuCompute[] = "GPU compute";
inline constexpr char kGpuCopies[] = "GPU copies";
// Phases past a limit are added up under this name, so that a delay in one of them is still found.
inline constexpr char kOtherPhases[] = "other phases";

// Replaces what differs between steps and runs of the same code: "ProfilerStep#12" becomes
// "ProfilerStep#*", and "at 0x7f3a5c001d60" becomes "at 0x*". "{lambda(int)#2}" stays.
std::string FoldName(absl::string_view name);

// The class of a module's instance: "Linear" for "nn.Module: Linear_12".
std::string ModuleClass(absl::string_view name);
// Also folds any number that ends the name of a step: "Batch *".
std::string FoldName(Label label);

// All but the digits at its end.
absl::string_view WithoutNumber(absl::string_view name);

}  // namespace tracectl
