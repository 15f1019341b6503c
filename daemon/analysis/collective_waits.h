#pragma once

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "daemon/analysis/roster/roster.h"

namespace tracectl {

// One rank's call of a collective.
struct CollectiveCall {
  const v1::WorkerCollectives::Kind& kind() const { return of->kinds(of->kind_indexes(index)); }
  int64_t dur_ns() const { return of->durs_ns(index); }
  int64_t exposed_ns() const { return of->exposed_ns(index); }
  v1::Spot spot() const;

  const v1::WorkerCollectives* of = nullptr;
  int index = 0;
  // How long it waited, and for whom. Unset and null unless it matches another rank's call.
  std::optional<int64_t> wait_ns;
  const v1::Worker* last = nullptr;
};

// Visits each call once. A collective ends on all its ranks at once, so the rank that spends least
// time in it came last, and that time is the transfer. This needs no common clock. Calls are
// matched within an attempt by group, step and order, and only where all ranks made equally many.
void ForEachCollectiveCall(const RosteredEvidence& rostered,
                           absl::FunctionRef<void(const CollectiveCall&)> visit);

}  // namespace tracectl
