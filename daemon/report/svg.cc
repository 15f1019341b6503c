#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "daemon/report/html.h"
#include "daemon/report/page.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

// In the units of the view box, which are pixels on a wide screen.
constexpr double kSvgWidth = 1120;
constexpr double kSvgRight = kSvgWidth - 24;
constexpr double kSvgCharacter = 6.4;
constexpr double kSvgLane = 17;

// Light, so that one dark text reads on all.
constexpr const char* kNameColors[] = {"#8ab8f5", "#f7b267", "#86d1a0", "#f29ca3", "#bfa5ee",
                                       "#7fd3d8", "#e6d36c", "#eea2dc", "#b4cf75", "#d0ad8f"};

std::string ColorOfName(size_t name) {
  if (name < std::size(kNameColors)) return kNameColors[name];
  return absl::StrCat("hsl(", name * 47 % 360, ",22%,76%)");
}

// A Python frame's function comes after its path.
std::string FitName(absl::string_view name, int columns) {
  return FitToWidth(name, columns, absl::StrContains(name, ".py") ? Cut::kStart : Cut::kEnd);
}

std::string SvgText(double x, double y, absl::string_view attributes, absl::string_view shown) {
  return absl::StrFormat(R"(<text x="%.0f" y="%.0f"%s>%s</text>)", x, y, attributes,
                         EscapeHtml(shown));
}

std::string SvgLine(absl::string_view style, double x, double y, double to_x, double to_y) {
  return absl::StrFormat(R"(<path class="%s" d="M%.1f %.1fL%.1f %.1f"/>)", style, x, y, to_x, to_y);
}

std::string SvgAround(double height, absl::string_view content) {
  return absl::StrFormat("<svg viewBox=\"0 0 %.0f %.0f\" role=\"img\">%s</svg>\n", kSvgWidth,
                         height, content);
}

// The rules of an axis that runs from `left`, with their labels at `label_y`.
std::string SvgColumns(const Axis& axis, double left, double top, double bottom, double label_y) {
  std::string svg;
  for (const Axis::Tick& tick : axis.ticks()) {
    const double x = left + tick.place * (kSvgRight - left);
    absl::StrAppend(&svg, SvgLine("rule", x, top, x, bottom),
                    SvgText(x, label_y, R"( text-anchor="middle")", tick.label));
  }
  return svg;
}

// Of the points in one pixel, only the highest and the lowest show.
std::string SvgPathOf(const std::vector<Chart::Point>& pixels) {
  std::string path;
  for (auto first = pixels.begin(); first != pixels.end();) {
    const auto end = std::find_if(first, pixels.end(), [&](const Chart::Point& point) {
      return static_cast<int>(point.x) != static_cast<int>(first->x);
    });
    const auto [low, high] = std::ranges::minmax_element(first, end, {}, &Chart::Point::y);
    for (const auto point : {std::min(low, high), std::max(low, high)}) {
      absl::StrAppendFormat(&path, "%c%.1f %.1f", path.empty() ? 'M' : 'L', point->x, point->y);
      if (low == high && pixels.size() > 1) break;
    }
    first = end;
  }
  return path;
}

std::string SvgLaneOf(const std::vector<TimelinePicture::Box>& lane,
                      const std::vector<std::string>& names, double left, double y) {
  constexpr double kLeastWidthForATip = 6;
  std::string svg;
  std::map<size_t, std::string> slivers;  // By name, as one path, which takes a fifth of the bytes.
  for (const TimelinePicture::Box& box : lane) {
    const double x = left + box.begin * (kSvgRight - left);
    const double width = std::max(0.8, (box.end - box.begin) * (kSvgRight - left));
    if (width < kLeastWidthForATip) {
      absl::StrAppendFormat(&slivers[box.name], "M%.1f %.0fh%.1f", x, y + kSvgLane / 2 - 0.5,
                            width);
      continue;
    }
    absl::StrAppendFormat(&svg, R"(<rect x="%.1f" y="%.0f" width="%.1f" height="%.0f" fill="%s">)",
                          x, y, width - 0.6, kSvgLane - 1, ColorOfName(box.name));
    absl::StrAppend(&svg, "<title>", EscapeHtml(names[box.name]), "\n",
                    box.dur_ns < 0 ? "never ended" : FormatDuration(box.dur_ns), "</title></rect>");
    if (const int columns = static_cast<int>((width - 5) / kSvgCharacter); columns >= 5) {
      svg += SvgText(x + 3, y + 12, R"( class="name")", FitName(names[box.name], columns));
    }
  }
  for (const auto& [name, path] : slivers) {
    absl::StrAppendFormat(&svg, R"(<path stroke="%s" stroke-width="%.0f" d="%s"/>)",
                          ColorOfName(name), kSvgLane - 1, path);
  }
  return svg + "\n";
}

}  // namespace

