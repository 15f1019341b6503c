#include "daemon/ingest/log/log_pace.h"

#include <algorithm>

#include "daemon/ingest/files/folder.h"

namespace tracectl {

void LogPace::NoteOldText(int64_t modified_ns) {
  grew_at_ = SteadyNow() - FileStamp{.modified_ns = modified_ns}.Age();
}

absl::Duration LogPace::PollInterval(bool seen_growing) const {
  constexpr absl::Duration kShortest = absl::Milliseconds(50);
  // One that has never been seen to grow is soon left to the sweeps.
  return seen_growing ? std::clamp(quiet() / 10, kShortest, absl::Seconds(2))
                      : std::max(kShortest, quiet());
}

void LogPace::NoteCheckpoint(absl::Duration took) {
  // Saving many open slices takes a while, and must leave most of the time for reading.
  checkpoint_due_ = SteadyNow() + std::clamp(10 * took, absl::Milliseconds(250), absl::Seconds(2));
}

}  // namespace tracectl
