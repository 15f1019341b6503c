#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/fetch/call_scope.h"
#include "clients/gui/panels/event_calls.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/panels/panel_actions.h"
#include "clients/gui/state/counter_text.h"
#include "clients/gui/state/event_name.h"
#include "present/display_text.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr size_t kMaxListedFlows = 50;
constexpr size_t kMaxListedArgs = 500;

// Keeps the line breaks of a stack trace or a message.
std::string EscapeLines(absl::string_view text) {
  return absl::StrJoin(
      absl::StrSplit(text.substr(0, 8000), '\n'), "\n",
      [](std::string* out, absl::string_view line) { *out += EscapeControls(line); });
}

// Makes a click on the widget before it copy `value`.
void CopyOnClick(Workspace& workspace, const std::string& value) {
  if (!ImGui::IsItemHovered()) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                            WithAlpha(CurrentTheme().accent, 0.15F));
  Hint("Click to copy");
  // The second half of a double-click on an event may land here.
  if (!ImGui::IsItemClicked() || ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) return;
  Copy(workspace, value);
}

bool BeginFacts(const char* id, float name_width) {
  if (!ImGui::BeginTable(id, 2)) return false;
  ImGui::TableSetupColumn("name", ImGuiTableColumnFlags_WidthFixed, name_width);
  ImGui::TableSetupColumn("value", ImGuiTableColumnFlags_WidthStretch);
  return true;
}

void FactName(absl::string_view name) {
  ImGui::TableNextColumn();
  WrappedText(EscapeControls(name), CurrentTheme().dim_text);
  ImGui::TableNextColumn();
}

void Fact(Workspace& workspace, absl::string_view name, const std::string& value) {
  if (value.empty()) return;
  FactName(name);
  WrappedText(EscapeLines(value));
  CopyOnClick(workspace, value);
}

// The arrows that the stack and the kernels do not show already.
void FlowFacts(Workspace& workspace, const v1::GetEventResponse& response, bool outgoing) {
  absl::flat_hash_set<absl::string_view> shown;
  for (const v1::Event& event : outgoing ? response.kernels() : response.stack_slices())
    shown.insert(event.id());
  std::vector<const v1::Event*> ends;
  for (const v1::Flow& flow : outgoing ? response.outgoing() : response.incoming()) {
    const v1::Event& end = outgoing ? flow.to() : flow.from();
    if (shown.insert(end.id()).second) ends.push_back(&end);
  }
  if (ends.empty()) return;
  FactName(outgoing ? "Leads to  ]" : "Comes from  [");
  for (size_t i = 0; i < std::min(ends.size(), kMaxListedFlows); ++i)
    DrawEventLine(workspace, *ends[i]);
  if (ends.size() > kMaxListedFlows) {
    DimText(absl::StrCat("and ", FormatCount(ends.size() - kMaxListedFlows), " more"));
  }
}

std::string DurationText(const Workspace& workspace, const v1::GetEventResponse& response,
                         const TrackNode* track) {
  const v1::Event& event = response.event();
  if (event.track().kind() != v1::EVENT_KIND_SLICE) return "";
  if (!event.has_dur_ns()) {
    if (track == nullptr) return "still open";
    const TimeSpan span = workspace.SpanOnAxis(*track, event.start_ns(), kStillOpen);
    return absl::StrCat(FormatDuration(span.length_ns()), ", still open");
  }
  return absl::StrCat(FormatDuration(event.dur_ns()), "  (", FormatCount(event.dur_ns()), " ns)");
}

void DrawFacts(Workspace& workspace, const v1::GetEventResponse& response) {
  if (!BeginFacts("facts", 84)) return;
  const v1::Event& event = response.event();
  const TrackNode* track = workspace.catalog().tree->FindTrack(event.track().key());
  Fact(workspace, "Role", event.label().role());
  if (event.has_value()) {
    const std::string exact = FormatValue(event.value());
    const std::string brief = CounterText(event.track().name(), event.value());
    Fact(workspace, "Value", brief == exact ? exact : absl::StrCat(brief, "  (", exact, ")"));
  }
  Fact(workspace, "Duration", DurationText(workspace, response, track));
  if (response.has_self_ns() && response.self_ns() != event.dur_ns()) {
    Fact(workspace, "Self time", FormatDuration(response.self_ns()));
  }
  const bool dated = !workspace.catalog().relative_clock && event.start_ns() >= kEarliestDateNs;
  if (!dated || !workspace.view().wall_time)
    Fact(workspace, "Start", EventTimeText(workspace, event.start_ns()));
  if (dated) Fact(workspace, "Wall time", TimeStyle{.zone = LocalZone()}.Format(event.start_ns()));
  FlowFacts(workspace, response, /*outgoing=*/false);
  FlowFacts(workspace, response, /*outgoing=*/true);
  if (track != nullptr) Fact(workspace, "Track", FullTitle(*track));
  Fact(workspace, "Host", event.track().host());
  Fact(workspace, "File", event.track().source());
  Fact(workspace, "Id", event.id());
  ImGui::EndTable();
}

