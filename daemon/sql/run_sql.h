#pragma once

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "daemon/analysis/roster/roster.h"
#include "daemon/query/reply_stream.h"
#include "daemon/sql/rows.h"
#include "tracectl/v1/sql.pb.h"
#include "util/cancellation.h"

namespace tracectl {

// Opens the tables of the request's filter, for as long as the cancellation lives.
using TableSource = absl::FunctionRef<absl::StatusOr<std::unique_ptr<Tables>>(const Cancellation&)>;

// Answers the Sql call. One SQLite runs the whole query, wherever the rows come from, so joins and
// aggregates mean the same for a cluster as for one node. Thread-safe.
absl::Status RunSql(const v1::SqlRequest& request, TableSource open, EvidenceSource collect,
                    const Cancellation& cancellation, ReplyStream<v1::SqlBatch> reply);

}  // namespace tracectl
