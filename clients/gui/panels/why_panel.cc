#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/draw/canvas.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/heat_map.h"
#include "clients/gui/panels/panel.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "present/wording/samples.h"
#include "present/wording/stack_text.h"
#include "present/wording/workers.h"

namespace tracectl::gui {
namespace {

// A job can have a group for each rank, and the telling ones come first.
constexpr int kMostGroups = 24;

// Returns whether it was clicked.
bool ClickableText(absl::string_view text, ImU32 color) {
  WrappedText(EscapeControls(text), color);
  if (ImGui::IsItemHovered()) ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  return ImGui::IsItemClicked();
}

void DrawEvidenceLine(Workspace& workspace, const v1::Failure& failure) {
  const Quote quote = QuoteOf(failure);
  const ScopedFont mono(FontRole::kMono);
  bool clicked = ClickableText(quote.place, CurrentTheme().accent);
  ImGui::SameLine(0, 12);
  clicked |= ClickableText(quote.text, 0);
  if (clicked) ShowWorkerSpot(workspace, failure.worker(), failure.spot());
}

// The user's own frames stand out from those of libraries.
void DrawStack(const Frames& stack, bool all_frames) {
  const ScopedFont mono(FontRole::kMono);
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {8, 1});
  ImGui::Indent(14);
  for (const std::string& frame : all_frames || stack.empty() ? stack : TellingFrames(stack)) {
    const bool shorten = !all_frames && frame.starts_with('/');
    WrappedText(EscapeControls(shorten ? ShortFrame(frame) : frame),
                IsLibraryFrame(frame) ? CurrentTheme().faint_text : 0);
  }
  ImGui::Unindent(14);
  ImGui::PopStyleVar();
  ImGui::Spacing();
}

// With no samples, the logs tell no more of a worker's place than its phase.
void DrawPhaseGroups(Workspace& workspace, const v1::StallReport& stall, bool all_frames) {
  std::vector<std::vector<const v1::StalledWorker*>> groups;
  std::map<std::string, size_t> indexes;
  for (const v1::StalledWorker& row : stall.stalled()) {
    const std::string key = absl::StrCat(row.suspect(), row.phase(), "\n", row.reason());
    const auto [index, added] = indexes.try_emplace(key, groups.size());
    (added ? groups.emplace_back() : groups[index->second]).push_back(&row);
  }
  groups.resize(std::min<size_t>(groups.size(), kMostGroups));
  for (const std::vector<const v1::StalledWorker*>& group : groups) {
    const v1::StalledWorker& first = *group.front();
    std::vector<const v1::Worker*> workers;
    workers.reserve(group.size());
    for (const v1::StalledWorker* row : group) workers.push_back(&row->worker());
    const bool blamed = first.suspect() && !first.doubtful();
    if (ClickableText(absl::StrCat(DescribeWorkers(workers), first.phase().empty() ? "" : ": ",
                                   first.phase()),
                      blamed ? CurrentTheme().error : CurrentTheme().accent)) {
      ShowWorkerSpot(workspace, first.worker(), first.spot());
    }
    if (!first.reason().empty())
      WrappedText(EscapeControls(first.reason()), CurrentTheme().dim_text);
    if (!first.nccl().empty() && !first.nccl(0).stack().empty()) {
      DrawStack(first.nccl(0).stack(), all_frames);
    } else if (!first.failures().empty()) {
      DrawStack(first.failures(0).stack(), all_frames);
    }
  }
}

class WhyPanel : public Panel {
 public:
  const char* title() const override { return "Why"; }

  bool Take(Workspace& /*workspace*/, const FollowUp& follow_up) override {
    return std::holds_alternative<v1::WhyRequest>(follow_up);
  }

  void DrawBanner(Workspace& workspace) override {
    const Verdict& verdict = workspace.verdict();
    if (workspace.view().panel == title()) return;
    if (verdict.diagnoses().empty()) {
      // Traces alone cannot tell how a job went.
      if (verdict.report() == nullptr || verdict.stall() == nullptr) return;
      const v1::StallReport& stall = *verdict.stall();
      const bool well = stall.state() == v1::StallReport::STATE_PROGRESSING ||
                        stall.state() == v1::StallReport::STATE_FINISHED;
      Banner(well ? CurrentTheme().good : CurrentTheme().faint_text,
             EscapeControls(verdict.report()->finding()));
      return;
    }
    const v1::Diagnosis& root = *verdict.diagnoses().front();
    if (!Banner(BlameColor(root), EscapeControls(root.finding()), "Show why")) return;
    workspace.view().panel = title();
    workspace.ShowDiagnosis(root);
  }

