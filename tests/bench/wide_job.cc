#include "tests/bench/wide_job.h"

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace tracectl {

int64_t NowMs() { return absl::ToUnixMillis(absl::Now()); }

std::string StepLine(int rank, int64_t step, int64_t time_ms) {
  const uint64_t noise = static_cast<uint64_t>(step * 8209 + rank) * 0x9e3779b97f4a7c15;
  const absl::CivilSecond at = absl::CivilSecond(1970) + time_ms / 1000;
  return absl::StrFormat(
      "%d-%02d-%02d %02d:%02d:%02d,%03d INFO train.py:212 step %d | loss 3.0%03d | lr 3.00e-04 | "
      "grad_norm 1.%03d\n",
      at.year(), at.month(), at.day(), at.hour(), at.minute(), at.second(), time_ms % 1000, step,
      (noise >> 40) % 1000, (noise >> 20) % 1000);
}

std::string LabelledStepLine(int ranks, int place, int64_t step, int64_t time_ms) {
  const int rank = static_cast<int>((place * (2 * step * 613 + 1) + step * 977) % ranks);
  return absl::StrFormat("%4d: %s", rank, StepLine(rank, step, time_ms));
}

}  // namespace tracectl
