#include "clients/gui/panels/column_widths.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace tracectl::gui {
namespace {

// Up to how wide names and other texts may grow in one round of sharing.
struct WidthLimits {
  float name_px;
  float text_px;
};

constexpr WidthLimits kLeastWidths = {200, 64};
constexpr WidthLimits kWidthRounds[] = {{380, 64}, {380, 150}, {FLT_MAX, FLT_MAX}};

float WidthWithin(const ColumnNeed& need, WidthLimits limits) {
  const float limit = !MayBeCut(need.type)             ? FLT_MAX
                      : need.type == ColumnType::kName ? limits.name_px
                                                       : limits.text_px;
  return std::max(need.title_px, std::min(need.content_px, limit));
}

}  // namespace

std::vector<float> FitColumns(absl::Span<const ColumnNeed> needs, float room_px) {
  std::vector<float> widths;
  for (const ColumnNeed& need : needs)
    room_px -= widths.emplace_back(WidthWithin(need, kLeastWidths));
  for (const WidthLimits limits : kWidthRounds) {
    // What a column lacks beyond all the room says nothing more about its share.
    const float spare = std::max(room_px, 0.0F);
    const auto lack = [&](size_t i) {
      return std::min(WidthWithin(needs[i], limits) - widths[i], spare);
    };
    float lacking = 0;
    for (size_t i = 0; i < needs.size(); ++i) lacking += lack(i);
    for (size_t i = 0; i < needs.size(); ++i) {
      const float more = lacking <= spare ? lack(i) : std::floor(lack(i) * spare / lacking);
      widths[i] += more;
      room_px -= more;
    }
  }
  return widths;
}

}  // namespace tracectl::gui