void DrawArgs(Workspace& workspace, const EventDetails& details) {
  const std::string& name = details.response.event().label().name();
  float name_width = TextWidth(FontRole::kRegular, "Full name");
  const auto listed = absl::MakeSpan(details.args).subspan(0, kMaxListedArgs);
  for (const EventArg& arg : listed)
    name_width = std::max(name_width, TextWidth(FontRole::kRegular, arg.key, 400));
  if (!BeginFacts("args", std::min(name_width + 2, ImGui::GetContentRegionAvail().x * 0.45F)))
    return;
  // Lists, such as shapes and a kernel's grid, tell more than the ids that files put first.
  for (const bool lists : {true, false}) {
    for (const auto& [key, value] : listed) {
      if (value.starts_with('[') == lists) Fact(workspace, key, value.empty() ? "\"\"" : value);
    }
  }
  const EventName shown = EventName::Of(name, "");
  if (shown.brief != shown.full) Fact(workspace, "Full name", name);
  if (details.args.size() > kMaxListedArgs) Fact(workspace, "All args", details.response.args());
  ImGui::EndTable();
}

void DrawLogLines(Workspace& workspace, const v1::GetEventResponse& response) {
  if (response.lines().empty()) return;
  ImGui::Spacing();
  DimText("Log lines");
  const ScopedFont mono(FontRole::kMono);
  for (const std::string& line : response.lines()) {
    WrappedText(EscapeLines(line));
    CopyOnClick(workspace, line);
  }
}

// Returns whether it was clicked.
bool StepButton(absl::string_view text, bool enabled, absl::string_view hint,
                absl::string_view key) {
  ImGui::BeginDisabled(!enabled);
  const bool clicked = Button(text);
  ImGui::EndDisabled();
  Hint(hint, key);
  return clicked;
}

void DrawHistory(Workspace& workspace) {
  const SelectedEvent& selection = workspace.selection();
  if (StepButton("Back", selection.CanRevisit(-1), "The event selected before", "Alt+←"))
    workspace.Revisit(-1);
  ImGui::SameLine(0, 4);
  if (StepButton("Forward", selection.CanRevisit(1), "Undo Back", "Alt+→")) workspace.Revisit(1);
  ImGui::SameLine(0, 14);
  ImGui::AlignTextToFramePadding();
}

class DetailsPanel : public Panel {
 public:
  const char* title() const override { return kDetailsPanel; }

  void Draw(Workspace& workspace) override {
    DrawHistory(workspace);
    const SelectedEvent& selection = workspace.selection();
    if (selection.empty()) return DimText("Click an event to see its duration, stack and args.");
    const EventDetails* details = selection.details_to_show();
    if (ErrorText(selection.status()) || details == nullptr) return;
    DrawTitle(workspace, details->response.event());
    ImGui::Spacing();

    const bool has_calls = EventCalls::HasAny(details->response);
    const float width = ImGui::GetContentRegionAvail().x;
    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {6, 2});
    ImGui::BeginChild("facts", {width * (has_calls ? 0.29F : 0.42F), 0});
    DrawFacts(workspace, details->response);
    ImGui::EndChild();
    ImGui::SameLine(0, 20);
    if (has_calls) {
      ImGui::BeginChild("calls", {width * 0.35F, 0});
      calls_.Draw(workspace, details->response);
      ImGui::EndChild();
      ImGui::SameLine(0, 20);
    }
    ImGui::BeginChild("args");
    DrawArgs(workspace, *details);
    DrawLogLines(workspace, details->response);
    ImGui::EndChild();
    ImGui::PopStyleVar();
  }

 private:
  void DrawTitle(Workspace& workspace, const v1::Event& event) {
    constexpr float kInstanceButtonsWidth = 222;
    const v1::Label& label = event.label();
    const std::string category = FitToWidth(EscapeControls(label.category()), 30);
    const float buttons_x = ImGui::GetWindowContentRegionMax().x - kInstanceButtonsWidth;
    EventNameText(
        label.name(), FontRole::kBold,
        buttons_x - ImGui::GetCursorPosX() - TextWidth(FontRole::kRegular, category) - 26);
    CopyOnClick(workspace, label.name());
    ImGui::SameLine(0, 12);
    DimText(category);
    ImGui::SameLine(buttons_x);
    if (Button("Instances")) workspace.view().panel = kInstancesPanel;
    Hint("List the events of this name", "I");
    ImGui::SameLine();
    if (StepButton("Previous", true, "The one before of this name, in its file", "Shift+N"))
      --steps_;
    ImGui::SameLine(0, 4);
    if (StepButton("Next", true, "The next of this name, in its file", "N")) ++steps_;
    steps_ += StepKeyPressed();
    if (steps_ != 0 && workspace.selection().details() != nullptr) StepFrom(workspace, event);
  }

  void StepFrom(Workspace& workspace, const v1::Event& event) {
    v1::FindHitRequest request;
    *request.mutable_filter() = workspace.filter();
    request.mutable_filter()->add_sources(event.track().source_key());
    NarrowToLabel(FoldedLabel(event.label()), request.mutable_filter());
    request.set_from_id(event.id());
    request.set_backward(steps_ < 0);
    neighbour_.Want(workspace.calls(), request, workspace.version());
    if (neighbour_.loading()) return;
    if (const v1::FindHitResponse* found = neighbour_.reply();
        found != nullptr && found->has_hit()) {
      steps_ += request.backward() ? 1 : -1;
      workspace.ShowEvent(found->hit());
    } else {
      steps_ = 0;
      workspace.Notify(found == nullptr     ? EscapeControls(neighbour_.status().message())
                       : request.backward() ? "This is the first of its name"
                                            : "This is the last of its name");
    }
    neighbour_.Reset();
  }

  EventCalls calls_;
  // Steps among the instances that are still to be taken; negative ones go back.
  int steps_ = 0;
  Remote<v1::FindHitRequest, v1::FindHitResponse> neighbour_{&TraceStub::FindHit};
};

}  // namespace

std::unique_ptr<Panel> NewDetailsPanel() { return std::make_unique<DetailsPanel>(); }

}  // namespace tracectl::gui
