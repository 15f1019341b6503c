#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "daemon/analysis/collect/workers.h"
#include "daemon/query/events/args_reader.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// Whether an event's time is a stamp or an arrival, and no estimate.
bool IsDated(const FoundEvent& event, ArgsReader* args);

// Says what an event is and where its line lies, but nothing of its circumstances.
v1::Failure QuoteEvent(const WorkerTracks& worker, const FoundEvent& event, ArgsReader* args);

// Reads workers' last failures, and what their logs show after each. That goes by the order of the
// lines, since tracebacks bear no time. Thread-safe.
class FailureReader {
 public:
  // It sees only the events that start before `end_ns`.
  FailureReader(std::span<const WorkerTracks> workers, int64_t end_ns);

  // Fills `failures` and `hosts_by_address`.
  void Read(const WorkerTracks& worker, v1::WorkerTail* tail) const;
  // Whether the job was launched again after that line.
  bool Relaunched(const v1::Failure& line) const;

 private:
  // Places in one log, each one more than an ordinal, or 0. What lies before one was followed by
  // the thing that it is named for.
  struct Marks {
    void Include(const Marks& other);

    uint64_t launch = 0;
    uint64_t finish = 0;
    // These take two events, because a bar draws itself once more as its job dies.
    uint64_t work = 0;
    uint64_t figures = 0;  // Any counter's.
    int64_t work_ns = kMinTime;
    bool has_steps = false;
  };
  using MarksByPath = absl::flat_hash_map<std::string, Marks>;

  MarksByPath MarksOf(const WorkerTracks& worker) const;
  static v1::Failure::Sequel SequelOf(const v1::Failure& failure, const Marks& log,
                                      const Marks& own);

  const int64_t end_ns_;
  MarksByPath logs_;                                 // Of the runs that have failures.
  absl::flat_hash_set<std::string> network_failed_;  // Runs.
};

}  // namespace tracectl
