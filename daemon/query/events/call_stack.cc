#include "daemon/query/events/call_stack.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>

#include "daemon/index/nesting.h"
#include "daemon/query/events/flows.h"

namespace tracectl {
namespace {

constexpr int kMaxListedKernels = 1000;

Role RoleOf(const FoundEvent& event) { return event.strip.segment->label(event.row.label).role; }

TimeRange TimeOf(const Row& slice) {
  return {slice.start_ns, Reach(EventKind::kSlice, slice.start_ns, slice.payload)};
}

std::vector<FoundEvent> SlicesAroundOn(uint32_t track, const FoundEvent& event) {
  const bool same_track = event.strip.entry->track == track;
  // A parent may end just where a child of no length lies.
  const TimeRange near{SaturatingAdd(event.row.start_ns, -1), SaturatingAdd(event.row.start_ns, 1)};
  std::vector<FoundEvent> around;
  for (const SelectedStrip& strip : StripsOf({event.strip.source, track}, near)) {
    StripCursor cursor(strip.strip(), near);
    for (std::span rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      for (const Row& row : rows) {
        if (SliceEnd(row) >= SliceEnd(event.row) && (!same_track || NestsBefore(row, event.row))) {
          around.push_back({strip, row});
        }
      }
    }
  }
  std::ranges::sort(around, NestsBefore, &FoundEvent::row);
  return around;
}

void DescribeStack(std::span<const FoundEvent> stack,
                   google::protobuf::RepeatedPtrField<std::string>* names,
                   google::protobuf::RepeatedPtrField<v1::Event>* slices) {
  for (const FoundEvent& slice : stack) {
    names->Add(std::string(slice.strip.segment->label(slice.row.label).name));
    DescribeEventBriefly(slice.strip, slice.row, slices->Add());
  }
}

void AddKernels(std::span<const ThreadUse> uses, const FoundEvent& slice,
                v1::GetEventResponse* response) {
  const Source& source = *slice.strip.source;
  const uint32_t track = slice.strip.entry->track;
  const auto is_its_launch = [&](const EventKey& key) {
    if (key.track != track) {
      return uses[key.track].works_for == track && uses[key.track].CountsFor(RoleOf(slice));
    }
    const std::optional<FoundEvent> launch = FindEvent(source, key);
    return launch && !NestsBefore(launch->row, slice.row) &&
           SliceEnd(launch->row) <= SliceEnd(slice.row);
  };
  const auto add = [&](const Flow& flow) {
    if (!LeavesCpuFor(Device::kGpu, source, flow) || !is_its_launch(flow.from)) return true;
    const std::optional<FoundEvent> work = FindEvent(source, flow.to);
    if (!work || !IsGpuWork(RoleOf(*work))) return true;
    response->set_more_kernels(response->kernels_size() == kMaxListedKernels);
    if (response->more_kernels()) return false;
    DescribeEventBriefly(work->strip, work->row, response->add_kernels());
    return true;
  };
  for (const auto& segment : source.segments) {
    segment->ForEachFlow(FlowEnd::kFrom, TimeOf(slice.row), add);
  }
}

// The track of the slices of an event's thread. Unset for a counter or an async event.
std::optional<uint32_t> StackTrackOf(const SelectedStrip& strip) {
  const Track& own = strip.track();
  if (own.async || own.kind == EventKind::kCounter) return std::nullopt;
  if (own.kind == EventKind::kSlice) return strip.entry->track;
  const std::vector<Track>& tracks = strip.source->layout->tracks;
  const auto slices = std::ranges::find_if(tracks, [&](const Track& track) {
    return track.kind == EventKind::kSlice && !track.async && track.process == own.process &&
           track.tid == own.tid;
  });
  return slices == tracks.end() ? std::nullopt : std::optional<uint32_t>(slices - tracks.begin());
}

}  // namespace

std::vector<FoundEvent> SlicesAround(const FoundEvent& event) {
  const std::optional<uint32_t> track = StackTrackOf(event.strip);
  return track ? SlicesAroundOn(*track, event) : std::vector<FoundEvent>();
}

std::vector<FoundEvent> StackDownTo(std::span<const ThreadUse> uses, const FoundEvent& event) {
  std::vector<FoundEvent> stack;
  const std::optional<uint32_t> track = StackTrackOf(event.strip);
  if (track && uses[*track].works_for) {
    stack = SlicesAroundOn(*uses[*track].works_for, event);
    std::erase_if(stack, [&](auto& slice) { return !uses[*track].CountsFor(RoleOf(slice)); });
  }
  std::ranges::copy(SlicesAround(event), std::back_inserter(stack));
  stack.push_back(event);
  return stack;
}

std::optional<FoundEvent> ForwardOperatorOf(std::span<const FoundEvent> stack) {
  const auto backward = std::ranges::find(stack.rbegin(), stack.rend(), Role::kBackward, RoleOf);
  if (backward == stack.rend()) return std::nullopt;
  const SelectedStrip& strip = backward->strip;
  std::optional<FoundEvent> forward;
  strip.segment->ForEachFlow(FlowEnd::kTo, TimeOf(backward->row), [&](const Flow& flow) {
    if (flow.to.track == strip.entry->track && LeavesCpuFor(Device::kCpu, *strip.source, flow)) {
      forward = FindEvent(*strip.source, flow.from);
    }
    return !forward;
  });
  return forward;
}

void DescribeCalls(const FoundEvent& event, v1::GetEventResponse* response) {
  const Source& source = *event.strip.source;
  const std::vector<ThreadUse> uses = FindThreadUses(source);
  const std::optional<EventKey> key = LaunchOf(event);
  const std::optional<FoundEvent> launch = key ? FindEvent(source, *key) : std::nullopt;
  const std::vector<FoundEvent> stack = StackDownTo(uses, launch.value_or(event));
  DescribeStack(std::span(stack).first(launch ? stack.size() : stack.size() - 1),
                response->mutable_stack(), response->mutable_stack_slices());
  if (const std::optional<FoundEvent> forward = ForwardOperatorOf(stack)) {
    DescribeStack(StackDownTo(uses, *forward), response->mutable_forward_stack(),
                  response->mutable_forward_stack_slices());
  }
  if (StackTrackOf(event.strip) == event.strip.entry->track) AddKernels(uses, event, response);
}

}  // namespace tracectl
