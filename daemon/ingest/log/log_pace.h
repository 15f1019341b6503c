#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "util/system/steady_clock.h"

namespace tracectl {

// When one log last grew, and when it is next worth a look or a checkpoint.
class LogPace {
 public:
  // Goes by the file's own time, which may be another machine's.
  void NoteOldText(int64_t modified_ns);
  void NoteNewText() { grew_at_ = SteadyNow(); }
  // How long it has not grown.
  absl::Duration quiet() const { return SteadyNow() - grew_at_; }
  // How soon to look at a live log of which inotify says nothing.
  absl::Duration PollInterval(bool seen_growing) const;

  void NoteCheckpoint(absl::Duration took);
  void HurryCheckpoint() { checkpoint_due_ = kLongAgo; }
  absl::Duration until_checkpoint() const { return checkpoint_due_ - SteadyNow(); }
  bool checkpoint_due() const { return SteadyNow() >= checkpoint_due_; }

 private:
  SteadyTime grew_at_;
  SteadyTime checkpoint_due_ = kLongAgo;
};

}  // namespace tracectl
