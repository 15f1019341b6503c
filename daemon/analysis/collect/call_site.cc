#include "daemon/analysis/collect/call_site.h"

#include <algorithm>
#include <string>
#include <utility>

#include "daemon/analysis/measures/phase_names.h"
#include "daemon/index/nesting.h"
#include "daemon/query/events/call_stack.h"

namespace tracectl {
namespace {

bool IsCodeFrame(const FoundEvent& slice) { return LabelOf(slice).role == Role::kCode; }

bool IsNamedPart(const FoundEvent& slice) {
  const Role role = LabelOf(slice).role;
  return role == Role::kModule || (IsPhase(role) && role != Role::kStep);
}

// It says where a call is made, and is not the call.
bool IsScope(const FoundEvent& slice) {
  const Role role = LabelOf(slice).role;
  return role == Role::kCode || role == Role::kModule || role == Role::kRecording || IsPhase(role);
}

std::string LineOf(std::span<const FoundEvent> stack) {
  auto line = std::find_if(stack.rbegin(), stack.rend(), IsCodeFrame);
  if (line == stack.rend()) line = std::find_if(stack.rbegin(), stack.rend(), IsNamedPart);
  return line == stack.rend() ? "" : FoldName(LabelOf(*line));
}

// Operators call operators, which are of the same category. The program called the outermost.
std::string CallOf(std::span<const FoundEvent> stack) {
  if (stack.empty() || IsScope(stack.back())) return "";
  const auto ends_run = [&](const FoundEvent& slice) {
    return IsScope(slice) || LabelOf(slice).role == Role::kBackward ||
           LabelOf(slice).category != LabelOf(stack.back()).category;
  };
  return FoldName(LabelOf(std::find_if(stack.rbegin() + 1, stack.rend(), ends_run)[-1]));
}

// The slices of one thread that cover at least half of `gap`, outermost first.
std::vector<FoundEvent> StackDuring(const SourceTrack& thread, TimeRange gap) {
  const int64_t half_ns = (gap.end_ns - gap.begin_ns + 1) / 2;
  const int64_t middle_ns = gap.begin_ns + half_ns - 1;
  std::vector<FoundEvent> stack;
  for (const SelectedStrip& strip : StripsOf(thread, {middle_ns, middle_ns + 1})) {
    StripCursor cursor(strip.strip(), {middle_ns, middle_ns + 1});
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) {
        const int64_t covered_ns =
            std::min(SliceEnd(row), gap.end_ns) - std::max(row.start_ns, gap.begin_ns);
        if (covered_ns >= half_ns && strip.segment->label(row.label).role != Role::kRecording) {
          stack.push_back({strip, row});
        }
      }
    }
  }
  std::ranges::sort(stack, NestsBefore, &FoundEvent::row);
  return stack;
}

}  // namespace

v1::CallSite CallSiteOf(std::span<const ThreadUse> uses, std::span<const FoundEvent> stack) {
  v1::CallSite site;
  site.set_call(CallOf(stack));
  // All backward operators have one line, the call of backward().
  if (const std::optional<FoundEvent> forward = ForwardOperatorOf(stack)) {
    const std::vector<FoundEvent> forward_stack = StackDownTo(uses, *forward);
    if (std::ranges::any_of(forward_stack, IsCodeFrame)) site.set_line(LineOf(forward_stack));
  }
  if (site.line().empty()) site.set_line(LineOf(stack));
  return site;
}

v1::CallSite CallerOf(std::span<const ThreadUse> uses, const FoundEvent& event) {
  const std::vector<FoundEvent> stack = StackDownTo(uses, event);
  v1::CallSite site = CallSiteOf(uses, std::span(stack).first(stack.size() - 1));
  if (site.call().empty() && event.strip.entry->kind == EventKind::kSlice) {
    site.set_call(FoldName(LabelOf(event)));
  }
  *site.mutable_spot() = SpotOf(event);
  return site;
}

size_t CallsToLocate(const Collection& from) {
  return std::clamp<size_t>(1024 / from.workers.size(), 16, 512);
}

std::vector<FoundEvent> CpuStackDuring(const WorkerTracks& trace, std::optional<uint32_t> preferred,
                                       TimeRange time) {
  std::vector<FoundEvent> best;
  for (const SourceTrack& thread : trace.Of(EventKind::kSlice)) {
    std::vector<FoundEvent> stack = StackDuring(thread, time);
    if (stack.empty()) continue;
    if (preferred == thread.index) return stack;
    // A thread that is in nothing but a call to the system is a helper asleep.
    if (LabelOf(stack.front()).role == Role::kCall) continue;
    if (best.empty() || static_cast<uint64_t>(stack.back().row.payload) <
                            static_cast<uint64_t>(best.back().row.payload)) {
      best = std::move(stack);
    }
  }
  return best;
}

}  // namespace tracectl
