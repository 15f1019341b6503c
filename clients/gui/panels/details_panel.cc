#include <algorithm>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/state/event_name.h"
#include "present/display_text.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr int kMaxListedFlows = 50;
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
  ImGui::SetClipboardText(value.c_str());
  workspace.Notify("Copied");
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

void EventLink(Workspace& workspace, const v1::Event& event) {
  ImGui::PushID(event.id().c_str());
  std::string text = EventName::Of(event.label().name(), "").brief;
  if (event.has_dur_ns()) absl::StrAppend(&text, "  ", FormatDuration(event.dur_ns()));
  if (Link(text)) workspace.ShowEvent(event);
  ImGui::PopID();
}

void FlowFacts(Workspace& workspace, const google::protobuf::RepeatedPtrField<v1::Flow>& flows,
               bool outgoing) {
  if (flows.empty()) return;
  FactName(outgoing ? "Leads to  ]" : "Comes from  [");
  for (int i = 0; i < std::min(flows.size(), kMaxListedFlows); ++i) {
    EventLink(workspace, outgoing ? flows[i].to() : flows[i].from());
  }
  if (flows.size() > kMaxListedFlows) {
    DimText(absl::StrCat("and ", FormatCount(flows.size() - kMaxListedFlows), " more"));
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
  if (!BeginFacts("facts", 96)) return;
  const v1::Event& event = response.event();
  const TrackNode* track = workspace.catalog().tree->FindTrack(event.track().key());
  Fact(workspace, "Role", event.label().role());
  if (event.has_value()) Fact(workspace, "Value", FormatValue(event.value()));
  Fact(workspace, "Duration", DurationText(workspace, response, track));
  if (response.has_self_ns() && response.self_ns() != event.dur_ns()) {
    Fact(workspace, "Self time", FormatDuration(response.self_ns()));
  }
  TimeStyle style{.origin_ns = workspace.time_style().origin_ns};
  Fact(workspace, "Start", style.Format(event.start_ns()));
  style.zone = LocalZone();
  if (!workspace.catalog().relative_clock)
    Fact(workspace, "Wall time", style.Format(event.start_ns()));
  if (response.has_parent()) {
    FactName("Inside");
    EventLink(workspace, response.parent());
  }
  FlowFacts(workspace, response.incoming(), false);
  FlowFacts(workspace, response.outgoing(), true);
  if (track != nullptr) Fact(workspace, "Track", FullTitle(*track));
  Fact(workspace, "Host", event.track().host());
  Fact(workspace, "File", event.track().source());
  Fact(workspace, "Id", event.id());
  ImGui::EndTable();
}

void DrawArgs(Workspace& workspace, const EventDetails& details) {
  const std::string& name = details.response.event().label().name();
  const float name_width = std::min(190.0F, ImGui::GetContentRegionAvail().x / 3);
  if (!BeginFacts("args", name_width)) return;
  const EventName shown = EventName::Of(name, "");
  if (shown.brief != shown.full) Fact(workspace, "Full name", name);
  for (size_t i = 0; i < std::min(details.args.size(), kMaxListedArgs); ++i) {
    const auto& [key, value] = details.args[i];
    Fact(workspace, key, value.empty() ? "\"\"" : value);
  }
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

class DetailsPanel : public Panel {
 public:
  const char* title() const override { return kDetailsPanel; }

  void Draw(Workspace& workspace) override {
    SelectedEvent& selection = workspace.selection();
    if (selection.empty()) return DimText("Click an event to see its duration and args.");
    const EventDetails* details = selection.details_to_show();
    if (ErrorText(selection.status()) || details == nullptr) return;
    const v1::Label& label = details->response.event().label();
    {
      const ScopedFont bold(FontRole::kBold);
      EventNameText(label.name());
    }
    CopyOnClick(workspace, label.name());
    ImGui::SameLine(0, 12);
    DimText(EscapeControls(label.category()));
    ImGui::Spacing();

    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {8, 2});
    ImGui::BeginChild("left", {ImGui::GetContentRegionAvail().x * 0.42F, 0});
    DrawFacts(workspace, details->response);
    ImGui::EndChild();
    ImGui::SameLine(0, 20);
    ImGui::BeginChild("right");
    DrawArgs(workspace, *details);
    DrawLogLines(workspace, details->response);
    ImGui::EndChild();
    ImGui::PopStyleVar();
  }
};

}  // namespace

std::unique_ptr<Panel> NewDetailsPanel() { return std::make_unique<DetailsPanel>(); }

}  // namespace tracectl::gui
