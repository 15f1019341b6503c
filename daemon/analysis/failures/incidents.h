#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "daemon/formats/causes/causes.h"
#include "tracectl/v1/evidence.pb.h"

namespace tracectl {

// One failure of one process. It may take several lines to tell, as a chain of exceptions does.
struct Incident {
  const v1::Failure& first() const { return *lines.front(); }
  int64_t time_ns() const { return first().spot().start_ns(); }
  // Whether it is a report that the process, or the whole job, is gone.
  bool ends() const { return exit || (cause->outside && traced == nullptr); }

  const Cause* cause = nullptr;
  v1::Worker worker;  // Whom it befell, which is not who printed it if that is a launcher.
  std::vector<const v1::Failure*> lines;
  const v1::Failure* telling = nullptr;  // The line that gave the cause.
  const v1::Failure* traced = nullptr;   // That one, or else another, if it has a stack.
  bool exit = false;
  // It was caught, or the job went on after it.
  bool outlived = false;
  bool before_first_step = false;  // Its log's steps are all of earlier attempts.
};

// Whether progress in other logs shows that the job went on after a failure.
using WentOnAfter = absl::FunctionRef<bool(const v1::WorkerTail&, const v1::Failure&)>;

// The incidents of the last attempt, log by log and in the order of their lines. They point into
// `tails`. Takes O(n log n) for n failures.
std::vector<std::vector<Incident>> FindIncidents(std::span<const v1::WorkerTail* const> tails,
                                                 WentOnAfter went_on_after);

// Equal for failures that differ only in figures.
std::string KindOf(const Incident& incident);

// How much later `b` was told than `a`, if both are dated, or else 0.
int64_t DatedGap(const Incident& a, const Incident& b);

}  // namespace tracectl
