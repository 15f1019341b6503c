#include "daemon/analysis/collect/idle_causes.h"

#include <algorithm>
#include <utility>

#include "daemon/analysis/measures/call_sites.h"
#include "daemon/query/events/call_stack.h"

namespace tracectl {
namespace {

using v1::IdleCause;

// Launching a kernel from Python takes some tens of microseconds.
constexpr int64_t kLongGapNs = 1'000'000;
// A copy that is merely enqueued takes less, and the clocks of a CPU and its GPU agree to this.
constexpr int64_t kLeastSyncNs = 50'000;
constexpr int kMostKernelsOfInput = 16;

// The outermost closed slices of some threads that have a role, less those that `is_left_out`.
std::vector<FoundEvent> OutermostSlices(std::span<const SourceTrack> threads, TimeRange range,
                                        bool (*has_role)(Role),
                                        absl::FunctionRef<bool(const FoundEvent&)> is_left_out) {
  std::vector<FoundEvent> slices =
      FindEvents(threads, range, [&](Label label) { return has_role(label.role); });
  int64_t reach_ns = kMinTime;
  std::erase_if(slices, [&](const FoundEvent& slice) {
    if (IsOpen(slice) || slice.row.start_ns < reach_ns || is_left_out(slice)) return true;
    reach_ns = EndOf(slice);
    return false;
  });
  slices.shrink_to_fit();
  return slices;
}

// A name such as "train_batch" passes for input, but its behaviour does not.
bool RunsTheModel(const FoundEvent& slice) {
  const Source& source = *slice.strip.source;
  int kernels = 0;
  return !slice.strip.segment->ForEachFlow(
      FlowEnd::kFrom, {slice.row.start_ns, EndOf(slice)}, [&](const Flow& flow) {
        if (flow.from.track != slice.strip.entry->track) return true;
        const std::optional<FoundEvent> work = FindEvent(source, flow.to);
        kernels += work && LabelOf(*work).role == Role::kCompute ? 1 : 0;
        return kernels <= kMostKernelsOfInput;
      });
}

}  // namespace

CpuWaits CpuWaits::Find(const WorkerTracks& trace, TimeRange range) {
  CpuWaits waits{.uses = FindThreadUses(*trace.source)};
  waits.threads.resize(waits.uses.size());
  const std::vector<SourceTrack> threads = trace.Of(EventKind::kSlice);
  for (const SourceTrack& thread : threads) {
    waits.threads[thread.index] = {
        OutermostSlices(
            {&thread, 1}, range, [](Role role) { return role == Role::kInput; }, RunsTheModel),
        OutermostSlices(
            {&thread, 1}, range, [](Role role) { return role == Role::kSynchronize; },
            [](const FoundEvent& call) { return call.row.payload < kLeastSyncNs; })};
  }
  waits.collectives =
      OutermostSlices(threads, range, IsCommunication, [](const FoundEvent&) { return false; });
  return waits;
}

void IdleSplitter::AddGap(TimeRange gap, const GpuWork& next) {
  gap_ = {gap, next.event, next.launch_thread()};
  if (!next.launch) return Charge(IdleCause::KIND_UNKNOWN, nullptr, LengthOf(gap));
  if (next.launch->start_ns < gap.begin_ns) {
    return Charge(IdleCause::KIND_QUEUED, nullptr, LengthOf(gap));
  }
  unexplained_ = {gap};
  for (std::optional<uint32_t> thread = next.launch->track; thread;
       thread = waits_.uses[*thread].works_for) {
    ChargeCovered(IdleCause::KIND_INPUT, waits_.threads[*thread].inputs);
    ChargeCovered(IdleCause::KIND_SYNC, waits_.threads[*thread].syncs);
    NoteDrain(waits_.threads[*thread].syncs);
  }
  const bool is_long = LengthOf(gap) >= kLongGapNs;
  // They may run on threads of their own, and hold nothing up while launches go on.
  if (is_long) ChargeCovered(IdleCause::KIND_RANKS, waits_.collectives);
  if (unexplained_.empty()) return;
  gap_.time = std::ranges::max(unexplained_, {}, LengthOf);
  int64_t rest_ns = 0;
  for (const TimeRange part : unexplained_) rest_ns += LengthOf(part);
  const int64_t avoidable_ns = std::min(rest_ns, lost_lead_ns_);
  lost_lead_ns_ -= avoidable_ns;
  Charge(IdleCause::KIND_SYNC, drain_, avoidable_ns);
  Charge(is_long ? IdleCause::KIND_HOST : IdleCause::KIND_LAUNCH, nullptr, rest_ns - avoidable_ns);
}

void IdleSplitter::Charge(Kind kind, const FoundEvent* slice, int64_t time_ns) {
  if (time_ns <= 0) return;
  auto known = causes_.find(kind);
  if (known == causes_.end()) {
    known = causes_.emplace(kind, Cause{WeightedSample<Gap>(calls_to_locate_)}).first;
  }
  Cause& cause = known->second;
  gap_.cause = slice;
  cause.gaps.Add(gap_, time_ns);
  if (time_ns > cause.longest_ns) {
    cause.longest = gap_;
    cause.longest_ns = time_ns;
  }
}

void IdleSplitter::ChargeCovered(Kind kind, std::span<const FoundEvent> slices) {
  if (slices.empty()) return;
  for (TimeRange part : std::exchange(unexplained_, {})) {
    for (auto slice = std::ranges::upper_bound(slices, part.begin_ns, {}, EndOf);
         slice != slices.end() && slice->row.start_ns < part.end_ns; ++slice) {
      const TimeRange covered{std::max(part.begin_ns, slice->row.start_ns),
                              std::min(part.end_ns, EndOf(*slice))};
      Charge(kind, &*slice, LengthOf(covered));
      if (covered.begin_ns > part.begin_ns)
        unexplained_.push_back({part.begin_ns, covered.begin_ns});
      part.begin_ns = covered.end_ns;
    }
    if (part.begin_ns < part.end_ns) unexplained_.push_back(part);
  }
}

// Had the CPU not waited, it would have run ahead by as long as it did wait.
void IdleSplitter::NoteDrain(std::span<const FoundEvent> syncs) {
  const int64_t dry_ns = gap_.time.begin_ns;
  const auto after = std::ranges::lower_bound(
      syncs, dry_ns, {}, [](const FoundEvent& call) { return call.row.start_ns; });
  if (after == syncs.begin()) return;
  const FoundEvent& call = after[-1];
  if (SaturatingAdd(EndOf(call), kLeastSyncNs) < dry_ns) return;
  if (drain_ != nullptr && drain_->row.start_ns >= call.row.start_ns) return;
  drain_ = &call;
  lost_lead_ns_ = std::min(EndOf(call), dry_ns) - call.row.start_ns;
}

v1::CallSite IdleSplitter::Locate(Kind kind, const Gap& gap) const {
  if (kind == IdleCause::KIND_SYNC) return CallerOf(waits_.uses, *gap.cause);
  std::vector<FoundEvent> stack = gap.cause != nullptr
                                      ? std::vector{*gap.cause}
                                      : CpuStackDuring(trace_, gap.launch_thread, gap.time);
  if (!stack.empty()) stack = StackDownTo(waits_.uses, stack.back());
  v1::CallSite site = CallSiteOf(waits_.uses, stack);
  // No one operator makes a stretch launch-bound.
  if (kind == IdleCause::KIND_LAUNCH) site.clear_call();
  *site.mutable_spot() = SpotOnStream(gap.time, gap.next);
  return site;
}

void IdleSplitter::Describe(v1::Evidence* evidence) const {
  for (const auto& [kind, cause] : causes_) {
    IdleCause& out = *evidence->add_idle_causes();
    out.set_kind(kind);
    *out.mutable_worker() = trace_.worker;
    out.set_idle_ns(cause.gaps.total());
    *out.mutable_spot() = SpotOnStream(cause.longest.time, cause.longest.next);
    if (kind == IdleCause::KIND_QUEUED || kind == IdleCause::KIND_UNKNOWN) continue;
    CallSiteSums sites;
    for (const auto& [gap, time_ns] : cause.gaps.Entries()) {
      v1::CallSite site = Locate(kind, gap);
      site.set_amount(time_ns);
      sites.Add(site);
    }
    *out.mutable_sites() = sites.Largest(SIZE_MAX);
  }
}

}  // namespace tracectl
