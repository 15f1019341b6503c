#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/query/keys.h"
#include "daemon/report/subject.h"
#include "tracectl/v1/sql.pb.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

struct ChartSample {
  int64_t time_ns;
  std::optional<int64_t> step;
  double value;
};
using ChartSeries = std::vector<ChartSample>;

bool HasSteps(const ChartSeries& series) {
  return !series.empty() && series.front().step.has_value() &&
         std::ranges::is_sorted(series, {}, &ChartSample::step);
}

// Gives each attempt in one log its own series, and leaves out empty ones. Steps that go back more
// often than the job restarted are those of epochs.
std::vector<ChartSeries> SplitAtRestarts(const std::vector<ChartSeries>& all, size_t attempts) {
  std::vector<ChartSeries> split;
  for (const ChartSeries& series : all) {
    std::vector<ChartSeries> parts;
    for (auto first = series.begin(); first != series.end();) {
      const auto end = std::ranges::is_sorted_until(first, series.end(), {}, &ChartSample::step);
      parts.emplace_back(std::exchange(first, end), end);
    }
    if (parts.size() > attempts) parts = {series};
    std::ranges::move(parts, std::back_inserter(split));
  }
  return split;
}

// Against the step, unless no series has steps that only count up.
std::optional<Chart> ChartOf(const ReportSubject& of_run, std::vector<ChartSeries> all,
                             Axis::Unit unit) {
  all = SplitAtRestarts(all, of_run.summary.attempts());
  if (all.empty()) return std::nullopt;
  const bool by_step = std::ranges::any_of(all, HasSteps);
  // A log with no stamps cannot share an axis of time with other files.
  const auto before_run = [&](const ChartSeries& series) {
    return series.back().time_ns < of_run.origin_ns;
  };
  if (by_step) {
    std::erase_if(all, std::not_fn(HasSteps));
  } else if (!std::ranges::all_of(all, before_run)) {
    std::erase_if(all, before_run);
  }
  const ReportSubject subject = of_run.OnClockOf({all[0].front().time_ns, all[0].back().time_ns});
  Chart chart{.x_title = by_step ? "step" : "time"};
  std::vector<Chart::Point> points;
  for (const ChartSeries& series : all) {
    std::vector<Chart::Point>& curve = chart.curves.emplace_back();
    for (const auto& [time_ns, step, value] : series) {
      curve.push_back({by_step ? step.value_or(0) : subject.OffsetOf(time_ns), value});
    }
    points.insert(points.end(), curve.begin(), curve.end());
  }
  if (points.size() < 2) return std::nullopt;
  const auto [left, right] = std::ranges::minmax(points, {}, &Chart::Point::x);
  const auto [low, high] = std::ranges::minmax(points, {}, &Chart::Point::y);
  chart.x =
      Axis::Exactly(left.x, right.x, 1, by_step ? Axis::Unit::kNumber : Axis::Unit::kNanoseconds);
  chart.y = Axis::Around(low.y, high.y, unit);
  return chart;
}

// Ranks tell the same story, so of the tracks that ran at once only the fullest. In time order.
std::vector<const v1::Track*> OneTrackAtATime(const v1::ListTracksResponse& listed) {
  constexpr size_t kMostAttempts = 20;
  std::vector<const v1::Track*> offered;
  for (const v1::Track& track : listed.tracks()) offered.push_back(&track);
  std::ranges::stable_sort(offered, std::greater(), &v1::Track::events);
  std::vector<const v1::Track*> chosen;
  for (const v1::Track* track : offered) {
    const auto overlaps = [&](const v1::Track* other) {
      return other->extent().first_ns() <= track->extent().last_ns() &&
             track->extent().first_ns() <= other->extent().last_ns();
    };
    if (chosen.size() < kMostAttempts && std::ranges::none_of(chosen, overlaps)) {
      chosen.push_back(track);
    }
  }
  std::ranges::sort(chosen, {}, [](const v1::Track* track) { return track->extent().first_ns(); });
  return chosen;
}

// `query` gives a time, a step and a value, of the events that `filter` selects.
absl::StatusOr<ChartSeries> SeriesOf(const ReportSubject& subject, const v1::Filter& filter,
                                     const std::string& query) {
  v1::SqlRequest request;
  *request.mutable_filter() = filter;
  request.set_query(query);
  ChartSeries series;
  const auto add = [&](const v1::SqlBatch& batch) {
    for (const v1::SqlBatch::Row& row : batch.rows()) {
      ChartSample& sample =
          series.emplace_back(row.values(0).integer(), std::nullopt, row.values(2).number());
      if (row.values(1).has_integer()) sample.step = row.values(1).integer();
    }
    subject.gaps->MergeFrom(batch.gaps());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(subject.backend->Sql(request, subject.cancellation, add));
  // A log's first figures may come before any step has been timed.
  const auto lacks_step = [](const ChartSample& sample) { return !sample.step; };
  if (std::ranges::count_if(series, lacks_step) == 1) std::erase_if(series, lacks_step);
  return series;
}

}  // namespace

absl::StatusOr<std::optional<Chart>> ChartStepTimes(const ReportSubject& subject) {
  // Pace chooses the workers that stand for the job. It thins their steps out by time, which an
  // unstamped log does not have.
  v1::PaceRequest request;
  *request.mutable_filter() = subject.WorkersFilter();
  *request.mutable_filter()->mutable_range() = AbsoluteRange({kMinTime / 4, kMaxTime / 2});
  request.set_buckets(1);
  request.set_steps(true);
  ASSIGN_OR_RETURN(const v1::PaceResponse pace, subject.Ask(&Backend::Pace, request));
  std::vector<ChartSeries> all;
  for (const v1::StepTimes& times : pace.steps()) {
    v1::Filter filter = subject.WorkersFilter();
    filter.clear_sources();
    const TrackRef track = ParseTrackKey(times.track_key()).value_or(TrackRef());
    filter.add_sources(SourceKey(track.source));
    if (times.worker().has_rank()) {
      filter.clear_ranks();
      filter.add_ranks(times.worker().rank());
    }
    // A file may have several writers with no ranks, which only the tracks in their ids tell apart.
    ASSIGN_OR_RETURN(
        all.emplace_back(),
        SeriesOf(
            subject, filter,
            absl::StrCat(
                "SELECT start_ns, step, 1.0 * dur_ns FROM steps WHERE dur_ns > 0 AND id GLOB '*-*-",
                absl::Hex(track.track), "-*-*'")));
  }
  return ChartOf(subject, std::move(all), Axis::Unit::kNanoseconds);
}

absl::StatusOr<std::optional<Chart>> ChartLoss(const ReportSubject& subject) {
  if (!subject.summary.has_loss()) return std::nullopt;
  v1::ListTracksRequest request;
  *request.mutable_filter() = subject.WorkersFilter();
  request.mutable_filter()->add_kinds(v1::EVENT_KIND_COUNTER);
  request.mutable_filter()->add_names(subject.summary.loss_name());
  ASSIGN_OR_RETURN(const v1::ListTracksResponse listed, subject.Ask(&Backend::ListTracks, request));
  std::vector<ChartSeries> all;
  for (const v1::Track* track : OneTrackAtATime(listed)) {
    v1::Filter filter = subject.WorkersFilter();
    filter.add_tracks(track->key());
    ASSIGN_OR_RETURN(
        all.emplace_back(),
        SeriesOf(subject, filter, "SELECT start_ns, step, value FROM events ORDER BY start_ns"));
  }
  return ChartOf(subject, std::move(all), Axis::Unit::kNumber);
}

}  // namespace tracectl
