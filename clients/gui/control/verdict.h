#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clients/gui/fetch/calls.h"
#include "clients/gui/fetch/remote.h"
#include "clients/gui/state/track_tree.h"
#include "tracectl/v1/analysis.pb.h"

namespace tracectl::gui {

// What `tracectl why` says of the run that is shown; of several, the one with the most to tell.
// Failures are cheap to find and are kept fresh. What only slows a job is asked for less often.
class Verdict {
 public:
  Verdict();

  // Call it once a frame. `growing` says that the run's logs are.
  void Update(Calls& calls, const v1::Filter& filter, uint64_t version, bool growing);

  // The likeliest root cause first. Valid until the next Update.
  const std::vector<const v1::Diagnosis*>& diagnoses() const { return diagnoses_; }
  // The first of those that names this host, rank or process; null if none does.
  const v1::Diagnosis* Blaming(const TrackNode& node) const;
  // When the last of a stuck job's workers made progress.
  std::optional<int64_t> StuckSinceNs() const;

  // Each is null until it comes, or if the run has none.
  const v1::WhyReport* report() const;
  const v1::StallReport* stall() const;

  const Remote<v1::WhyRequest, v1::WhyResponse>& why() const { return why_; }
  const Remote<v1::StallsRequest, v1::StallsResponse>& stalls() const { return stalls_; }
  // Like Workspace::version, but it also grows as a live run's silence does.
  uint64_t version() const { return version_; }

 private:
  Remote<v1::StallsRequest, v1::StallsResponse> stalls_;
  Remote<v1::WhyRequest, v1::WhyResponse> why_;
  uint64_t ticks_ = 0;
  uint64_t version_ = 0;
  std::vector<const v1::Diagnosis*> diagnoses_;
  std::string run_;
};

// A word or two for a label, such as "out of memory".
std::string CauseLabel(const v1::Diagnosis& diagnosis);

}  // namespace tracectl::gui
