#pragma once

#include <memory>

#include "daemon/sql/rows.h"

namespace tracectl {

// For tables whose every scan is a round trip. A join looks up one key after another, so after
// `patience` scans that differ only in such keys, this fetches the rows of all keys at once and
// answers from them, if they fit in memory.
std::unique_ptr<Tables> WithJoinCache(std::unique_ptr<Tables> tables, int patience);

}  // namespace tracectl
