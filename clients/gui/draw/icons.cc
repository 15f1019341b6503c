#include "clients/gui/draw/icons.h"

#include <initializer_list>
#include <numbers>

namespace tracectl::gui {
namespace {

constexpr float kHalfTurn = std::numbers::pi_v<float>;

// Draws in coordinates that count from an icon's centre.
struct Pen {
  ImVec2 At(ImVec2 point) const { return {centre.x + point.x, centre.y + point.y}; }

  const Pen& Through(std::initializer_list<ImVec2> points) const {
    for (const ImVec2 point : points) list->PathLineTo(At(point));
    return *this;
  }
  const Pen& Arc(ImVec2 around, float radius, float from_half_turns, float to_half_turns) const {
    list->PathArcTo(At(around), radius, from_half_turns * kHalfTurn, to_half_turns * kHalfTurn, 12);
    return *this;
  }
  void Stroke(ImDrawFlags flags = 0) const { list->PathStroke(color, flags, 1.3F); }
  void Fill() const { list->PathFillConvex(color); }
  void Line(std::initializer_list<ImVec2> points) const { Through(points).Stroke(); }
  void Circle(ImVec2 around, float radius) const {
    list->AddCircle(At(around), radius, color, 24, 1.3F);
  }
  void Dot(ImVec2 around, float radius) const {
    list->AddCircleFilled(At(around), radius, color, 12);
  }

  ImDrawList* list;
  ImVec2 centre;
  ImU32 color;
};

}  // namespace

void DrawIcon(Icon icon, ImVec2 centre, ImU32 color) {
  const Pen pen{ImGui::GetWindowDrawList(), centre, color};
  switch (icon) {
    case Icon::kChevronDown:
      return pen.Line({{-3.5, -1.5}, {0, 2}, {3.5, -1.5}});
    case Icon::kChevronRight:
      return pen.Line({{-1.5, -3.5}, {2, 0}, {-1.5, 3.5}});
    case Icon::kChevronUp:
      return pen.Line({{-3.5, 1.5}, {0, -2}, {3.5, 1.5}});
    case Icon::kClock:
      pen.Circle({0, 0}, 7);
      return pen.Line({{0, -4}, {0, 0.5}, {3, 2}});
    case Icon::kFilter:
      pen.Line({{-5.5, -3.5}, {5.5, -3.5}});
      pen.Line({{-3.5, 0.5}, {3.5, 0.5}});
      return pen.Line({{-1.5, 4.5}, {1.5, 4.5}});
    case Icon::kFit:
      for (const float side : {-1.0F, 1.0F}) {
        pen.Line({{7.5F * side, -5}, {7.5F * side, 6}});
        pen.Line({{2.5F * side, -2}, {5 * side, 0.5}, {2.5F * side, 3}});
      }
      return pen.Line({{-5, 0.5}, {5, 0.5}});
    case Icon::kFlow:
      pen.Dot({-5.5, -4.5}, 2);
      pen.Through({{-5.5, -4.5}}).Arc({-1.5, -0.5}, 4, 1, 0.5).Through({{6, 3.5}}).Stroke();
      return pen.Line({{3, 0.5}, {6, 3.5}, {3, 6.5}});
    case Icon::kFolder:
      return pen
          .Through({{-6.5, -5.5}, {-2, -5.5}, {0, -3.5}, {6.5, -3.5}, {6.5, 5.5}, {-6.5, 5.5}})
          .Stroke(ImDrawFlags_Closed);
    case Icon::kGrid:
      for (int i = 0; i < 9; ++i)
        pen.Dot(ImVec2(i % 3 * 4.5F - 4.5F, (i - i % 3) * 1.5F - 4.5F), 1.3F);
      return;
    case Icon::kHelp:
      pen.Arc({0, -2.8}, 3.2, 1, 2.25).Through({{0, 1}, {0, 2.8}}).Stroke();
      return pen.Dot({0, 5.6}, 1.1F);
    case Icon::kLink:
      pen.Through({{-1, -3.5}}).Arc({-4, 0}, 3.5, 1.5, 0.5).Through({{-1, 3.5}}).Stroke();
      pen.Through({{1, -3.5}}).Arc({4, 0}, 3.5, -0.5, 0.5).Through({{1, 3.5}}).Stroke();
      return pen.Line({{-3.5, 0}, {3.5, 0}});
    case Icon::kPin:
      pen.Through({{-2, -5.5}, {2, -5.5}, {2.5, -1}, {-2.5, -1}}).Fill();
      pen.Through({{-2.5, -1.5}, {2.5, -1.5}, {4.5, 1.5}, {-4.5, 1.5}}).Fill();
      return pen.Line({{0, 1}, {0, 6}});
    case Icon::kSearch:
      pen.Circle({-1, -1}, 4.8F);
      return pen.Line({{2, 2}, {5.5, 5.5}});
    case Icon::kTheme:
      pen.Circle({0, 0}, 7);
      return pen.Arc({0, 0}, 6.5, -0.5, 0.5).Fill();
  }
}

}  // namespace tracectl::gui
