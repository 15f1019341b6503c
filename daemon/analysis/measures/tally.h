#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "daemon/analysis/measures/duration_histogram.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// The sum of some v1::Tally. Totals stop at the largest int64.
class TallySum {
 public:
  void Add(const v1::Tally& tally);
  void Add(const TallySum& other);

  // With the keys of the first tally, and with percentiles.
  v1::StatsRow Row() const;
  v1::Tally ToTally() const;
  const DurationHistogram& durations() const { return durations_; }
  int64_t gpu_work_ns() const { return gpu_work_ns_; }

 private:
  void AddRow(const v1::StatsRow& row);

  bool empty_ = true;
  v1::StatsRow row_;
  DurationHistogram durations_;
  int64_t gpu_work_ns_ = 0;
};

void AddDurations(const DurationHistogram& durations, v1::Tally* tally);

bool GroupsBy(const v1::EvidenceRequest::Tallies& request, v1::StatsRequest::Key key);

// Orders rows by attempt, step, rank, track, name, category and args.
using TallyKey = std::tuple<uint32_t, std::optional<int64_t>, std::optional<int32_t>, std::string,
                            std::string, std::string, std::vector<std::string>>;
TallyKey KeyOf(const v1::StatsRow& row);

using TallySums = std::map<TallyKey, TallySum>;

// Of a row whose percentiles are set. `order` is neither by keys nor unspecified.
int64_t SortValue(const v1::StatsRow& row, v1::StatsRequest::Order order);

// Adds a node's sums to its evidence, and holds no more of them than the request's limit.
class TallyKeeper {
 public:
  explicit TallyKeeper(const v1::EvidenceRequest::Tallies& request);

  // They come in the order of their keys.
  void Add(TallySum sum);
  void Finish(v1::Evidence* evidence);

 private:
  struct Kept {
    int64_t value;
    uint64_t place;
    TallySum sum;
  };

  static bool ComesBefore(const Kept& a, const Kept& b);

  const size_t limit_;
  const v1::StatsRequest::Order order_;
  std::vector<Kept> kept_;  // A heap once it is full, with the last in order on top.
  uint64_t added_ = 0;
  TallySum rest_;
};

// Adds up the tallies that have the same keys, leaving out those that were folded.
TallySums SumByKey(const v1::Evidence& evidence);

// Adds up all tallies, into a row with no keys.
TallySum SumOfAll(const v1::Evidence& evidence);

}  // namespace tracectl
