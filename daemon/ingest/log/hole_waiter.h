#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "daemon/ingest/files/folder.h"
#include "daemon/ingest/visit.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// On NFS, what another node has written but not yet flushed reads as NULs for a moment. This gives
// such a hole in one log time to be filled in.
class HoleWaiter {
 public:
  // How much of `text`, which lies at `offset` in the file, may be read now. If that is not all, it
  // asks for another visit.
  size_t ReadyBytes(Visit& visit, absl::string_view text, uint64_t offset, const FileStamp& stamp);

 private:
  // NULs before `limit_` are real if they are still there at `deadline_`.
  uint64_t limit_ = 0;
  SteadyTime deadline_;
};

}  // namespace tracectl
