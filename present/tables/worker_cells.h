#pragma once

#include <vector>

#include "absl/types/span.h"
#include "present/tables/table.h"

namespace tracectl {

inline Cell RankCell(const v1::Worker& worker) {
  return Cell::If(worker.has_rank(), worker.rank());
}

// For rows about workers: the columns that say which one, followed by `rest`.
std::vector<OutputColumn> WorkerColumnsAnd(absl::Span<const OutputColumn> rest);
std::vector<Cell> WorkerCellsAnd(const v1::Worker& worker, bool several_runs,
                                 absl::Span<const Cell> rest);

}  // namespace tracectl
