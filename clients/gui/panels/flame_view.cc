#include "clients/gui/panels/flame_view.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel_actions.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kFlameRowHeight = 18;

bool AreaHasSlicesOn(const Workspace& workspace, bool gpu) {
  const ViewState& view = workspace.view();
  return std::ranges::any_of(workspace.catalog().tree->nodes(), [&](const TrackNode& node) {
    return node.track != nullptr && node.track->kind() == v1::EVENT_KIND_SLICE &&
           (node.track->device() == v1::DEVICE_GPU) == gpu && view.tracks.Shows(node) &&
           view.Measures(node);
  });
}

void DrawFrameLabel(const EventName& name, int64_t total_ns, ImVec2 min, float width, ImU32 color) {
  constexpr float kPadding = 4;
  const float room = width - 2 * kPadding;
  if (room < 16) return;
  const ImVec2 at(min.x + kPadding, min.y + 1);
  const bool fits = TextWidth(FontRole::kSmall, name.brief, room) <= room;
  const float end =
      DrawFittedText(FontRole::kSmall, at, room, color, fits ? name.brief : name.essence);
  const std::string duration = FormatDuration(total_ns);
  if (fits && end + 7 + TextWidth(FontRole::kSmall, duration) <= at.x + room)
    DrawText(FontRole::kSmall, {end + 7, at.y}, WithAlpha(color, 0.6F), duration);
}

std::string DescribeFrame(const FlameGraph& graph, const FlameGraph::Node& node) {
  const double share = 100.0 * node.total_ns / std::max<int64_t>(graph.nodes[0].total_ns, 1);
  return absl::StrFormat("%s\n%s, %.1f%% of %s%s", graph.shown_names[node.name].brief,
                         FormatDuration(node.total_ns), share,
                         FormatDuration(graph.nodes[0].total_ns),
                         node.children.empty() ? "" : "; self " + FormatDuration(node.self_ns));
}

}  // namespace

FlameView::FlameView()
    : graph_([](CallScope& scope, const Request& request) -> absl::StatusOr<FlameGraph> {
        ASSIGN_OR_RETURN(const auto flame, scope.Call(&AnalysisStub::Flame, request.flame));
        using enum FlameGraph::Omit;
        // From the bottom up, the only caller of a frame is just what one is looking for.
        const auto omit = request.flame.bottom_up() ? kFramework : kPassingPython;
        return FlameGraph::Of(flame.tree(), request.all_frames ? kNothing : omit);
      }) {}

void FlameView::DrawControls(const Workspace& workspace) {
  if (AreaHasSlicesOn(workspace, /*gpu=*/true) && AreaHasSlicesOn(workspace, /*gpu=*/false)) {
    if (const auto chosen = Choice({"GPU time", "CPU time"}, prefers_gpu_ ? 0 : 1))
      prefers_gpu_ = *chosen == 0;
    ImGui::SameLine();
  }
  if (Button("Bottom up", bottom_up_)) bottom_up_ = !bottom_up_;
  Hint("Start from where the time is spent, and go down to its callers");
  ImGui::SameLine();
  if (Button("All frames", all_frames_)) all_frames_ = !all_frames_;
  Hint("Also the Python frames that only pass their time on");
  if (focus_.empty()) return;
  ImGui::SameLine();
  if (Button("Zoom out")) focus_.clear();
}

void FlameView::DrawGraph(Workspace& workspace) {
  const bool gpu = AreaHasSlicesOn(workspace, /*gpu=*/true) &&
                   (prefers_gpu_ || !AreaHasSlicesOn(workspace, /*gpu=*/false));
  Request request{.all_frames = all_frames_};
  *request.flame.mutable_filter() = workspace.AreaFilter();
  request.flame.mutable_filter()->set_device(gpu ? v1::DEVICE_GPU : v1::DEVICE_CPU);
  request.flame.set_bottom_up(bottom_up_);
  const auto graph = LatestAnswer(workspace, request, &graph_);
  if (graph == nullptr) return;
  if (graph->nodes[0].children.empty())
    return DimText(gpu ? "No GPU work ran here." : "No call that has ended lies here.");
  if (ImGui::BeginChild("flame", {0, 0}, false, ImGuiWindowFlags_AlwaysVerticalScrollbar))
    DrawBoxes(workspace, *graph);
  ImGui::EndChild();
}

void FlameView::DrawBoxes(Workspace& workspace, const FlameGraph& graph) {
  const Theme& theme = CurrentTheme();
  const ImVec2 origin = ImGui::GetCursorScreenPos();
  const float width = std::max(ImGui::GetContentRegionAvail().x, 1.0F);
  const int focus = graph.NodeAt(focus_);
  const auto callers = static_cast<int>(graph.PathTo(focus).size()) - 1;
  if (callers < 0) focus_.clear();
  const std::vector<FlameGraph::Box> boxes = graph.LayOut(focus, 1 / width);
  ImGui::Dummy({width, boxes.empty() ? 0 : (boxes.back().depth + 1) * kFlameRowHeight});
  const bool pointed = ImGui::IsItemHovered();
  const FlameGraph::Box* hovered = nullptr;
  for (const FlameGraph::Box& box : boxes) {
    const ImVec2 min(std::round(origin.x + box.left * width),
                     origin.y + box.depth * kFlameRowHeight);
    const ImVec2 max(std::round(origin.x + (box.left + box.width) * width),
                     min.y + kFlameRowHeight);
    if (!ImGui::IsRectVisible(min, max)) continue;
    const FlameGraph::Node& node = graph.nodes[box.node];
    const EventName& name = graph.shown_names[node.name];
    const bool muted = box.depth < callers || !workspace.searcher().Matches(name);
    ImU32 fill = theme.EventColor(name.color_seed);
    if (muted) fill = Mix(fill, theme.surface, 0.66F);
    if (pointed && ImGui::IsMouseHoveringRect(min, max)) {
      hovered = &box;
      fill = Mix(fill, IM_COL32_WHITE, 0.25F);
    }
    ImGui::GetWindowDrawList()->AddRectFilled(min, {std::max(max.x - 1, min.x + 1), max.y - 1},
                                              fill);
    DrawFrameLabel(name, node.total_ns, min, max.x - min.x, muted ? theme.text : theme.event_text);
  }
  if (hovered != nullptr) {
    const FlameGraph::Node& node = graph.nodes[hovered->node];
    ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
    Hint(DescribeFrame(graph, node));
    if (ImGui::IsItemClicked()) focus_ = graph.PathTo(hovered->node);
    if (ImGui::IsItemClicked(ImGuiMouseButton_Right)) {
      menu_label_.set_name(graph.names[node.name]);
      ImGui::OpenPopup("frame");
    }
  }
  if (!BeginMenu("frame")) return;
  DrawNameMenu(workspace, menu_label_);
  ImGui::EndPopup();
}

}  // namespace tracectl::gui
