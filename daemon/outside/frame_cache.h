#pragma once

#include <sys/types.h>

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/roles/role_names.h"
#include "daemon/formats/samples/sample_state.pb.h"
#include "daemon/outside/hang_guard.h"
#include "daemon/outside/speedscope.h"

namespace tracectl {

// The names that a line of Python calls, as in "print() .item()".
std::string CallsOnLine(absl::string_view line);

// Describes the lines of one process's code. A line's role may follow from what it calls, so its
// source is read, as that process sees it. None of that text is kept. Not thread-safe.
class FrameCache {
 public:
  explicit FrameCache(pid_t pid) : pid_(pid) {}

  // One for each of `lines`, valid until the next call.
  std::vector<const sample_state::Frame*> Describe(std::span<const CodeLine> lines,
                                                   const RoleNames& role_names, HangGuard& guard);

 private:
  const pid_t pid_;
  std::map<CodeLine, sample_state::Frame> frames_;
  bool lacks_calls_ = false;  // For some of `frames_`, as a read hung.
};

}  // namespace tracectl
