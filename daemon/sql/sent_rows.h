#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "daemon/query/reply_stream.h"
#include "daemon/sql/rows.h"
#include "util/cancellation.h"

// The two ends of a scan between daemons.

namespace tracectl {

// Sends the rows that pass the scan's conditions. InvalidArgument for a scan that no table offers.
absl::Status SendRows(Tables& tables, const v1::TableScan& scan, const Cancellation& cancellation,
                      ReplyStream<v1::TableRows> reply);

// Returns one node's next batch, or null at its end.
using SentBatches = std::function<std::unique_ptr<v1::TableRows>()>;

// The rows that some nodes send for `scan`, in its order. A malformed batch sets `status`. Both are
// borrowed.
std::unique_ptr<RowCursor> MergeSentRows(const v1::TableScan& scan, std::vector<SentBatches> nodes,
                                         absl::Status* status);

}  // namespace tracectl
