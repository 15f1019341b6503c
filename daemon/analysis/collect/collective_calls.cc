#include "daemon/analysis/collect/collective_calls.h"

#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "daemon/analysis/measures/collective_math.h"
#include "daemon/analysis/measures/flops.h"
#include "daemon/analysis/measures/phase_names.h"
#include "daemon/index/nesting.h"

namespace tracectl {
namespace {

// The text inside the first pair of `open` and `close` that holds no other.
absl::string_view FirstInnermost(absl::string_view json, char open, char close) {
  const size_t end = json.find(close, json.find(open) + 1);
  const size_t begin = end == json.npos ? end : json.rfind(open, end - 1);
  return begin == json.npos ? "" : json.substr(begin + 1, end - begin - 1);
}

// Of a tensor whose sizes are as in "8, 1024". Unset if either is unknown or absurd.
std::optional<int64_t> TensorBytes(absl::string_view sizes, absl::string_view type) {
  std::optional<int64_t> bytes = ElementBytes(type);
  if (!bytes) return std::nullopt;
  for (const absl::string_view text : absl::StrSplit(sizes, ',', absl::SkipWhitespace())) {
    int64_t size = 0;
    if (!absl::SimpleAtoi(text, &size) || size < 0 ||
        __builtin_mul_overflow(*bytes, size, &*bytes)) {
      return std::nullopt;
    }
  }
  return bytes;
}

int64_t OverlapOf(TimeRange a, TimeRange b) {
  return std::max<int64_t>(
      0, LengthOf({std::max(a.begin_ns, b.begin_ns), std::min(a.end_ns, b.end_ns)}));
}

}  // namespace

void CollectiveRecorder::Add(const GpuWork& work) {
  const Row& row = work.event.row;
  const TimeRange whole{row.start_ns, SliceEnd(row)};
  while (!running_.empty() && running_.front().second.end_ns <= row.start_ns) running_.pop_front();
  if (!IsCommunication(work.role)) {
    const TimeRange hiding = other_work_.Add(whole);
    for (const auto& [index, time] : running_) {
      if (time.begin_ns >= hiding.end_ns) break;
      out_.mutable_exposed_ns()->at(index) -= OverlapOf(time, hiding);
    }
    return;
  }
  // Where calls overlap each other, the time is exposed once, for the first.
  const TimeRange own = calls_.Add(whole);
  if (row.start_ns < from_.selection.range().begin_ns) return;
  if (own.begin_ns < own.end_ns) running_.emplace_back(out_.durs_ns_size(), own);
  out_.add_exposed_ns(
      LengthOf(own) -
      OverlapOf(own, {own.begin_ns, std::max(own.begin_ns, other_work_.reach_ns())}));
  out_.add_starts_ns(row.start_ns);
  out_.add_durs_ns(row.payload);
  const std::optional<size_t> step =
      steps_.empty() ? std::nullopt : StepAt(steps_, work.launch_ns());
  out_.add_steps(step ? steps_[*step].number : -1);
  Kind kind = KindOf(work);
  const auto [known, added] =
      kind_indexes_.try_emplace(kind.SerializeAsString(), out_.kinds_size());
  if (added) *out_.add_kinds() = std::move(kind);
  out_.add_kind_indexes(known->second);
}

void CollectiveRecorder::AddCpuCalls() {
  for (const FoundEvent& call :
       FindEvents(trace_.Of(EventKind::kSlice), from_.selection.range(),
                  [](Label label) { return IsCommunication(label.role); })) {
    if (!IsOpen(call) && from_.strips.Selects(call)) {
      Add({.event = call, .role = LabelOf(call).role});
    }
  }
}

void CollectiveRecorder::Describe(const std::string& gpu, v1::Evidence* evidence) {
  if (out_.kinds().empty()) return;
  *out_.mutable_worker() = trace_.worker;
  out_.set_gpu(gpu);
  *evidence->add_collectives() = std::move(out_);
}

CollectiveRecorder::Kind CollectiveRecorder::KindOf(const GpuWork& call) {
  Kind kind;
  kind.set_track_key(SpotOf(call.event).track_key());
  ReadKind(call.event, &kind);
  // Older traces describe a collective only where it is enqueued, and NCCL may run any of them as
  // sends and receives.
  if (call.launch && !(kind.has_bytes() && !kind.op().empty())) {
    constexpr ptrdiff_t kMostNested = 2;
    const std::span enqueues = EnqueuesOf(call.launch->track);
    const auto after =
        std::ranges::upper_bound(enqueues, call.launch->start_ns, {},
                                 [](const FoundEvent& slice) { return slice.row.start_ns; });
    for (const FoundEvent& slice :
         std::span(after - std::min(kMostNested, after - enqueues.begin()), after)) {
      if (EndOf(slice) <= call.launch->start_ns) continue;
      ReadKind(slice, &kind);
      const CollectiveOperation* named = FindOperation(LabelOf(slice).name);
      if (kind.op().empty() && named != nullptr) kind.set_op(std::string(named->name));
    }
  }
  const Label label = LabelOf(call.event);
  const CollectiveOperation* operation = FindOperation(kind.op().empty() ? label.name : kind.op());
  kind.set_op(operation != nullptr ? std::string(operation->name) : FoldName(label));
  kind.set_point_to_point(operation != nullptr ? operation->point_to_point
                                               : label.role == Role::kPointToPoint);
  return kind;
}

void CollectiveRecorder::ReadKind(const FoundEvent& slice, Kind* kind) {
  const auto [op, group, description, members, ranks, elements, type, shapes, types] = args_.Texts(
      slice, "Collective name", "Process Group Name", "Process Group Description",
      "Process Group Ranks", "Group size", "In msg nelems", "dtype", kShapesArg, "Input type");
  if (kind->op().empty() && FindOperation(op) != nullptr) kind->set_op(op);
  if (kind->group().empty()) kind->set_group(group);
  if (kind->members().empty()) kind->set_members(members);
  if (kind->group_description().empty() && description != "undefined") {
    kind->set_group_description(description);
  }
  if (uint32_t size = 0; absl::SimpleAtoi(ranks, &size) && size > 0) kind->set_group_size(size);
  const std::optional<int64_t> bytes =
      elements.empty()
          ? TensorBytes(FirstInnermost(shapes, '[', ']'), FirstInnermost(types, '"', '"'))
          : TensorBytes(elements, type);
  if (bytes && !kind->has_bytes()) kind->set_bytes(*bytes);
}

std::span<const FoundEvent> CollectiveRecorder::EnqueuesOf(uint32_t thread) {
  const auto [known, added] = enqueues_.try_emplace(thread);
  if (added) {
    const SourceTrack track{trace_.source, thread};
    known->second = FindEvents({&track, 1}, {.end_ns = from_.selection.range().end_ns},
                               [](Label label) { return label.role == Role::kEnqueue; });
  }
  return known->second;
}

}  // namespace tracectl
