#pragma once

#include "absl/functional/function_ref.h"
#include "daemon/model/time.h"
#include "daemon/sql/rows.h"

namespace tracectl {

// It borrows the value's text.
Datum DatumOf(const v1::SqlValue& value);

bool Passes(const v1::TableScan::Condition& condition, const Datum& datum);

// Whether a row passes the scan's conditions on the columns that `applies` to.
bool PassesConditions(const v1::TableScan& scan, absl::FunctionRef<bool(TableColumn)> applies,
                      absl::FunctionRef<Datum(TableColumn)> get);

// The integers that the scan's conditions leave a column. The greatest int64 is never among them.
TimeRange BoundsOf(const v1::TableScan& scan, TableColumn column);

// The values to which the scan confines a column, or null.
const google::protobuf::RepeatedPtrField<v1::SqlValue>* ValuesOf(const v1::TableScan& scan,
                                                                 TableColumn column);

}  // namespace tracectl
