#include "daemon/analysis/collect/tallier.h"

#include <algorithm>
#include <utility>

#include "daemon/analysis/collect/step_measures.h"
#include "daemon/analysis/measures/flops.h"
#include "daemon/analysis/measures/phase_names.h"
#include "daemon/index/nesting.h"
#include "daemon/query/describe.h"

namespace tracectl {
namespace {

// Billions of these still add up within 64 bits.
constexpr int64_t kLongestOrdinaryNs = 1'000'000'000;

int64_t Narrow(__int128 sum) { return std::clamp<__int128>(sum, kMinTime, kMaxTime); }

bool SelectsLabel(const SelectedStrip& strip, uint32_t label) {
  return strip.text == nullptr || strip.text->Judge(label) == TextFilter::Verdict::kYes;
}

}  // namespace

const v1::EvidenceRequest::Attempts* AttemptsOf(const v1::EvidenceRequest::Tallies& request,
                                                const WorkerTracks& worker) {
  const auto found = request.attempts().find(worker.worker.key());
  return found == request.attempts().end() ? nullptr : &found->second;
}

uint32_t AttemptOf(const v1::EvidenceRequest::Attempts* attempts, const Step* step) {
  if (attempts == nullptr || step == nullptr) return 0;
  const auto& begins_ns = attempts->begins_ns();
  const int later = std::ranges::upper_bound(begins_ns, step->start_ns()) - begins_ns.begin();
  const int index = std::max(later - 1, 0);
  return index < attempts->numbers_size() ? attempts->numbers(index) : 0;
}

Tallier::Tallier(const Collection& from, const v1::EvidenceRequest::Tallies& request)
    : from_(from),
      request_(request),
      by_name_(GroupsBy(request, v1::StatsRequest::KEY_NAME)),
      by_module_(GroupsBy(request, v1::StatsRequest::KEY_MODULE)) {}

void Tallier::AddWindow(const TalliedTrack& track, std::span<const SelectedStrip> strips,
                        TimeRange window) {
  window_.Load(strips, track.launches, window);
  EnterContext(track, nullptr, nullptr);
  for (const TrackWindow::Run& run : window_.runs()) AddRun(track, run, window);
}

void Tallier::AddRun(const TalliedTrack& track, const TrackWindow::Run& run, TimeRange window) {
  const SelectedStrip* strip = from_.strips.Find(run.strip->entry);
  if (strip == nullptr) return;
  std::vector<Slot>& known = slots_[strip->segment];
  known.resize(strip->segment->label_count());
  const std::span slots(known);
  const TimeRange range = from_.selection.range();
  const int64_t least_ns = std::max<int64_t>(0, from_.selection.filter().min_dur_ns());
  const bool context_varies = !track.steps.empty() || !request_.arg_keys().empty();
  const std::span rows = window_.rows();
  const std::span covered_ns = window_.covered_ns();
  const std::span launched_ns = window_.launched_ns();

  // Rows are sorted, so the range and the window are looked for once.
  const auto first_from = [&](int64_t time_ns) -> uint32_t {
    return std::ranges::lower_bound(rows.begin() + run.begin, rows.begin() + run.end, time_ns, {},
                                    &Row::start_ns) -
           rows.begin();
  };
  const uint32_t end = first_from(range.end_ns);
  const uint32_t first_in_window = first_from(window.begin_ns);

  // Few slices last into a backward pass, so the others are spared the search.
  int64_t next_backward_ns = kMinTime;
  for (uint32_t i = first_from(range.begin_ns); i < end; ++i) {
    if (!context_varies && i >= first_in_window) i = AddOrdinary(slots, i, end, next_backward_ns);
    if (i == end) break;
    const Row& row = rows[i];
    const int64_t dur_ns = row.payload;
    if (dur_ns < least_ns || row.label >= slots.size()) continue;
    if (context_varies) {
      if (!SelectsLabel(*strip, row.label)) continue;
      EnterContext(track, StepOf(track.steps, {*strip, row}), ArgValuesOf({*strip, row}));
    }
    Slot& slot = slots[row.label];
    if (slot.context != context_) FillSlot(*strip, row.label, &slot);
    if (slot.totals == nullptr) continue;
    Totals& totals = *slot.totals;
    if (slot.has_self_time) {
      totals.covered_ns += covered_ns[i];
    } else if (i >= first_in_window) {
      totals.covered_ns += dur_ns;
    }
    totals.launched_ns += launched_ns[i];
    if (i < first_in_window) continue;
    totals.total_ns += dur_ns;
    totals.durations.Add(dur_ns);
    totals.min_ns = std::min(totals.min_ns, dur_ns);
    if (dur_ns > totals.longest.row.payload) {
      totals.longest = {*strip, row};
      totals.longest_ordinary_ns = std::min(dur_ns, kLongestOrdinaryNs);
    }
    if (SaturatingAdd(row.start_ns, dur_ns) > next_backward_ns || slot.gathers) {
      Gather(track, {*strip, row}, slot);
      next_backward_ns = track.indirect->NextBackwardLaunch(row.start_ns);
    }
  }
}

// Nearly all slices are ordinary: of a known label, neither its shortest nor its longest, and over
// by `until_ns`. Adds them, and passes over those that are not selected, up to the first other row,
// whose index it returns.
[[gnu::noinline]] uint32_t Tallier::AddOrdinary(std::span<const Slot> slots, uint32_t begin,
                                                uint32_t end, int64_t until_ns) {
  const Row* const rows = window_.rows().data();
  const int64_t* const covered_ns = window_.covered_ns().data();
  const int64_t* const launched_ns = window_.launched_ns().data();
  const bool has_launches = !context_track_->launches.empty();
  const uint64_t context = context_;
  for (size_t i = begin; i < end; ++i) {
    const int64_t dur_ns = rows[i].payload;
    if (rows[i].label >= slots.size() || slots[rows[i].label].ordinary_context != context) return i;
    Totals* const totals = slots[rows[i].label].totals;
    if (totals == nullptr) continue;
    if (dur_ns < totals->min_ns || dur_ns > totals->longest_ordinary_ns ||
        static_cast<int64_t>(static_cast<uint64_t>(rows[i].start_ns) + dur_ns) > until_ns) {
      return i;
    }
    totals->ordinary_ns += dur_ns;
    totals->ordinary_covered_ns += covered_ns[i];
    if (has_launches) totals->launched_ns += launched_ns[i];
    totals->durations.Add(dur_ns);
  }
  return end;
}

[[gnu::noinline]] void Tallier::Gather(const TalliedTrack& track, const FoundEvent& slice,
                                       const Slot& slot) {
  const TimeRange time{slice.row.start_ns, SliceEnd(slice.row)};
  Totals& totals = *slot.totals;
  totals.launched_ns += track.indirect->LaunchedDuring(time, slot.role);
  if (slot.role == Role::kModule) totals.backward_ns += track.indirect->LaunchedAfter(time);
  if (context_args_ == nullptr || !HasFlops(slot.role)) return;
  const double flops = CountFlops(slot.role, args_.Text(slice, kShapesArg).value_or(""));
  const int64_t work_ns = WorkLaunchedIn(track.launches, time);
  if (flops == 0 || work_ns == 0) return;
  totals.flops += flops;
  totals.flops_ns += work_ns;
}

// Null unless args are keys.
const Tallier::ArgValues* Tallier::ArgValuesOf(const FoundEvent& slice) {
  if (request_.arg_keys().empty()) return nullptr;
  ArgValues values;
  for (const std::string& key : request_.arg_keys()) {
    values.push_back(args_.Json(slice, key).value_or("null"));
  }
  return &*arg_values_.insert(std::move(values)).first;
}

void Tallier::EnterContext(const TalliedTrack& track, const Step* step, const ArgValues* args) {
  if (&track == context_track_ && step == context_step_ && args == context_args_) return;
  ++context_;
  context_track_ = &track;
  context_step_ = step;
  context_args_ = args;
}

void Tallier::FillSlot(const SelectedStrip& strip, uint32_t label, Slot* slot) {
  slot->ordinary_context = slot->context = context_;
  slot->totals = nullptr;
  if (!SelectsLabel(strip, label)) return;
  const Label text = strip.segment->label(label);
  const bool gpu_work = strip.track().device == Device::kGpu && IsGpuWork(text.role);
  if (request_.gpu_work_only() && !gpu_work) return;
  if (by_module_ && text.role != Role::kModule) return;
  if (!std::exchange(slot->named, true)) {
    const std::string name = by_name_ ? FoldName(text) : ModuleClass(text.name);
    slot->name = by_name_ || by_module_ ? names_.Intern({name, text.category, text.role}) : 0;
  }
  const auto step = context_step_ != nullptr ? std::optional(context_step_->number) : std::nullopt;
  Totals*& totals =
      totals_[Key(context_track_->keys, AttemptOf(context_track_->attempts, context_step_), step,
                  context_args_, slot->name, gpu_work)];
  if (totals == nullptr) totals = &storage_.emplace_back();
  slot->totals = totals;
  slot->has_self_time = text.role != Role::kOverview;
  slot->role = text.role;
  slot->gathers =
      IndirectWork::Gathers(text.role) || (context_args_ != nullptr && HasFlops(text.role));
  if (slot->gathers || !slot->has_self_time) slot->ordinary_context = 0;
}

void Tallier::AddTo(TallySums* sums) const {
  for (const auto& [key, totals] : totals_) {
    if (from_.cancellation.requested()) return;
    const auto& [keys, attempt, step, args, name, gpu_work] = key;
    v1::Tally tally;
    v1::StatsRow& row = *tally.mutable_row() = *keys;
    if (attempt > 0) row.set_attempt(attempt);
    if (step) row.set_step(*step);
    if (args != nullptr) row.mutable_arg_values()->Assign(args->begin(), args->end());
    if (by_name_ || by_module_) DescribeLabel(names_[name], row.mutable_label());
    totals->durations.ForEach([&](int64_t, uint64_t count) { row.set_count(row.count() + count); });
    const __int128 total_ns = totals->total_ns + totals->ordinary_ns;
    row.set_total_ns(Narrow(total_ns));
    // Negative where another thread counted the slices, and this one only their children.
    row.set_self_ns(Narrow(total_ns - totals->covered_ns - totals->ordinary_covered_ns));
    row.set_gpu_ns(Narrow(totals->launched_ns + totals->backward_ns));
    row.set_backward_gpu_ns(Narrow(totals->backward_ns));
    row.set_flops(totals->flops);
    row.set_flops_gpu_ns(Narrow(totals->flops_ns));
    row.set_min_ns(totals->min_ns);
    row.set_max_ns(totals->longest.row.payload);
    if (row.count() > 0) *row.mutable_longest() = SpotOf(totals->longest);
    if (gpu_work) tally.set_gpu_work_ns(row.total_ns());
    AddDurations(totals->durations, &tally);
    (*sums)[KeyOf(row)].Add(tally);
  }
}

}  // namespace tracectl
