#include "daemon/formats/log/actions/step_timeline.h"

#include <algorithm>

namespace tracectl {
namespace {

constexpr int kMaxPastSteps = 512;
constexpr int64_t kSnapNs = 5'000'000;

void DropEveryOther(google::protobuf::RepeatedField<int64_t>* values) {
  const int kept = values->size() / 2;
  for (int i = 0; i < kept; ++i) values->Set(i, values->Get(2 * i));
  values->Truncate(kept);
}

}  // namespace

std::optional<int64_t> StepTimeline::PreviousEnd(int64_t step) const {
  return Follows(step) ? std::optional(state_.last_end_ns()) : std::nullopt;
}

void StepTimeline::Start(int64_t step, int64_t time_ns) {
  const bool restarted = state_.restarted() || (state_.has_last() && !state_.only_started());
  state_.Clear();
  Remember(step, time_ns, time_ns);
  state_.set_only_started(true);
  state_.set_restarted(restarted);
}

StepTimeline::Span StepTimeline::Add(int64_t step, Moment end, std::optional<int64_t> duration_ns,
                                     bool back_to_back) {
  std::optional<int64_t> previous_ns = PreviousEnd(step);
  if (previous_ns > end.ns + kSecondNs) previous_ns.reset();  // The clock was set back.
  if (previous_ns && duration_ns && end.whole_seconds) {
    end.ns = std::clamp(*previous_ns + *duration_ns, end.ns, end.ns + kSecondNs - 1);
  }
  int64_t start_ns = end.ns - duration_ns.value_or(0);
  if (previous_ns) {
    end.ns = std::max(end.ns, *previous_ns);
    start_ns = duration_ns && !back_to_back ? std::max(start_ns, *previous_ns) : *previous_ns;
  } else {
    state_.Clear();
  }
  Remember(step, start_ns, end.ns);
  return {start_ns, end};
}

void StepTimeline::Remember(int64_t step, int64_t start_ns, int64_t end_ns) {
  state_.set_last(step);
  state_.set_only_started(false);
  state_.set_restarted(false);
  state_.set_last_start_ns(start_ns);
  state_.set_last_end_ns(end_ns);
  if (!keeps_past_) return;
  if (state_.past_size() >= kMaxPastSteps) {
    DropEveryOther(state_.mutable_past());
    DropEveryOther(state_.mutable_past_end_ns());
  }
  state_.add_past(step);
  state_.add_past_end_ns(end_ns);
}

int64_t StepTimeline::SnapToLastStep(int64_t time_ns) const {
  if (!state_.has_last()) return time_ns;
  const int64_t nearest_ns = std::clamp(time_ns, state_.last_start_ns(), state_.last_end_ns());
  return time_ns >= nearest_ns - kSnapNs && time_ns <= nearest_ns + kSnapNs ? nearest_ns : time_ns;
}

std::optional<int64_t> StepTimeline::EndOf(double step) const {
  const auto& past = state_.past();
  const int after =
      static_cast<int>(std::lower_bound(past.begin(), past.end(), step) - past.begin());
  if (after >= std::min(past.size(), state_.past_end_ns_size())) return std::nullopt;
  if (after == 0) return state_.past_end_ns(0);
  const int64_t from_ns = state_.past_end_ns(after - 1);
  const double share = (step - past[after - 1]) / (past[after] - past[after - 1]);
  return from_ns + static_cast<int64_t>(share * (state_.past_end_ns(after) - from_ns));
}

}  // namespace tracectl
