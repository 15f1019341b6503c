#include "daemon/formats/log/progress/course.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tracectl {
namespace {

constexpr uint64_t kEpochKey = 1;
constexpr uint32_t kNever = UINT32_MAX;

// The weights of a claim's merit, above any precedence.
constexpr int kGrain = 1 << 20;
constexpr int kHasLoss = 1 << 19;
constexpr int kOnlyTraining = 1 << 18;

// A kind of line, and its claim to lead.
struct Claim {
  uint64_t kind = 0;
  int merit = 0;
  bool sure = false;  // One such line is enough to believe.
};

uint64_t Mix(uint64_t hash, uint64_t value) { return (hash ^ value) * 0x9e37'79b9'7f4a'7c15 + 1; }

// Where lines come once an epoch, epochs serve as steps.
std::optional<ProgressLine::Count> CountOf(const ProgressLine& line) {
  if (line.step || !line.epoch || *line.epoch != std::floor(*line.epoch)) return line.step;
  return ProgressLine::Count{.index = static_cast<int64_t>(*line.epoch), .key = kEpochKey};
}

// A line that has validation's figures too is an occasional one.
int Merit(int grain, bool has_loss, const ProgressLine& line, int precedence) {
  return grain * kGrain + has_loss * kHasLoss + !line.has_validation * kOnlyTraining + precedence;
}

Claim ClaimToSteps(const ProgressLine& line, const ProgressLine::Count& count) {
  const bool has_loss = line.loss != nullptr;
  return {Mix(count.key, count.total),
          Merit(line.step.has_value(), has_loss, line, count.precedence), has_loss};
}

Claim ClaimToLoss(const ProgressLine& line) {
  const int grain = line.step ? 2 : line.epoch ? 1 : 0;
  const Term& term = *line.loss->term;
  return {Mix(Mix(term.hash, grain), line.step ? line.step->key : 0),
          Merit(grain, term.meaning == Meaning::kLoss, line, term.precedence),
          grain > 0 || line.loss->measured || !std::isfinite(line.loss->value)};
}

// Whether the kind leads from now on. A sure one takes over from one of less merit. Any does once
// it has come, each time with another `mark`, `patience` times in a row; or twice, if the lead came
// just once and so was chance.
bool Leads(const Claim& claim, uint64_t mark, uint32_t patience, log_state::Lead* lead) {
  if (claim.kind == lead->kind()) {
    lead->set_merit(std::max(lead->merit(), claim.merit));
    lead->set_established(true);
    lead->set_rival_lines(0);
    return true;
  }
  if (claim.kind != lead->rival()) lead->set_rival_lines(0);
  if (lead->rival_lines() == 0 || mark != lead->rival_mark()) {
    lead->set_rival_lines(lead->rival_lines() + 1);
  }
  lead->set_rival(claim.kind);
  lead->set_rival_mark(mark);
  const bool is_better = claim.merit > lead->merit();
  const uint32_t needed = is_better && claim.sure             ? 1
                          : is_better || !lead->established() ? 2
                                                              : patience;
  if (lead->rival_lines() < needed) return false;
  lead->set_kind(claim.kind);
  lead->set_merit(claim.merit);
  lead->set_established(needed > 1);
  lead->set_rival_lines(0);
  return true;
}

uint64_t HashOfValues(const ProgressLine& line) {
  uint64_t hash = 0;
  for (const ProgressLine::Metric& metric : line.metrics) {
    hash = Mix(std::rotl(hash, 17), std::bit_cast<uint64_t>(metric.value));
  }
  return hash;
}

}  // namespace

Course::News Course::Follow(const ProgressLine& line) {
  News news = {.validation = InSideLoop(line)};
  if (line.epoch) state_.set_epoch(std::floor(*line.epoch));
  // Some print a step, and then its loss on a line of its own.
  const bool is_heading = line.metrics.empty() && !line.has_validation && !line.bar &&
                          state_.loss().kind() != 0 && state_.loss().merit() < kGrain;
  if ((line.has_training || is_heading) && !news.validation) news.step = FollowStep(line);

  // A bar is drawn with its old figures until it gets new ones.
  const std::optional<ProgressLine::Count> count = CountOf(line);
  const uint64_t place = Mix(count ? count->index : -1, state_.epoch());
  const bool moved = place != state_.last_place();
  const uint64_t values = HashOfValues(line);
  const bool diverged = line.loss != nullptr && !std::isfinite(line.loss->value);
  const bool is_new = values != state_.last_values() || (moved && (!line.bar || diverged));
  if (line.metrics.empty() || !is_new) return news;
  state_.set_last_place(place);
  state_.set_last_values(values);

  if (line.loss != nullptr && !news.validation) news.loss = FollowLoss(line, moved);
  const bool is_training_log = state_.steps().kind() != 0 || state_.loss().kind() != 0;
  const bool has_measured_loss = std::ranges::any_of(line.metrics, [](const auto& metric) {
    return metric.measured && metric.term->meaning != Meaning::kFigure;
  });
  news.has_figures = news.step || news.loss != Loss::kOther || has_measured_loss ||
                     (is_training_log && count && !line.has_setting &&
                      std::ranges::any_of(line.metrics, &ProgressLine::Metric::measured));
  if (news.has_figures) state_.set_last_shape(line.shape);
  return news;
}

// A loop of validation often has no title.
bool Course::InSideLoop(const ProgressLine& line) const {
  if (!line.step || line.step->key != state_.count_key() || !state_.steps().established() ||
      line.step->total < 0 || line.step->total >= state_.total()) {
    return false;
  }
  if (!line.epoch && !state_.has_epoch()) return line.bar;
  return state_.has_count_epoch() &&
         std::floor(line.epoch.value_or(state_.epoch())) == state_.count_epoch();
}

std::optional<int64_t> Course::FollowStep(const ProgressLine& line) {
  const std::optional<ProgressLine::Count> count = CountOf(line);
  if (!count || (!line.step && line.metrics.empty())) return std::nullopt;
  const Claim claim = ClaimToSteps(line, *count);
  // The same loop with another length is a new job, or its next stage.
  const bool is_same_loop =
      count->key == state_.count_key() && claim.merit >= state_.steps().merit();
  const uint32_t patience = !is_same_loop ? kNever : claim.sure ? 1 : 2;
  if (!Leads(claim, count->index, patience, state_.mutable_steps())) return std::nullopt;
  const int64_t step = CountOn(*count, line.bar);
  return line.bar && count->index == 0 && count->key == 0 ? std::nullopt : std::optional(step);
}

// A count that starts again with a new epoch goes on. With an earlier epoch or none, the job was
// started again.
int64_t Course::CountOn(const ProgressLine::Count& count, bool is_bar) {
  constexpr double kMaxOffset = 1e15;
  const double epochs = !state_.has_epoch()        ? 0
                        : state_.has_count_epoch() ? state_.epoch() - state_.count_epoch()
                                                   : 1;
  if (count.key != state_.count_key() || !state_.has_index()) {
    state_.set_offset(0);
  } else if (count.index < state_.index() || (count.index == state_.index() && epochs > 0 &&
                                              (!is_bar || count.index == count.total))) {
    const int64_t length =
        state_.total() > 0 ? state_.total() : state_.index() + (count.index == 0 ? 1 : 0);
    state_.set_offset(std::clamp(state_.offset() + epochs * length, 0.0, kMaxOffset));
  }
  state_.set_count_key(count.key);
  state_.set_index(count.index);
  state_.set_total(count.total);
  if (state_.has_epoch()) state_.set_count_epoch(state_.epoch());
  return state_.offset() + count.index;
}

Course::Loss Course::FollowLoss(const ProgressLine& line, bool moved) {
  constexpr double kRounding = 2e-3;
  const Claim claim = ClaimToLoss(line);
  const double value = line.loss->value;
  const bool led = claim.kind == state_.loss().kind();
  if (!led && !claim.sure && line.loss->whole) return Loss::kOther;
  const bool is_repeat = state_.has_last_loss() && (led ? !moved && value == state_.last_loss()
                                                        : std::abs(value - state_.last_loss()) <=
                                                              kRounding * std::abs(value));
  // A job's next stage may print in another way. But every rank may print an epoch's mean.
  const uint32_t patience = (claim.merit | kOnlyTraining) >= state_.loss().merit() ? 3 : 20;
  if (!Leads(claim, std::bit_cast<uint64_t>(value), patience, state_.mutable_loss())) {
    return is_repeat ? Loss::kRepeat : Loss::kOther;
  }
  state_.set_last_loss(value);
  return is_repeat ? Loss::kRepeat : Loss::kTraining;
}

std::optional<double> Course::Time(const ProgressLine& line, int64_t steps) {
  // A speed is one of steps, and so says nothing of an epoch.
  const std::optional<double> step_s = line.step || line.bar ? line.step_s : std::nullopt;
  if (step_s && !line.bar) return *step_s * steps;
  if (line.time_s && !TimeAddsUp(*line.time_s)) {
    state_.set_stopwatch_s(*line.time_s);
    return *line.time_s * steps;
  }
  if (line.time_s) return TimeByStopwatch(*line.time_s, 0, std::nullopt, steps);
  if (line.elapsed_s) return TimeByStopwatch(*line.elapsed_s, line.elapsed_tick_s, step_s, steps);
  if (!line.bar) return std::nullopt;
  if (step_s) state_.set_pace_s(*step_s);
  return state_.has_pace_s() ? std::optional(state_.pace_s() * steps) : std::nullopt;
}

// A bare "time" is that of one step, unless it does nothing but grow.
bool Course::TimeAddsUp(double time_s) {
  constexpr int kLeastRises = 3;
  if (state_.has_last_time_s() && state_.rises() >= 0) {
    const bool begins_anew = state_.rises() >= kLeastRises && time_s < state_.last_time_s() / 2;
    // A clock gains much at first, unlike steps that slow a little as their GPU warms up.
    const double least_rise = state_.rises() < kLeastRises ? 1.05 : 1;
    const bool rises = time_s > least_rise * state_.last_time_s() || begins_anew;
    state_.set_rises(rises ? std::min(state_.rises() + 1, kLeastRises) : -1);
  }
  state_.set_last_time_s(time_s);
  return state_.rises() >= kLeastRises;
}

// The elapsed time is true but coarse, and a printed speed fine but perhaps a mean over the whole
// epoch. So steps go at the printed speed until the elapsed time belies it, and never leave its
// tick.
double Course::TimeByStopwatch(double elapsed_s, double tick_s, std::optional<double> step_s,
                               int64_t steps) {
  constexpr double kTicksPerLap = 2;
  if (!state_.has_stopwatch_s() || elapsed_s + tick_s < state_.stopwatch_s() ||
      state_.index() < state_.lap_index()) {
    const double index = std::max<int64_t>(1, state_.index());
    const double pace_s = step_s.value_or(elapsed_s / index);
    state_.set_stopwatch_s(std::clamp(pace_s * index, elapsed_s, elapsed_s + tick_s));
    state_.set_lap_s(elapsed_s);
    state_.set_lap_index(state_.index());
    state_.clear_pace_s();
    return pace_s * steps;
  }
  const double lap_s = elapsed_s - state_.lap_s();
  const int64_t lap_steps = state_.index() - state_.lap_index();
  if (lap_s >= kTicksPerLap * tick_s && lap_steps > 0) {
    const double measured_s = lap_s / lap_steps;
    const double doubt_s = std::min(tick_s, measured_s * steps);
    state_.set_pace_s(measured_s);
    if (step_s && std::abs(*step_s * lap_steps - lap_s) <= doubt_s) state_.clear_pace_s();
    state_.set_lap_s(elapsed_s);
    state_.set_lap_index(state_.index());
  }
  const double pace_s = state_.has_pace_s() ? state_.pace_s() : step_s.value_or(0);
  const double before_s = state_.stopwatch_s();
  state_.set_stopwatch_s(std::clamp(before_s + pace_s * steps, elapsed_s, elapsed_s + tick_s));
  return state_.stopwatch_s() - before_s;
}

}  // namespace tracectl
