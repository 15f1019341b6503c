#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "daemon/analysis/answers.h"
#include "daemon/analysis/measures/tally.h"
#include "daemon/analysis/roster/attempt_numbers.h"
#include "daemon/model/time.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

using v1::StatsRequest;

// Bins grow by a constant factor, because durations spread over orders of magnitude.
void AddHistogram(const DurationHistogram& durations, v1::StatsResponse* response) {
  constexpr int kMostBins = 16;
  constexpr double kLeastFactor = 1.04;  // Finer bins would show the histogram's own buckets.
  const v1::StatsRow& all = response->all();
  const int64_t end_ns = SaturatingAdd(all.max_ns(), 1);
  // Slices of no length, which coarse stamps make many of, get a bin of their own.
  int64_t shortest_ns = end_ns;
  durations.ForEach([&](int64_t dur_ns, uint64_t) {
    if (dur_ns > 0)
      shortest_ns = std::min(shortest_ns, std::max(dur_ns - dur_ns / 100, all.min_ns()));
  });
  const double factor =
      std::max(kLeastFactor, std::pow(1.0001 * end_ns / shortest_ns, 1.0 / kMostBins));
  for (int64_t from_ns = all.min_ns(); from_ns < end_ns;) {
    v1::StatsResponse::Bin& bin = *response->add_histogram();
    bin.set_from_ns(from_ns);
    const double to_ns = from_ns == 0 ? shortest_ns : std::ceil(from_ns * factor);
    from_ns = to_ns < static_cast<double>(end_ns) ? static_cast<int64_t>(to_ns) : end_ns;
    bin.set_to_ns(from_ns);
  }
  auto bin = response->mutable_histogram()->begin();
  durations.ForEach([&](int64_t dur_ns, uint64_t count) {
    while (dur_ns >= bin->to_ns() && bin->to_ns() < end_ns) ++bin;
    bin->set_count(bin->count() + count);
  });
}

v1::StatsResponse ConcludeStats(const StatsRequest& request,
                                const v1::EvidenceRequest::Tallies& wanted,
                                const v1::Evidence& evidence) {
  std::vector<v1::StatsRow> rows;
  for (const auto& [key, sum] : SumByKey(evidence)) rows.push_back(sum.Row());
  if (wanted.order() != StatsRequest::ORDER_KEYS) {
    std::ranges::stable_sort(rows, std::greater(), [&](const v1::StatsRow& row) {
      return SortValue(row, wanted.order());
    });
  }

  v1::StatsResponse response;
  *response.mutable_arg_keys() = wanted.arg_keys();
  response.set_whole_steps(wanted.whole_steps());
  uint64_t total_rows = rows.size();
  for (const v1::Tally& tally : evidence.tallies()) total_rows += tally.folded();
  response.set_total_rows(total_rows);
  if (request.has_limit() && rows.size() > request.limit()) rows.resize(request.limit());
  for (v1::StatsRow& row : rows) *response.add_rows() = std::move(row);

  const TallySum sum = SumOfAll(evidence);
  v1::StatsRow& all = *response.mutable_all() = sum.Row();
  all.clear_label();
  all.clear_rank();
  all.clear_track();
  all.clear_step();
  all.clear_attempt();
  all.clear_arg_values();
  if (request.histogram() && all.count() > 0) AddHistogram(sum.durations(), &response);
  *response.mutable_gaps() = evidence.gaps();
  return response;
}

StatsRequest::Order OrderOfRows(const StatsRequest& request,
                                const v1::EvidenceRequest::Tallies& wanted) {
  if (request.order() != StatsRequest::ORDER_UNSPECIFIED) return request.order();
  const bool by_name = GroupsBy(wanted, StatsRequest::KEY_NAME) ||
                       GroupsBy(wanted, StatsRequest::KEY_MODULE) || !wanted.arg_keys().empty();
  return by_name ? StatsRequest::ORDER_TOTAL : StatsRequest::ORDER_KEYS;
}

// The sum of all the slices of a step, nested ones too, would mean nothing.
bool AsksForWholeSteps(const StatsRequest& request) {
  const auto keeps_steps_whole = [](int key) {
    return key == StatsRequest::KEY_STEP || key == StatsRequest::KEY_RANK;
  };
  const v1::Filter& filter = request.filter();
  return std::ranges::all_of(request.keys(), keeps_steps_whole) && request.arg_keys().empty() &&
         filter.names().empty() && filter.categories().empty() && filter.tracks().empty() &&
         !filter.has_min_dur_ns() && filter.device() != v1::DEVICE_GPU;
}

}  // namespace

absl::StatusOr<v1::StatsResponse> AnswerStats(const StatsRequest& request, EvidenceSource collect) {
  v1::EvidenceRequest wanted;
  *wanted.mutable_filter() = request.filter();
  *wanted.mutable_tallies()->mutable_keys() = request.keys();
  *wanted.mutable_tallies()->mutable_arg_keys() = request.arg_keys();
  wanted.mutable_tallies()->set_order(OrderOfRows(request, wanted.tallies()));
  if (request.has_limit()) wanted.mutable_tallies()->set_limit(request.limit());
  if (GroupsBy(wanted.tallies(), StatsRequest::KEY_STEP)) {
    wanted.mutable_tallies()->set_whole_steps(AsksForWholeSteps(request));
    // A step that was taken again after a restart gets a row of its own.
    ASSIGN_OR_RETURN(*wanted.mutable_tallies()->mutable_attempts(),
                     NumberAttempts(request.filter(), collect));
  }
  ASSIGN_OR_RETURN(const v1::Evidence evidence, collect(wanted));
  return ConcludeStats(request, wanted.tallies(), evidence);
}

}  // namespace tracectl
