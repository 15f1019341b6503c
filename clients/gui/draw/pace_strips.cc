#include "clients/gui/draw/pace_strips.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kStripGap = 3;
constexpr float kStripTitleLeft = 10;
constexpr float kMinTitledHeight = 13;

// Where on the screen a strip lies, across the axis.
struct StripRect {
  float height() const { return bottom - top; }

  float top;
  float bottom;
};

struct StepBar {
  int64_t number;
  TimeSpan span;  // On the axis.
  int64_t step_ns;
};

// Returns the pointer's x if it is over the strip, which is then the last widget.
std::optional<float> BeginStrip(Canvas& canvas, const StripRect& rect) {
  const TimeAxis& axis = canvas.axis;
  canvas.list.AddRectFilled({axis.left(), rect.top}, {axis.right(), rect.bottom},
                            canvas.theme.canvas);
  ImGui::SetCursorScreenPos({axis.left(), rect.top});
  ImGui::PushID(static_cast<int>(rect.top));
  ImGui::InvisibleButton("strip", {axis.width(), rect.height()});
  ImGui::PopID();
  return ImGui::IsItemHovered() ? std::optional(ImGui::GetMousePos().x) : std::nullopt;
}

void DrawStripTitle(Canvas& canvas, const StripRect& rect, absl::string_view title,
                    absl::string_view figure) {
  const float y = std::floor((rect.top + rect.bottom) / 2) - 8;
  const float room = canvas.axis.left() - kStripTitleLeft - 8;
  DrawFittedText(FontRole::kSmall, {kStripTitleLeft, y},
                 room - TextWidth(FontRole::kSmall, figure) - 6, canvas.theme.dim_text, title);
  DrawFittedText(FontRole::kSmall, {kStripTitleLeft, y}, room, canvas.theme.faint_text, figure, 1);
}

std::vector<StepBar> BarsInView(const Canvas& canvas, const v1::PaceResponse& pace) {
  std::vector<StepBar> bars;
  for (const v1::StepTimes& times : pace.steps()) {
    const TrackNode* track = canvas.workspace.catalog().tree->FindTrack(times.track_key());
    const int count = std::min(
        {times.numbers_size(), times.starts_ns_size(), times.durs_ns_size(), times.step_ns_size()});
    for (int i = 0; i < count && track != nullptr; ++i) {
      const TimeSpan span = canvas.workspace.SpanOnAxis(*track, times.starts_ns(i),
                                                        std::max<int64_t>(times.durs_ns(i), 1));
      if (span.Overlaps(canvas.axis.view())) {
        bars.push_back({times.numbers(i), span, times.step_ns(i)});
      }
    }
  }
  return bars;
}

// The time that `share` of the steps stay within.
double StepQuantileNs(std::span<const v1::PaceResponse> paces, double share) {
  std::vector<int64_t> all_ns;
  for (const v1::PaceResponse& pace : paces) {
    for (const v1::StepTimes& times : pace.steps()) {
      all_ns.insert(all_ns.end(), times.step_ns().begin(), times.step_ns().end());
    }
  }
  if (all_ns.empty()) return 0;
  const auto nth = all_ns.begin() + std::lround(share * static_cast<double>(all_ns.size() - 1));
  std::ranges::nth_element(all_ns, nth);
  return static_cast<double>(*nth);
}

// One scale for all rows and all views, in which a step that compiles does not flatten the rest.
double FullBarNs(std::span<const v1::PaceResponse> paces) {
  const double most_ns =
      std::max(1.2 * StepQuantileNs(paces, 0.9), 2 * StepQuantileNs(paces, 0.25));
  return std::max(1.0, std::min(StepQuantileNs(paces, 1), most_ns));
}

