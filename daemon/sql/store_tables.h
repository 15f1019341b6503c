#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/sql/rows.h"
#include "daemon/store/snapshot.h"
#include "util/cancellation.h"

namespace tracectl {

// The tables of one snapshot, which are read in place. `cancellation` is borrowed.
absl::StatusOr<std::unique_ptr<Tables>> OpenStoreTables(std::shared_ptr<const Snapshot> snapshot,
                                                        const v1::Filter& filter,
                                                        const Cancellation& cancellation);

}  // namespace tracectl
