#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// Replaces what differs between steps and runs of the same code: "ProfilerStep#12" becomes
// "ProfilerStep#*", and "at 0x7f3a5c001d60" becomes "at 0x*". "{lambda(int)#2}" stays.
std::string FoldName(absl::string_view name);

// Also folds any number that ends the name: "Batch *".
std::string FoldStepName(absl::string_view name);

// All but the digits at its end.
absl::string_view WithoutNumber(absl::string_view name);

}  // namespace tracectl