void DrawSteps(Canvas& canvas, const StripRect& rect, const std::string& title,
               const v1::PaceResponse& whole, const v1::PaceResponse& fine, double full_ns) {
  const Theme& theme = canvas.theme;
  const TimeAxis& axis = canvas.axis;
  const int64_t median_ns = whole.steps().rbegin()->median_ns();
  DrawStripTitle(canvas, rect, title, "median " + FormatDuration(median_ns));
  const std::optional<float> pointer = BeginStrip(canvas, rect);
  const std::vector<StepBar> bars = BarsInView(canvas, fine);
  // The lower quartile is still the healthy pace when most of a run was slow.
  const double slow_ns = 1.5 * StepQuantileNs({&whole, 1}, 0.25);
  const auto left_of = [&](const StepBar& bar) { return axis.X(bar.span.begin_ns); };
  const auto right_of = [&](const StepBar& bar) {
    return std::max(axis.X(bar.span.end_ns), left_of(bar) + 1);
  };
  const StepBar* hovered = nullptr;
  for (const StepBar& bar : bars) {
    // Among slivers, the pointer means the tallest that is near.
    const float slack = right_of(bar) - left_of(bar) < 4 ? 2 : 0;
    if (pointer && *pointer >= left_of(bar) - slack && *pointer < right_of(bar) + slack &&
        (hovered == nullptr || bar.step_ns > hovered->step_ns)) {
      hovered = &bar;
    }
  }
  canvas.list.PushClipRect({axis.left(), rect.top}, {axis.right(), rect.bottom}, true);
  for (const StepBar& bar : bars) {
    const float left = std::max(left_of(bar), axis.left());
    const float right = std::min(right_of(bar), axis.right() + 1);
    const auto share =
        static_cast<float>(std::min(1.0, static_cast<double>(bar.step_ns) / full_ns));
    const ImU32 color = static_cast<double>(bar.step_ns) > slow_ns ? theme.warning : theme.accent;
    const bool labelled = right - left >= 52 && rect.height() >= 15;
    const ImVec2 min(left, rect.bottom - std::max(1.0F, std::round(share * (rect.height() - 1))));
    const float end = right - left > 3 ? right - 1 : right;
    const float strength = labelled ? 0.28F : 0.62F;
    canvas.list.AddRectFilled(min, {end, rect.bottom},
                              Mix(theme.canvas, color, strength + (&bar == hovered ? 0.25F : 0)));
    if (!labelled || min.y < rect.bottom - 15)
      canvas.list.AddRectFilled(min, {end, min.y + 1}, color);
    if (!labelled) continue;
    const std::string time = FormatDuration(bar.step_ns);
    DrawFittedText(FontRole::kSmall, {left, rect.bottom - 16}, right - left, theme.text,
                   right - left < 140 ? time : absl::StrCat("step ", bar.number, "  ", time), 0.5F);
  }
  canvas.list.PopClipRect();
  if (hovered == nullptr) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  Hint(absl::StrCat(
      "Step ", hovered->number, " took ", FormatDuration(hovered->step_ns), " (",
      FormatChange(static_cast<double>(median_ns), static_cast<double>(hovered->step_ns)),
      " on the median). Click to show it."));
  if (ImGui::IsItemClicked()) canvas.workspace.view().camera.Show(hovered->span.Padded(0.1));
}

std::string DescribeLoad(const GpuBand::Load& load) {
  const float communicating = 100 * (load.busy - load.working);
  return absl::StrCat(absl::StrFormat("%.0f%% busy", 100 * load.busy),
                      communicating < 0.5F ? "" : absl::StrFormat(", %.0f%% comm", communicating));
}

// Returns its mean load in view, from its first work to its last.
GpuBand::Load DrawBand(Canvas& canvas, const StripRect& rect, const GpuBand& band) {
  const Theme& theme = canvas.theme;
  const TimeAxis& axis = canvas.axis;
  const std::optional<float> pointer = BeginStrip(canvas, rect);
  const TrackNode* stream = canvas.workspace.catalog().tree->FindTrack(band.track_key);
  if (stream == nullptr) return {};
  const int64_t begin_ns = canvas.workspace.view().OnAxis(*stream, band.begin_ns);
  const auto bucket_at = [&](int64_t time_ns) { return (time_ns - begin_ns) / band.bucket_ns; };
  const auto x_of = [&](int64_t bucket) {
    return std::clamp(axis.X(begin_ns + bucket * band.bucket_ns), axis.left(), axis.right());
  };
  const auto first_work = std::ranges::find_if(band.buckets, &GpuBand::Load::busy);
  const int64_t first =
      std::max(bucket_at(axis.view().begin_ns), first_work - band.buckets.begin());
  const int64_t end = std::min(bucket_at(axis.view().end_ns) + 1, std::ssize(band.buckets));
  // Buckets are joined at multiples of their number, so that a pan changes no column.
  int64_t stride = 1;
  while (stride < end && stride * band.bucket_ns < axis.LengthOf(1.5F)) stride *= 2;
  const ImU32 working = Mix(theme.canvas, theme.good, 0.72F);
  const ImU32 communicating = Mix(theme.canvas, Mix(theme.accent, theme.error, 0.5F), 0.8F);
  for (int64_t bucket = first - first % stride; bucket < end; bucket += stride) {
    const GpuBand::Load load = band.Mean(bucket, bucket + stride);
    const auto fill = [&](float share, ImU32 color) {
      canvas.list.AddRectFilled(
          {x_of(bucket), rect.bottom - std::ceil(share * rect.height() - 0.1F)},
          {x_of(bucket + stride), rect.bottom}, color);
    };
    if (load.busy == 0) continue;
    if (rect.height() < 8) {
      const ImU32 color = Mix(communicating, working, load.working / load.busy);
      fill(1, Mix(theme.canvas, color, 0.2F + 0.8F * load.busy));
      continue;
    }
    if (load.busy > load.working) fill(load.busy, communicating);
    if (load.working > 0) fill(load.working, working);
  }
  const GpuBand::Load in_view = band.Mean(first, end);
  if (!pointer) return in_view;
  const int64_t under = bucket_at(axis.TimeAt(*pointer)) / stride * stride;
  Hint(absl::StrCat(band.title, band.gpus > 1 ? absl::StrCat(" and ", band.gpus - 1, " more") : "",
                    "\nHere: ", DescribeLoad(band.Mean(under, under + stride)),
                    "\nIn view: ", DescribeLoad(in_view),
                    "\nGreen is computing or copying, and violet only communicating."));
  if (ImGui::IsItemClicked()) canvas.workspace.ShowNode(*stream);
  return in_view;
}