  void Draw(Workspace& workspace) override {
    const Verdict& verdict = workspace.verdict();
    v1::StacksRequest request;
    *request.mutable_filter() = workspace.filter();
    stacks_.Want(workspace.calls(), request, verdict.version(), absl::Seconds(2));
    const bool sampled = stacks_.reply() != nullptr && !stacks_.reply()->reports().empty();
    const bool stalled = verdict.stall() != nullptr && verdict.stall()->stalled_size() > 1;
    const float width = sampled || stalled ? ImGui::GetContentRegionAvail().x * 0.6F : 0;
    if (ImGui::BeginChild("diagnoses", {width, 0})) DrawDiagnoses(workspace);
    ImGui::EndChild();
    if (width == 0) return;
    ImGui::SameLine(0, 20);
    if (ImGui::BeginChild("ranks")) {
      BoldText("Where each rank is");
      sampled ? DrawStackGroups(workspace)
              : DrawPhaseGroups(workspace, *verdict.stall(), all_frames_);
    }
    ImGui::EndChild();
  }

 private:
  void DrawDiagnoses(Workspace& workspace) {
    const Verdict& verdict = workspace.verdict();
    for (const v1::Diagnosis* diagnosis : verdict.diagnoses()) {
      ImGui::PushID(diagnosis->cause().c_str());
      DrawDiagnosis(workspace, *diagnosis);
      ImGui::PopID();
    }
    if (ErrorText(verdict.why().status())) return;
    if (!verdict.diagnoses().empty()) return DrawDelays(workspace, *verdict.diagnoses().front());
    if (verdict.why().reply() == nullptr) return DimText("Working…");
    const v1::WhyReport* report = verdict.report();
    if (report == nullptr) return DrawFindings({FindingOfNoEvents(workspace.catalog().sources)});
    DrawFindings({{report->finding()}});
    if (!report->has_outlived()) return;
    DimText(kOutlivedHeading);
    DrawEvidenceLine(workspace, report->outlived());
  }

  void DrawDiagnosis(Workspace& workspace, const v1::Diagnosis& diagnosis) {
    {
      const ScopedFont bold(FontRole::kBold);
      if (ClickableText(diagnosis.finding(), BlameColor(diagnosis))) {
        workspace.ShowDiagnosis(diagnosis);
      }
    }
    if (!diagnosis.advice().empty()) {
      WrappedText(EscapeControls(diagnosis.advice()), CurrentTheme().dim_text);
    }
    for (const v1::Failure& failure : diagnosis.evidence()) DrawEvidenceLine(workspace, failure);
    if (!diagnosis.stack().empty()) {
      DimText(diagnosis.sampled() ? "Its stack, innermost last" : "Traceback, innermost last");
      ImGui::SameLine(0, 14);
      if (Link(all_frames_ ? "Hide library frames" : "Show all frames")) all_frames_ = !all_frames_;
      DrawStack(diagnosis.stack(), all_frames_);
    }
    ImGui::Dummy({0, 6});
  }

  // A job that is only slow has no lines to quote. Its evidence is its steps.
  void DrawDelays(Workspace& workspace, const v1::Diagnosis& root) {
    if (root.failure() || root.sampled() || root.has_leak()) return;
    v1::StragglersRequest request;
    *request.mutable_filter() = workspace.filter();
    request.set_heat_map(true);
    const auto response = LatestAnswer(workspace, request, &stragglers_);
    if (response == nullptr) return;
    for (const v1::StragglerReport& report : response->reports()) {
      if (report.run() != workspace.verdict().report()->run()) continue;
      DimText("How late each rank was in each step");
      DrawHeatMap(workspace, report);
    }
  }

  void DrawStackGroups(Workspace& workspace) {
    for (const v1::StacksReport& report : stacks_.reply()->reports()) {
      for (int i = 0; i < std::min(report.groups_size(), kMostGroups); ++i) {
        const v1::StackGroup& group = report.groups(i);
        if (ClickableText(DescribeGroup(group), CurrentTheme().accent) &&
            !group.workers().empty()) {
          ShowWorkerSpot(workspace, group.workers(0), group.position().spot());
        }
        DrawStack(group.position().stack(), all_frames_);
      }
      if (report.groups_size() > kMostGroups) DimText("'tracectl stacks' lists the other groups.");
    }
  }

  Remote<v1::StacksRequest, v1::StacksResponse> stacks_{&AnalysisStub::Stacks};
  Remote<v1::StragglersRequest, v1::StragglersResponse> stragglers_{&AnalysisStub::Stragglers};
  bool all_frames_ = false;
};

}  // namespace

std::unique_ptr<Panel> NewWhyPanel() { return std::make_unique<WhyPanel>(); }

}  // namespace tracectl::gui
