#include "clients/gui/control/verdict.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_replace.h"
#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/state/time_span.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"

namespace tracectl::gui {
namespace {

bool Blames(const v1::Diagnosis& diagnosis, const TrackNode& node) {
  using enum TrackNode::Kind;
  if (node.kind == kHost) return std::ranges::count(diagnosis.hosts(), node.title) > 0;
  if (node.kind == kRank)
    return std::ranges::binary_search(diagnosis.ranks(), node.rank.value_or(-1));
  // A sampled process whose rank is unknown.
  return node.kind == kProcess && !node.rank && diagnosis.sampled() &&
         !diagnosis.workers().empty() &&
         std::ranges::any_of(node.children, [&](const TrackNode* child) {
           return child->track != nullptr && child->track->key() == diagnosis.spot().track_key();
         });
}

}  // namespace

Verdict::Verdict()
    : stalls_(&v1::AnalysisService::Stub::Stalls), why_(&v1::AnalysisService::Stub::Why) {}

void Verdict::Update(Calls& calls, const v1::Filter& filter, uint64_t version, bool growing) {
  // Silence changes no event, so a live run is asked about by the clock too. A stalled log stops
  // counting as growing after a while, but its stall goes on.
  constexpr absl::Duration kSilenceInterval = absl::Seconds(3);
  const bool live = growing || (stall() != nullptr && stall()->live());
  if (live && calls.clock().Reached(stalls_.started() + kSilenceInterval) && !stalls_.loading()) {
    ++ticks_;
  }
  version_ = version + ticks_;
  v1::StallsRequest quick;
  *quick.mutable_filter() = filter;
  stalls_.Want(calls, quick, version_, absl::Seconds(1));
  v1::WhyRequest thorough;
  *thorough.mutable_filter() = filter;
  why_.Want(calls, thorough, version_, live ? absl::Seconds(10) : absl::Seconds(1));

  diagnoses_.clear();
  if (stall() != nullptr) {
    run_ = stall()->run();
    for (const v1::Diagnosis& failure : stall()->diagnoses()) diagnoses_.push_back(&failure);
  }
  if (report() == nullptr || (!diagnoses_.empty() && report()->run() != run_)) return;
  const bool has_fresh_failures = stall() != nullptr && report()->run() == run_;
  run_ = report()->run();
  for (const v1::Diagnosis& diagnosis : report()->diagnoses()) {
    if (!diagnosis.failure() || !has_fresh_failures) diagnoses_.push_back(&diagnosis);
  }
}

const v1::WhyReport* Verdict::report() const {
  if (why_.reply() == nullptr || why_.reply()->reports().empty()) return nullptr;
  return &*std::ranges::max_element(why_.reply()->reports(), {}, [](const v1::WhyReport& one) {
    return std::pair(HasFailed(one), one.diagnoses_size());
  });
}

const v1::StallReport* Verdict::stall() const {
  if (stalls_.reply() == nullptr || stalls_.reply()->reports().empty()) return nullptr;
  return &*std::ranges::max_element(stalls_.reply()->reports(), {}, [](const v1::StallReport& one) {
    return one.stalled_size() + one.diagnoses_size();
  });
}

const v1::Diagnosis* Verdict::Blaming(const TrackNode& node) const {
  const auto blames = [&](const v1::Diagnosis* diagnosis) { return Blames(*diagnosis, node); };
  const auto found = std::ranges::find_if(diagnoses_, blames);
  return found == diagnoses_.end() || FirstTrack(node).track->run() != run_ ? nullptr : *found;
}

std::optional<int64_t> Verdict::StuckSinceNs() const {
  if (stall() == nullptr || stall()->state() != v1::StallReport::STATE_STALLED) return std::nullopt;
  std::optional<int64_t> since_ns;
  for (const v1::StalledWorker& worker : stall()->stalled()) {
    // One with no phase has logged only errors, which come after the hang began.
    if (worker.phase().empty() || worker.spot().start_ns() == 0) continue;
    since_ns = std::max(since_ns, std::optional(ClampTime(worker.spot().start_ns())));
  }
  return since_ns;
}

std::string CauseLabel(const v1::Diagnosis& diagnosis) {
  return EscapeControls(absl::StrReplaceAll(diagnosis.cause(), {{"_", " "}}));
}

}  // namespace tracectl::gui
