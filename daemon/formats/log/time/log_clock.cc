#include "daemon/formats/log/time/log_clock.h"

#include <algorithm>
#include <cstdlib>

#include "absl/time/civil_time.h"
#include "daemon/formats/log/time/zone_trial.h"
#include "util/time_units.h"

namespace tracectl {
namespace {

// A file's last stamp may seem this much later than the file, through a wrong zone or clock.
constexpr int64_t kModifiedSlackNs = 2 * kDayNs;
constexpr absl::CivilSecond kCivilEpoch(1970);

absl::CivilSecond ToCivilSecond(int64_t local_ns) { return kCivilEpoch + local_ns / kSecondNs; }

}  // namespace

void LogClock::SetContext(const LogContext& context) {
  context_ = &context;
  zone_ = context.zone.value_or(state_.zone().has_utc_offset_s()
                                    ? absl::FixedTimeZone(state_.zone().utc_offset_s())
                                    : context.default_zone);
  local_ns_before_ = state_.last_local_ns();
  cached_quarter_.reset();
}

// One stamp may lie whole hours from its arrival by chance, as in a log that is being copied. Only
// a live writer's stamps keep that distance while time passes.
void LogClock::MeasureZone() {
  const int64_t local_ns = state_.last_local_ns();
  if (!live() || context_->zone || state_.zone().has_utc_offset_s() ||
      local_ns <= local_ns_before_) {
    return;
  }
  const int64_t arrival_ns = *context_->arrival_ns;
  const std::optional<absl::Duration> offset =
      AsZoneOffset(absl::Nanoseconds(local_ns - arrival_ns));
  if (!offset || absl::AbsDuration(*offset) > absl::Hours(14)) return state_.clear_trial();
  const auto offset_s = static_cast<int32_t>(absl::ToInt64Seconds(*offset));
  log_state::ZoneTrial& trial = *state_.mutable_trial();
  if (trial.appends() == 0 || trial.utc_offset_s() != offset_s) {
    trial.Clear();
    trial.set_utc_offset_s(offset_s);
    trial.set_first_local_ns(local_ns);
    trial.set_first_arrival_ns(arrival_ns);
  }
  trial.set_appends(trial.appends() + 1);
  const absl::Duration passed = absl::Nanoseconds(arrival_ns - trial.first_arrival_ns());
  const absl::Duration advanced = absl::Nanoseconds(local_ns - trial.first_local_ns());
  if (trial.appends() >= kMinTrialAppends && passed >= kMinTrial &&
      absl::AbsDuration(advanced - passed) <= passed / 4 &&
      zone_.At(absl::FromUnixNanos(arrival_ns)).offset != offset_s) {
    state_.mutable_found_zone()->set_utc_offset_s(offset_s);
  }
}

LogClock LogClock::Anew() const {
  log_state::Clock state;
  *state.mutable_zone() = state_.zone();
  state.mutable_zone()->MergeFrom(state_.found_zone());
  return LogClock(std::move(state));
}

Moment LogClock::Read(const Stamp& stamp, log_state::Memory* memory) {
  Moment moment = {.whole_seconds = stamp.whole_seconds};
  if (stamp.kind == Stamp::Kind::kElapsed) {
    moment.ns = PlaceElapsed(stamp.ns, memory);
    moment.estimated = true;
  } else if (stamp.kind == Stamp::Kind::kMonotonic) {
    moment.ns = PlaceMonotonic(stamp.ns);
  } else {
    moment.ns = Place(stamp);
    state_.set_relative(stamp.kind == Stamp::Kind::kRelative);
  }
  SetNow(moment.ns);
  state_.clear_busy_until_ns();
  return moment;
}

std::optional<Moment> LogClock::Observe(const Stamp& stamp) {
  const bool from_the_future = stamp.kind != Stamp::Kind::kNoYear && modified_ns() > 0 &&
                               stamp.ns - kModifiedSlackNs > modified_ns();
  if (!from_the_future) return Read(stamp, nullptr);
  return std::nullopt;
}

int64_t LogClock::Place(const Stamp& stamp) {
  switch (stamp.kind) {
    case Stamp::Kind::kLocal:
      return LocalToAbsolute(stamp.ns);
    case Stamp::Kind::kNoYear:
      return LocalToAbsolute(WithYear(stamp.ns));
    case Stamp::Kind::kNoDate:
      return LocalToAbsolute(WithDate(stamp.ns));
    default:
      return stamp.ns;
  }
}

// The latest year that puts the stamp no later than half a year after the one before it. For the
// first stamp, no later than the file.
int64_t LogClock::WithYear(int64_t placeholder_ns) const {
  const absl::CivilSecond limit =
      ToCivilSecond(state_.has_last_local_ns() ? state_.last_local_ns() + 183 * kDayNs
                                               : LocalModifiedNs() + kModifiedSlackNs);
  const absl::CivilSecond stamp = ToCivilSecond(placeholder_ns);
  for (absl::civil_year_t year = std::clamp<int64_t>(limit.year(), 1910, 2100);; --year) {
    const absl::CivilSecond time(year, stamp.month(), stamp.day(), stamp.hour(), stamp.minute(),
                                 stamp.second());
    if ((time <= limit || year < 1910) && time.day() == stamp.day()) {
      return (time - kCivilEpoch) * kSecondNs + placeholder_ns % kSecondNs;
    }
  }
}

// Likewise the latest day. Lines may be a little out of order, but a log may pause for long.
int64_t LogClock::WithDate(int64_t time_of_day_ns) const {
  const int64_t limit_ns = state_.has_last_local_ns() ? state_.last_local_ns() + 22 * kHourNs
                                                      : LocalModifiedNs() + kHourNs;
  return (std::min(limit_ns, kLatestLogTimeNs) - time_of_day_ns) / kDayNs * kDayNs + time_of_day_ns;
}

int64_t LogClock::LocalModifiedNs() const {
  const int64_t ns = std::clamp<int64_t>(modified_ns(), 0, kLatestLogTimeNs);
  return ns + zone_.At(absl::FromUnixNanos(ns)).offset * kSecondNs;
}

int64_t LogClock::LocalToAbsolute(int64_t local_ns) {
  const bool is_first = !state_.has_last_local_ns();
  const bool advances = local_ns > state_.last_local_ns();
  state_.set_last_local_ns(local_ns);
  const int64_t quarter = local_ns / (kHourNs / 4);
  if (cached_quarter_ == quarter) return local_ns - cached_offset_ns_;

  const absl::CivilSecond civil = ToCivilSecond(local_ns);
  const absl::TimeZone::TimeInfo times = zone_.At(civil);
  const bool repeated = times.kind == absl::TimeZone::TimeInfo::REPEATED;
  // When clocks go back, an hour is stamped twice. It is the second if the first has passed.
  const bool second_pass = repeated && (absl::ToUnixNanos(times.pre) < now_ns() - kHourNs / 12 ||
                                        (is_first && state_.zone().begins_in_second_pass()));
  // A log that begins in that hour, and leaves it without going back, began in the second.
  if (state_.pass_in_doubt() && !repeated && advances) {
    state_.mutable_found_zone()->set_begins_in_second_pass(true);
  }
  state_.set_pass_in_doubt((is_first || state_.pass_in_doubt()) && repeated && !second_pass);
  const absl::Time time = second_pass ? times.post : times.pre;
  cached_offset_ns_ = ((civil - kCivilEpoch) - absl::ToUnixSeconds(time)) * kSecondNs;
  cached_quarter_ = repeated ? std::nullopt : std::optional(quarter);
  return local_ns - cached_offset_ns_;
}

// The origin stays as the first line fixed it, which keeps the distances between times exact. It
// moves only if the line's date says that this is another boot or machine.
int64_t LogClock::PlaceMonotonic(int64_t ns) {
  const bool dated = state_.has_now_ns() && !state_.relative();
  if (!dated && !live()) {
    state_.set_relative(true);
    return ns;
  }
  const int64_t printed_ns = dated ? now_ns() : Arrival();
  const absl::Duration error = absl::Nanoseconds(printed_ns) - absl::Nanoseconds(ns) -
                               absl::Nanoseconds(state_.monotonic_origin_ns());
  if (!state_.has_monotonic_origin_ns() || absl::AbsDuration(error) > absl::Minutes(10)) {
    state_.set_monotonic_origin_ns(printed_ns - ns);
  }
  state_.set_relative(false);
  state_.set_gave_estimate(true);
  return std::min(ns + state_.monotonic_origin_ns(), kLatestLogTimeNs);
}

int64_t LogClock::PlaceElapsed(int64_t ns, log_state::Memory* memory) {
  if (!memory->has_stopwatch_origin_ns() || ns < memory->stopwatch_reading_ns()) {
    memory->set_stopwatch_origin_ns(Undated().ns - ns);
  }
  memory->set_stopwatch_reading_ns(ns);
  return std::min(memory->stopwatch_origin_ns() + ns, kLatestLogTimeNs);
}

Moment LogClock::Undated() {
  const int64_t present_ns = Present();
  if (live()) return {.ns = Arrival(), .estimated = true};
  return {
      .ns = state_.has_busy_until_ns() ? std::max(present_ns, state_.busy_until_ns()) : present_ns,
      .estimated = true};
}

Moment LogClock::EndOfStep(std::optional<int64_t> previous_end_ns, int64_t duration_ns) {
  const bool is_first_time = !state_.has_now_ns() && live();
  int64_t start_ns = previous_end_ns.value_or(Present());
  if (state_.has_busy_until_ns()) start_ns = std::max(start_ns, state_.busy_until_ns());
  Moment end = is_first_time ? Undated() : EndAfter(start_ns, duration_ns);
  end.ns = std::max(end.ns, now_ns());
  // Setting the arrival too would make every later line lag as far as this estimate does.
  state_.set_now_ns(end.ns);
  state_.clear_now_arrival_ns();
  return end;
}

Moment LogClock::EndOfSlice(int64_t duration_ns, log_state::Memory* memory) {
  if (live()) return Undated();
  int64_t start_ns = Present();
  if (memory->has_busy_until_ns() && state_.has_busy_until_ns()) {
    start_ns = std::max(start_ns, std::min(memory->busy_until_ns(), state_.busy_until_ns()));
  }
  const Moment end = EndAfter(start_ns, duration_ns);
  memory->set_busy_until_ns(end.ns);
  state_.set_busy_until_ns(std::max(end.ns, Undated().ns));
  return end;
}

Moment LogClock::EndAfter(int64_t start_ns, int64_t duration_ns) {
  const int64_t latest_ns = live() && !state_.relative() ? Arrival() : kLatestLogTimeNs;
  return {.ns = std::min(start_ns + duration_ns, latest_ns), .estimated = true};
}

int64_t LogClock::Present() {
  if (!state_.has_now_ns()) {
    state_.set_relative(!live());
    SetNow(context_->arrival_ns.value_or(0));
  }
  return now_ns();
}

// On the log's own clock where possible, so that a skewed one does not part dated lines from
// others.
int64_t LogClock::Arrival() const {
  const int64_t arrival_ns = *context_->arrival_ns;
  if (!state_.has_now_arrival_ns()) return state_.relative() ? now_ns() : arrival_ns;
  return std::min(now_ns() + (arrival_ns - state_.now_arrival_ns()), kLatestLogTimeNs);
}

void LogClock::SetNow(int64_t ns) {
  state_.set_now_ns(ns);
  if (live()) {
    state_.set_now_arrival_ns(*context_->arrival_ns);
  } else {
    state_.clear_now_arrival_ns();
  }
}

void LogClock::Use(const Moment& moment) {
  if (state_.relative()) {
    state_.set_gave_relative(true);
  } else {
    state_.set_gave_wall(true);
  }
  if (moment.estimated) state_.set_gave_estimate(true);
}

Clock LogClock::quality() const {
  if (state_.gave_relative()) return state_.gave_wall() ? Clock::kEstimated : Clock::kRelative;
  return state_.gave_estimate() ? Clock::kEstimated : Clock::kWall;
}

}  // namespace tracectl
