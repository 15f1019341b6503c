#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "daemon/formats/nsight/sqlite_reader.h"
#include "daemon/formats/nsight/string_table.h"

namespace tracectl {

// The names of NVTX domains. They may lie anywhere among the ranges, but are nearly always among
// the first, so this searches no further than it must, and no row twice. Thread-safe.
class NvtxDomains {
 public:
  // Its number, if the export does not name it. It searches with the caller's own reader.
  std::string Name(int64_t pid, int64_t domain, SqliteReader& reader, StringTable& strings);

 private:
  absl::Mutex mu_;
  std::map<std::pair<int64_t, int64_t>, std::string> names_ ABSL_GUARDED_BY(mu_);
  std::optional<int64_t> unsearched_ ABSL_GUARDED_BY(mu_) = INT64_MIN;  // A row's id.
};

}  // namespace tracectl
