#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "daemon/query/keys.h"
#include "daemon/store/snapshot.h"
#include "tracectl/v1/events.pb.h"

namespace tracectl {

// One event of the naive model.
struct PlainEvent {
  std::string id;
  QueryOrder order;
  std::string track_key;
  EventKind kind = EventKind::kSlice;
  uint32_t lane = 0;
  int rank = 0;
  int64_t start_ns = 0;
  int64_t dur_ns = 0;
  double value = 0;
  std::string name;
  std::string args;
  int64_t source_end_ns = 0;
  bool live = false;
};

// Random sources in several segments, and the same events as a plain list.
class RandomWorld {
 public:
  explicit RandomWorld(int seed);

  const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }

  // With an absolute range.
  v1::Filter RandomFilter();
  v1::Search RandomSearch();

  // What the filter and the search select, by looking at every event, in the order of Query.
  std::vector<PlainEvent> Scan(const v1::Filter& filter, const v1::Search& search = {}) const;

  std::mt19937_64 random;

 private:
  std::shared_ptr<const Snapshot> snapshot_;
  std::vector<PlainEvent> events_;
};

}  // namespace tracectl
