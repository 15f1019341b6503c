#include "daemon/analysis/measures/collective_math.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace tracectl {
namespace {

using Traffic = CollectiveOperation::Traffic;

// A spelling comes before those that are part of it.
constexpr CollectiveOperation kOperations[] = {
    {"barrier", "barrier", Traffic::kUnknown},
    {"reducescatter", "reduce_scatter", Traffic::kSpread},
    {"allreduce", "all_reduce", Traffic::kSpreadTwice},
    {"crossdevicereduce", "all_reduce", Traffic::kSpreadTwice},
    {"allgather", "all_gather", Traffic::kOthersInputs},
    {"alltoall", "all_to_all", Traffic::kSpread},
    {"broadcast", "broadcast", Traffic::kWhole},
    {"bcast", "broadcast", Traffic::kWhole},
    {"sendrecv", "send_recv", Traffic::kWhole, true},
    {"send", "send", Traffic::kWhole, true},
    {"recv", "recv", Traffic::kWhole, true},
    {"receive", "recv", Traffic::kWhole, true},
    {"gather", "gather", Traffic::kOthersInputs},
    {"scatter", "scatter", Traffic::kUnknown},
    {"reduce", "reduce", Traffic::kWhole}};

// By how the name begins, in lower case. Likewise, the longer comes first.
constexpr std::pair<absl::string_view, int64_t> kElementBytes[] = {{"complexdouble", 16},
                                                                   {"complex<double", 16},
                                                                   {"complexfloat", 8},
                                                                   {"complex<float", 8},
                                                                   {"double", 8},
                                                                   {"long", 8},
                                                                   {"uint64", 8},
                                                                   {"float8", 1},
                                                                   {"float4", 1},
                                                                   {"float", 4},
                                                                   {"int", 4},
                                                                   {"uint32", 4},
                                                                   {"half", 2},
                                                                   {"bfloat16", 2},
                                                                   {"short", 2},
                                                                   {"uint16", 2},
                                                                   {"byte", 1},
                                                                   {"char", 1},
                                                                   {"signed char", 1},
                                                                   {"unsigned char", 1},
                                                                   {"bool", 1}};

}  // namespace

std::optional<double> CollectiveOperation::AlgorithmBytes(double input_bytes,
                                                          uint32_t ranks) const {
  if (traffic == Traffic::kUnknown) return std::nullopt;
  if (traffic != Traffic::kOthersInputs) return input_bytes;
  return ranks > 0 ? std::optional(input_bytes * ranks) : std::nullopt;
}

std::optional<double> CollectiveOperation::BusBytes(double input_bytes, uint32_t ranks) const {
  const std::optional<double> bytes = AlgorithmBytes(input_bytes, ranks);
  if (!bytes || traffic == Traffic::kWhole) return bytes;
  if (ranks == 0) return std::nullopt;
  return *bytes * (traffic == Traffic::kSpreadTwice ? 2 : 1) * (ranks - 1) / ranks;
}

const CollectiveOperation* FindOperation(absl::string_view text) {
  // A kernel's template arguments and parameters may name anything.
  std::string letters;
  for (const char c : text.substr(0, text.find_first_of("<("))) {
    if (absl::ascii_isalpha(c)) letters.push_back(absl::ascii_tolower(c));
  }
  for (const CollectiveOperation& operation : kOperations) {
    if (absl::StrContains(letters, operation.spelling)) return &operation;
  }
  return nullptr;
}

std::optional<int64_t> ElementBytes(absl::string_view type) {
  for (const auto& [start, bytes] : kElementBytes) {
    if (absl::StartsWithIgnoreCase(absl::StripPrefix(type, "c10::"), start)) return bytes;
  }
  return std::nullopt;
}

}  // namespace tracectl
