#pragma once

#include <string>

#include "absl/status/status.h"

namespace tracectl {

// Makes or opens the SQLite database at `path`, and runs the statements of `sql` on it.
absl::Status RunSql(const std::string& path, const std::string& sql);

}  // namespace tracectl
