#pragma once

#include "present/tables/table.h"
#include "tracectl/v1/sql.pb.h"

namespace tracectl {

// The rows of `batch`, under the columns of the answer's `first` batch, which may be the same.
// People see a column whose name ends in "_ns" as a duration or a time, and `name` shortened.
OutputTable SqlTable(const v1::SqlBatch& first, const v1::SqlBatch& batch);

}  // namespace tracectl
