#include "daemon/report/text_pictures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "daemon/report/page.h"
#include "present/display_text.h"

namespace tracectl {
namespace {

constexpr int kPictureColumns = 72;

int ColumnAt(double place) {
  return std::min(static_cast<int>(place * kPictureColumns), kPictureColumns - 1);
}

// Each label starts at its place, and one that has no room is left out.
std::string RulerOf(const Axis& axis) {
  std::string ruler;
  for (const Axis::Tick& tick : axis.ticks()) {
    const size_t column = ColumnAt(tick.place);
    if (!ruler.empty() && column <= ruler.size()) continue;
    ruler.resize(column, ' ');
    absl::StrAppend(&ruler, "|", tick.label);
  }
  return ruler;
}

// The highest place of the curves in each column, or -1.
std::array<double, kPictureColumns> HeightsOf(const Chart& chart) {
  std::array<double, kPictureColumns> heights;
  heights.fill(-1);
  for (const std::vector<Chart::Point>& curve : chart.curves) {
    int previous = kPictureColumns;
    for (const auto [x, y] : curve) {
      const int column = ColumnAt(chart.x.PlaceOf(x));
      for (int i = std::min(previous + 1, column); i <= column; ++i) {
        heights[i] = std::max(heights[i], chart.y.PlaceOf(y));
      }
      previous = column;
    }
  }
  return heights;
}

// In each column, the letter of the box that covers the most of it, a capital where that begins.
std::string LettersOf(const std::vector<TimelinePicture::Box>& lane, size_t lettered_names) {
  std::array<double, kPictureColumns> longest = {};
  std::array<const TimelinePicture::Box*, kPictureColumns> boxes = {};
  for (const TimelinePicture::Box& box : lane) {
    for (int i = ColumnAt(box.begin); i <= ColumnAt(box.end); ++i) {
      const double covered = std::min(box.end * kPictureColumns, i + 1.0) -
                             std::max<double>(box.begin * kPictureColumns, i);
      if (covered <= longest[i]) continue;
      longest[i] = covered;
      boxes[i] = &box;
    }
  }
  std::string letters(kPictureColumns, ' ');
  for (int i = 0; i < kPictureColumns; ++i) {
    if (boxes[i] == nullptr) continue;
    const char first = i > 0 && boxes[i - 1] == boxes[i] ? 'a' : 'A';
    letters[i] = boxes[i]->name < lettered_names ? static_cast<char>(first + boxes[i]->name) : '.';
  }
  return letters;
}

}  // namespace

std::vector<std::string> LinesOf(const Chart& chart) {
  constexpr int kRows = 6;
  constexpr const char* kEighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::array heights = HeightsOf(chart);
  const std::vector<Axis::Tick>& ticks = chart.y.ticks();
  std::vector<std::string> lines;
  for (int row = kRows - 1; row >= 0; --row) {
    const bool labelled = !ticks.empty() && (row == 0 || row == kRows - 1);
    std::string line =
        absl::StrFormat("%9s ", labelled ? (row == 0 ? ticks.front() : ticks.back()).label : "");
    for (const double height : heights) {
      const int eighths = height < 0 ? 0 : std::max<int>(1, std::lround(height * kRows * 8));
      line += kEighths[std::clamp(eighths - 8 * row, 0, 8)];
    }
    lines.emplace_back(absl::StripTrailingAsciiWhitespace(line));
  }
  lines.push_back(absl::StrFormat("%9s %s", chart.x_title, RulerOf(chart.x)));
  return lines;
}

std::vector<std::string> LinesOf(const TimelinePicture& timeline) {
  constexpr int kNameColumns = 22;
  constexpr size_t kLetteredNames = 20;
  const std::string indent(kNameColumns + 2, ' ');
  std::vector<std::string> lines = {indent + RulerOf(timeline.time)};
  if (timeline.mark) lines.push_back(indent + std::string(ColumnAt(*timeline.mark), ' ') + "v");
  std::set<char> used;
  const std::string* worker = nullptr;
  for (const TimelinePicture::Track& track : timeline.tracks) {
    if (worker == nullptr || *worker != track.worker) lines.push_back(ShownText(track.worker, 90));
    worker = &track.worker;
    std::string name = " " + ShownText(track.name, kNameColumns);
    for (const auto& lane : track.lanes) {
      const std::string letters = LettersOf(lane, kLetteredNames);
      for (const char letter : letters) used.insert(absl::ascii_toupper(letter));
      name.append(indent.size() - DisplayWidth(name), ' ');
      lines.emplace_back(absl::StripTrailingAsciiWhitespace(name + letters));
      name.clear();
    }
  }
  lines.emplace_back();
  for (auto letter = used.lower_bound('A'); letter != used.end(); ++letter) {
    lines.push_back(
        absl::StrFormat("%c  %s", *letter, ShownText(timeline.names[*letter - 'A'], 90)));
  }
  if (used.contains('.')) lines.emplace_back(".  others");
  return lines;
}

}  // namespace tracectl
