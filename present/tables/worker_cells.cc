#include "present/tables/worker_cells.h"

#include "present/wording/workers.h"

namespace tracectl {

std::vector<OutputColumn> WorkerColumnsAnd(absl::Span<const OutputColumn> rest) {
  std::vector<OutputColumn> columns = {{"run"},
                                       {"", "Run", ColumnType::kText, kIfAny},
                                       {"rank", "Rank", ColumnType::kInteger, kIfAny},
                                       {"", "Process", ColumnType::kPath, kIfAny},
                                       {"worker"},
                                       {"host", "Host", ColumnType::kText, kIfAny}};
  columns.insert(columns.end(), rest.begin(), rest.end());
  return columns;
}

std::vector<Cell> WorkerCellsAnd(const v1::Worker& worker, bool several_runs,
                                 absl::Span<const Cell> rest) {
  std::vector<Cell> cells = {
      worker.run(),
      Cell::If(several_runs, worker.run()),
      RankCell(worker),
      Cell::If(!worker.name().empty() && worker.name() != RankName(worker.rank()), worker.name()),
      CellUnlessEmpty(worker.name()),
      CellUnlessEmpty(worker.host())};
  cells.insert(cells.end(), rest.begin(), rest.end());
  return cells;
}

}  // namespace tracectl
