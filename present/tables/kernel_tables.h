#pragma once

#include "present/tables/table.h"
#include "tracectl/v1/analysis.pb.h"
#include "tracectl/v1/kernels.pb.h"

// docs/kernels.md lists the keys of these.

namespace tracectl {

// A row for each cause, followed by rows for up to `most_parts` of its main places. Those are only
// for people: scripts pass 0, and get the places in the cause's row.
OutputTable IdleCauseTable(const v1::BreakdownResponse& breakdown, int most_parts);

OutputTable CollectiveTable(const v1::CollectivesResponse& collectives);

OutputTable MemoryTable(const v1::MemoryResponse& memory);
// Only for people; scripts get the holders in MemoryTable.
OutputTable MemoryHolderTable(const v1::DeviceMemory& device);

}  // namespace tracectl
