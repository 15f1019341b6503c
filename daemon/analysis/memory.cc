#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/analysis/answers.h"
#include "daemon/formats/trace/memory_device.h"
#include "present/wording/findings.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<v1::MemoryResponse> AnswerMemory(const v1::MemoryRequest& request,
                                                EvidenceSource collect) {
  constexpr uint32_t kMostHolders = 1000;
  if (request.holders() > kMostHolders) {
    return absl::InvalidArgumentError(absl::StrCat("holders may be at most ", kMostHolders));
  }
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  wanted.mutable_memory()->set_holders(request.holders());
  ASSIGN_OR_RETURN(RosteredEvidence rostered, CollectWithRoster(wanted, collect));

  v1::MemoryResponse response;
  auto& devices = *response.mutable_devices() = std::move(*rostered.evidence.mutable_memory());
  std::stable_sort(devices.pointer_begin(), devices.pointer_end(), [](auto* a, auto* b) {
    return std::pair(a->device() != kCpuMemory, a->peak_bytes()) >
           std::pair(b->device() != kCpuMemory, b->peak_bytes());
  });
  AddWording(&response);
  *response.mutable_gaps() = rostered.evidence.gaps();
  return response;
}

}  // namespace tracectl
