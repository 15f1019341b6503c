#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tracectl {

inline constexpr size_t kMaxHosts = 16384;

// Expands a Slurm host list such as "gpu[01-04,07]:7500,login", in order and without repeats.
// Numbers keep the width of a range's first, and brackets with a colon in them are an IPv6 address.
absl::StatusOr<std::vector<std::string>> ExpandHostList(absl::string_view list);

}  // namespace tracectl