// Each aligned recording has a row. Dated and undated steps are two tellings of one job, of which
// the finer is shown.
std::vector<size_t> RowsOfSteps(const Workspace& workspace,
                                std::span<const v1::PaceResponse> paces) {
  std::vector<size_t> rows;
  for (size_t i = 0; i < paces.size(); ++i) {
    if (!paces[i].steps().empty()) rows.push_back(i);
  }
  if (workspace.aligned() || rows.empty()) return rows;
  return {std::ranges::max(rows, {}, [&](size_t i) { return paces[i].steps(0).numbers_size(); })};
}

}  // namespace

float PaceStrips::Arrange(Workspace& workspace, float room) {
  pace_.Update(workspace);
  // By the window, so that a click that opens a panel does not move the tracks.
  const bool tight = ImGui::GetWindowHeight() < 800;
  step_rows_ = RowsOfSteps(workspace, pace_.all_steps());
  const auto rows = static_cast<float>(step_rows_.size());
  const auto bands = static_cast<float>(pace_.gpus().size());
  const bool fit = room >= 200;
  steps_height_ = !fit ? 0 : rows > 1 ? 16 : tight ? 22 : 30;
  band_height_ = fit && bands > 0 ? std::clamp(std::floor((tight ? 36 : 56) / bands), 2.0F,
                                               tight ? 18.0F : 24.0F)
                                  : 0;
  return (steps_height_ > 0 ? rows * (steps_height_ + kStripGap) : 0) +
         (band_height_ > 0 ? bands * band_height_ + kStripGap : 0);
}

void PaceStrips::Draw(Canvas& canvas, float top) const {
  const std::span<const v1::PaceResponse> whole = pace_.all_steps();
  const auto& recordings = canvas.workspace.catalog().recordings;
  for (const size_t i : step_rows_) {
    if (steps_height_ == 0 || i >= pace_.steps().size()) break;
    const bool titled = canvas.workspace.aligned() && i < recordings.size();
    top += kStripGap;
    DrawSteps(canvas, {top, top + steps_height_},
              titled ? EscapeControls(recordings[i].title) : "Step time", whole[i],
              pace_.steps()[i],
              FullBarNs(canvas.workspace.aligned() ? whole : whole.subspan(i, 1)));
    top += steps_height_;
  }
  if (band_height_ == 0) return;
  top += kStripGap;
  const float first_top = top;
  GpuBand::Load sum;
  int gpus = 0;
  for (const GpuBand& band : pace_.gpus()) {
    const StripRect rect{top, top + band_height_ - (band_height_ > 3 ? 1.0F : 0.0F)};
    const GpuBand::Load load = DrawBand(canvas, rect, band);
    if (band_height_ >= kMinTitledHeight)
      DrawStripTitle(canvas, rect, band.title, DescribeLoad(load));
    sum = {sum.busy + load.busy * band.gpus, sum.working + load.working * band.gpus};
    gpus += band.gpus;
    top += band_height_;
  }
  if (band_height_ >= kMinTitledHeight) return;
  DrawStripTitle(canvas, {first_top, top}, CountOf(gpus, "GPU"),
                 DescribeLoad({sum.busy / gpus, sum.working / gpus}));
}

}  // namespace tracectl::gui
