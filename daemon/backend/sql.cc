#include "daemon/backend/backend.h"
#include "daemon/sql/run_sql.h"
#include "daemon/sql/sent_rows.h"
#include "util/status_macros.h"

namespace tracectl {

absl::Status Backend::Sql(const v1::SqlRequest& request, const Cancellation& cancellation,
                          ReplyStream<v1::SqlBatch> reply) {
  const auto open = [&](const Cancellation& stop) { return OpenTables(request.filter(), stop); };
  return RunSql(request, open, EvidenceOf{this, cancellation}, cancellation, reply);
}

absl::Status Backend::ScanTable(const v1::TableScan& scan, const Cancellation& cancellation,
                                ReplyStream<v1::TableRows> reply) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Tables> tables, OpenTables(scan.filter(), cancellation));
  return SendRows(*tables, scan, cancellation, reply);
}

}  // namespace tracectl
