#pragma once

#include "present/tables/table.h"
#include "tracectl/v1/sql.pb.h"

namespace tracectl {

// What a query can name.
inline constexpr char kSqlTablesGuide[] = R"(Tables, which hold what the filters select:
  events  start_ns dur_ns end_ns self_ns gpu_ns value name cat role kind step
          run host rank process track device source from_log id parent launch args
  flows   from_ns to_ns name cat run host rank source from_id to_id
  steps   step attempt start_ns dur_ns end_ns gpu_ns run host rank source from_log id
Functions, besides SQLite's: percentile(X, 99), median(X), short_name(name).)";

// The rows of `batch`, under the columns of the answer's `first` batch, which may be the same.
// People see a column whose name ends in "_ns" as a duration or a time, and `name` shortened.
OutputTable SqlTable(const v1::SqlBatch& first, const v1::SqlBatch& batch);

}  // namespace tracectl
