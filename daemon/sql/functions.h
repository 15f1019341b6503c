#pragma once

#include <sqlite3.h>

namespace tracectl {

// Adds percentile(), median() and short_name(), as docs/sql.md describes them.
void AddSqlFunctions(sqlite3* database);

}  // namespace tracectl
