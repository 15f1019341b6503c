#include "daemon/ingest/log/hole_waiter.h"

#include "absl/time/time.h"

namespace tracectl {

size_t HoleWaiter::ReadyBytes(Visit& visit, absl::string_view text, uint64_t offset,
                              const FileStamp& stamp) {
  if (visit.once() || visit.turn.urgent() || !stamp.JustWritten()) return text.size();
  const size_t nul = text.find('\0');
  if (nul == absl::string_view::npos) return text.size();
  const absl::Duration patience = visit.context.options().provisional_after;
  if (offset + nul >= limit_ || stamp.size < limit_) {
    limit_ = offset + nul < stamp.size ? stamp.size : UINT64_MAX;
    deadline_ = SteadyNow() + patience;
  }
  if (SteadyNow() >= deadline_) return text.size();
  visit.PollWithin(patience / 10);
  return nul;
}

}  // namespace tracectl
