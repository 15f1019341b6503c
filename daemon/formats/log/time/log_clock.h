#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/time/time.h"
#include "daemon/formats/log/log_state.pb.h"
#include "daemon/formats/log/time/log_context.h"
#include "daemon/formats/log/time/stamp.h"
#include "daemon/model/source_info.h"

namespace tracectl {

// A time on the log's clock.
struct Moment {
  int64_t ns = 0;
  bool whole_seconds = false;
  bool estimated = false;
};

// Completes the stamps of one log, and keeps its present time for the lines that have none.
class LogClock {
 public:
  LogClock() = default;
  explicit LogClock(log_state::Clock state) : state_(std::move(state)) {}
  const log_state::Clock& state() const { return state_; }

  // Must precede the calls below, and outlive them.
  void SetContext(const LogContext& context);

  // Compares the newest stamp since SetContext with its arrival, if there is either.
  void MeasureZone();
  // See LogParser.
  bool misread_zone() const { return state_.has_found_zone(); }
  LogClock Anew() const;

  // Places a stamp and makes it the present. `memory` holds the stopwatch, if it is from one.
  Moment Read(const Stamp& stamp, log_state::Memory* memory);
  // The same for the stamp that opens any line, unless the file is older than that.
  std::optional<Moment> Observe(const Stamp& stamp);

  bool started() const { return state_.has_now_ns() || live(); }
  bool live() const { return context_->arrival_ns.has_value(); }
  int64_t now_ns() const { return state_.now_ns(); }
  int64_t modified_ns() const { return context_->modified_ns; }

  // The time of a line that says nothing about it. With no date so far, a relative clock starts.
  Moment Undated();
  // The end of a step that an undated line says took `duration_ns`.
  Moment EndOfStep(std::optional<int64_t> previous_end_ns, int64_t duration_ns);
  // The same for any other slice. Those of one writer follow each other.
  Moment EndOfSlice(int64_t duration_ns, log_state::Memory* memory);

  // Notes that an event has this time.
  void Use(const Moment& moment);
  Clock quality() const;

 private:
  int64_t Place(const Stamp& stamp);
  int64_t WithYear(int64_t placeholder_ns) const;
  int64_t WithDate(int64_t time_of_day_ns) const;
  int64_t LocalModifiedNs() const;
  int64_t LocalToAbsolute(int64_t local_ns);
  int64_t PlaceMonotonic(int64_t ns);
  int64_t PlaceElapsed(int64_t ns, log_state::Memory* memory);
  int64_t Present();
  int64_t Arrival() const;
  Moment EndAfter(int64_t start_ns, int64_t duration_ns);
  void SetNow(int64_t ns);

  log_state::Clock state_;
  const LogContext* context_ = nullptr;
  absl::TimeZone zone_;
  int64_t local_ns_before_ = 0;  // The last stamp with no zone, as of SetContext.
  // Zones change their offset on the quarter hour, so it is looked up once for each.
  std::optional<int64_t> cached_quarter_;
  int64_t cached_offset_ns_ = 0;
};

}  // namespace tracectl
