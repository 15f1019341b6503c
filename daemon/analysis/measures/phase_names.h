#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "daemon/model/label_table.h"
#include "present/folded_name.h"

namespace tracectl {

// What the analyses call the parts of a step that no slice names.
inline constexpr char kWholeStep[] = "step";
inline constexpr char kGpuCompute[] = "GPU compute";
inline constexpr char kGpuCopies[] = "GPU copies";
// Phases past a limit are added up under this name, so that a delay in one of them is still found.
inline constexpr char kOtherPhases[] = "other phases";

// The class of a module's instance: "Linear" for "nn.Module: Linear_12".
std::string ModuleClass(absl::string_view name);
// With FoldStepName if it is a step.
std::string FoldName(Label label);

}  // namespace tracectl
