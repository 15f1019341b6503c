#include "daemon/analysis/collect/tallier.h"

#include <algorithm>

#include "daemon/analysis/measures/phase_names.h"
#include "daemon/index/nesting.h"
#include "daemon/query/describe.h"

namespace tracectl {
namespace {

int64_t Narrow(__int128 sum) { return std::clamp<__int128>(sum, kMinTime, kMaxTime); }

const Step* StepOf(const TalliedTrack& track, const FoundEvent& slice) {
  const bool on_gpu = track.track.track().device == Device::kGpu;
  const auto index = slice.strip.process().logged
                         ? StepOfLogged(track.steps, slice)
                         : StepAt(track.steps, on_gpu ? LaunchTime(slice) : slice.row.start_ns);
  return index ? &track.steps[*index] : nullptr;
}

// 0 if there is no need to tell.
uint32_t AttemptOf(const TalliedTrack& track, const Step* step) {
  if (track.attempts == nullptr || step == nullptr) return 0;
  const auto& begins_ns = track.attempts->begins_ns();
  const int later = std::ranges::upper_bound(begins_ns, step->start_ns()) - begins_ns.begin();
  const int index = std::max(later - 1, 0);
  return index < track.attempts->numbers_size() ? track.attempts->numbers(index) : 0;
}

}  // namespace

void Tallier::AddWindow(const TalliedTrack& track, std::span<const SelectedStrip> strips,
                        TimeRange window) {
  window_.Load(strips, track.launches, window);
  EnterContext(track, nullptr);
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
  const bool by_step = !track.steps.empty();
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
  const bool has_launches = !track.launches.empty();

  counted_.resize(std::max<size_t>(counted_.size(), run.end - run.begin));
  auto counted = counted_.begin();
  uint64_t context = context_;
  // Few slices last into a backward pass, so the others are spared the search.
  int64_t next_backward_ns = kMinTime;
  for (uint32_t i = first_from(range.begin_ns); i < end; ++i) {
    const Row& row = rows[i];
    const int64_t dur_ns = row.payload;
    if (dur_ns < least_ns || row.label >= slots.size()) continue;
    if (by_step) [[unlikely]] {
      EnterContext(track, StepOf(track, {*strip, row}));
      context = context_;
    }
    Slot& slot = slots[row.label];
    if (slot.context != context) [[unlikely]] {
      FillSlot(*strip, row.label, &slot);
    }
    if (slot.totals == nullptr) continue;
    Totals& totals = *slot.totals;
    if (slot.has_self_time) [[likely]] {
      totals.covered_ns += covered_ns[i];
    } else if (i >= first_in_window) {
      totals.covered_ns += static_cast<uint64_t>(dur_ns);
    }
    if (has_launches) totals.launched_ns += launched_ns[i];
    if (i < first_in_window) continue;
    ++totals.count;
    totals.total_ns += static_cast<uint64_t>(dur_ns);
    if (dur_ns < totals.min_ns || dur_ns > totals.longest.row.payload) [[unlikely]] {
      totals.min_ns = std::min(totals.min_ns, dur_ns);
      if (dur_ns > totals.longest.row.payload) totals.longest = {*strip, row};
    }
    if (SaturatingAdd(row.start_ns, dur_ns) > next_backward_ns || slot.gathers) [[unlikely]] {
      AddIndirectWork(*track.indirect, row, slot);
      next_backward_ns = track.indirect->NextBackwardLaunch(row.start_ns);
    }
    *counted++ = {&totals.durations, dur_ns};
  }
  // Histograms miss the cache, and in a loop of their own many misses overlap.
  for (const auto& [durations, dur_ns] : std::span(counted_.begin(), counted))
    durations->Add(dur_ns);
}

void Tallier::AddIndirectWork(const IndirectWork& work, const Row& row, const Slot& slot) {
  const TimeRange slice{row.start_ns, SliceEnd(row)};
  slot.totals->launched_ns += work.LaunchedDuring(slice, slot.role);
  if (slot.role == Role::kModule) slot.totals->launched_ns += work.LaunchedAfter(slice);
}

void Tallier::EnterContext(const TalliedTrack& track, const Step* step) {
  if (&track == context_track_ && step == context_step_) return;
  ++context_;
  context_track_ = &track;
  context_step_ = step;
}

void Tallier::FillSlot(const SelectedStrip& strip, uint32_t label, Slot* slot) {
  slot->context = context_;
  slot->totals = nullptr;
  if (strip.text != nullptr && strip.text->Judge(label) != TextFilter::Verdict::kYes) return;
  const Label text = strip.segment->label(label);
  const bool gpu_work = strip.track().device == Device::kGpu && IsGpuWork(text.role);
  if (gpu_work_only_ && !gpu_work) return;
  if (!slot->name)
    slot->name = by_name_ ? names_.Intern({FoldName(text), text.category, text.role}) : 0;
  const auto step = context_step_ != nullptr ? std::optional(context_step_->number) : std::nullopt;
  Totals*& totals = totals_[Key(context_track_->keys, AttemptOf(*context_track_, context_step_),
                                step, *slot->name, gpu_work)];
  if (totals == nullptr) totals = &storage_.emplace_back();
  slot->totals = totals;
  slot->has_self_time = text.role != Role::kOverview;
  slot->role = text.role;
  slot->gathers = IndirectWork::Gathers(text.role);
}

void Tallier::AddTo(TallySums* sums) const {
  for (const auto& [key, totals] : totals_) {
    const auto& [keys, attempt, step, name, gpu_work] = key;
    v1::Tally tally;
    v1::StatsRow& row = *tally.mutable_row() = *keys;
    if (attempt > 0) row.set_attempt(attempt);
    if (step) row.set_step(*step);
    if (by_name_) DescribeLabel(names_[name], row.mutable_label());
    row.set_count(totals->count);
    row.set_total_ns(Narrow(totals->total_ns));
    // Negative where another thread counted the slices, and this one only their children.
    row.set_self_ns(Narrow(totals->total_ns - totals->covered_ns));
    row.set_gpu_ns(Narrow(totals->launched_ns));
    row.set_min_ns(totals->min_ns);
    row.set_max_ns(totals->longest.row.payload);
    if (totals->count > 0) *row.mutable_longest() = SpotOf(totals->longest);
    if (gpu_work) tally.set_gpu_work_ns(row.total_ns());
    AddDurations(totals->durations, &tally);
    (*sums)[KeyOf(row)].Add(tally);
  }
}

}  // namespace tracectl
