#pragma once

#include "absl/strings/string_view.h"
#include "daemon/model/role.h"

namespace tracectl {

// The arg that holds the shapes of an operator's inputs, as in [[8, 64], [64, 32], []].
inline constexpr absl::string_view kShapesArg = "Input Dims";

inline bool HasFlops(Role role) {
  return role == Role::kMatrixProduct || role == Role::kAttention ||
         role == Role::kAttentionBackward;
}

// An operator's multiplications and additions, as torch.utils.flop_counter counts them: attention
// counts in full even if it is causal. 0 if `shapes` do not fit the role.
double CountFlops(Role role, absl::string_view shapes);

}  // namespace tracectl
