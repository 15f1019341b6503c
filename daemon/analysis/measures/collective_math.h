#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace tracectl {

// A kind of collective, with the arithmetic of nccl-tests' doc/PERFORMANCE.md.
struct CollectiveOperation {
  enum class Traffic : uint8_t {
    kUnknown,
    kWhole,         // All of the input crosses one link.
    kSpread,        // All but a rank's own part of it does.
    kSpreadTwice,   // And comes back.
    kOthersInputs,  // The input is a rank's own part, and it receives those of the rest.
  };

  // What each bandwidth divides by the time, for one call in a group of `ranks`, which is 0 if
  // unknown. Unset if they cannot be told.
  std::optional<double> AlgorithmBytes(double input_bytes, uint32_t ranks) const;
  std::optional<double> BusBytes(double input_bytes, uint32_t ranks) const;

  absl::string_view spelling;  // In lower case, with only letters.
  absl::string_view name;
  Traffic traffic;
  bool point_to_point = false;
};

// The operation that some text names, in any library's spelling: "_allgather_base",
// "ncclDevKernel_AllGather_RING_LL(...)", "MPI_Allgather". Null if it names none.
const CollectiveOperation* FindOperation(absl::string_view text);

// The size of one element of a tensor, by PyTorch's name for its type or by C++'s: "BFloat16",
// "long int". Unset if it is neither.
std::optional<int64_t> ElementBytes(absl::string_view type);

}  // namespace tracectl