std::string SvgOf(const Chart& chart) {
  constexpr double kLeft = 64;
  constexpr double kTop = 10;
  constexpr double kBottom = 170;
  constexpr size_t kMostPointsWithDots = 60;
  const auto y_at = [](double place) { return kBottom - place * (kBottom - kTop); };
  std::string svg = SvgColumns(chart.x, kLeft, kTop, kBottom, kBottom + 16);
  svg += SvgText((kLeft + kSvgRight) / 2, kBottom + 32, R"( text-anchor="middle")", chart.x_title);
  for (const Axis::Tick& tick : chart.y.ticks()) {
    const double y = y_at(tick.place);
    absl::StrAppend(&svg, SvgLine("rule", kLeft, y, kSvgRight, y),
                    SvgText(kLeft - 8, y + 4, R"( text-anchor="end")", tick.label));
  }
  for (const std::vector<Chart::Point>& curve : chart.curves) {
    const char* const color = &curve == &chart.curves.back() ? "var(--accent)" : "var(--dim)";
    std::vector<Chart::Point> pixels;
    for (const auto [x, y] : curve) {
      const Chart::Point& pixel = pixels.emplace_back(
          kLeft + chart.x.PlaceOf(x) * (kSvgRight - kLeft), y_at(chart.y.PlaceOf(y)));
      if (curve.size() > kMostPointsWithDots) continue;
      absl::StrAppendFormat(&svg, R"(<circle cx="%.1f" cy="%.1f" r="2.2" style="fill:%s"/>)",
                            pixel.x, pixel.y, color);
    }
    absl::StrAppend(&svg, R"(<path class="curve" style="stroke:)", color, R"(" d=")",
                    SvgPathOf(pixels), "\"/>");
  }
  return SvgAround(kBottom + 38, svg);
}

std::string SvgOf(const TimelinePicture& timeline) {
  constexpr double kLeft = 180;
  constexpr double kTop = 20;
  constexpr int kNameColumns = 26;
  constexpr int kLegendColumns = 48;
  std::vector<std::string> names;
  names.reserve(timeline.names.size());
  for (const std::string& name : timeline.names) names.push_back(ShownText(name, 200));
  std::string svg;
  double y = kTop;
  const std::string* worker = nullptr;
  for (const TimelinePicture::Track& track : timeline.tracks) {
    if (worker == nullptr || *worker != track.worker) {
      worker = &track.worker;
      svg += SvgLine("rule", 0, y + 2, kSvgRight, y + 2);
      svg += SvgText(0, y + 16, R"( class="worker")", ShownText(*worker, 120));
      y += kSvgLane + 4;
    }
    svg += SvgText(8, y + 12, "", ShownText(track.name, kNameColumns));
    for (const auto& lane : track.lanes) {
      svg += SvgLaneOf(lane, names, kLeft, y);
      y += kSvgLane;
    }
    y += 4;
  }
  if (timeline.mark) {
    const double x = kLeft + *timeline.mark * (kSvgRight - kLeft);
    svg += SvgLine("mark", x, kTop, x, y);
  }
  std::string legend;
  for (size_t i = 0; i < std::min(names.size(), std::size(kNameColors)); ++i) {
    absl::StrAppend(&legend, R"(<span class="legend"><i style="background:)", ColorOfName(i),
                    "\"></i>", EscapeHtml(FitName(names[i], kLegendColumns)), "</span>");
  }
  return absl::StrCat(SvgAround(y, SvgColumns(timeline.time, kLeft, kTop, y, kTop - 6) + svg),
                      "<p class=\"aside\">", legend, "</p>\n");
}

}  // namespace tracectl
