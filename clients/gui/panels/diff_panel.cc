#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "present/display_text.h"
#include "util/text/file_name.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kMaxDiffRows = 2000;

// Something to compare.
struct Comparand {
  std::string text;
  v1::Filter filter;
};

// The earliest first.
std::vector<Comparand> TracesOf(const Workspace& workspace) {
  std::vector<const v1::Source*> sources;
  for (const v1::Source& source : workspace.catalog().sources.sources()) {
    if (source.format() == v1::Source::FORMAT_TRACE) sources.push_back(&source);
  }
  std::ranges::stable_sort(sources, {}, [](auto* source) { return source->extent().first_ns(); });
  std::vector<Comparand> traces;
  for (const v1::Source* source : sources) {
    traces.push_back({std::string(FileNameOf(source->path())), workspace.filter()});
    traces.back().filter.add_sources(source->key());
  }
  return traces;
}

std::vector<Comparand> RunsOf(const Workspace& workspace) {
  std::vector<Comparand> runs;
  for (const v1::Run& run : workspace.session().runs().runs()) {
    runs.push_back({"run " + run.name(), workspace.filter()});
    runs.back().filter.clear_runs();
    runs.back().filter.add_runs(run.name());
  }
  return runs;
}

void DrawChooser(Workspace& workspace, const char* side, std::optional<Comparand>* chosen) {
  ImGui::PushID(side);
  ImGui::AlignTextToFramePadding();
  DimText(side);
  ImGui::SameLine();
  if (BeginDropDown("choices",
                    *chosen ? FitToWidth(EscapeControls((*chosen)->text), 60) : "Choose…")) {
    std::vector<Comparand> choices = RunsOf(workspace);
    if (const auto& range = workspace.view().measured) {
      choices.insert(choices.begin(),
                     {absl::StrCat("the measured ", FormatDuration(range->length_ns()), " from ",
                                   workspace.time_style().Format(range->begin_ns)),
                      InMeasuredRange(workspace, workspace.filter())});
    }
    std::ranges::move(TracesOf(workspace), std::back_inserter(choices));
    for (const Comparand& choice : choices) {
      ImGui::PushID(&choice - choices.data());
      if (MenuLine(EscapeControls(choice.text))) *chosen = choice;
      ImGui::PopID();
    }
    ImGui::EndPopup();
  }
  ImGui::PopID();
}

// The table has gone to the later side if the timeline shows it.
void ShowEarlierSideIfNeeded(Workspace& workspace, const v1::DiffRow& row) {
  const TrackTree& tree = *workspace.catalog().tree;
  if (tree.FindTrack(row.spot_after().track_key()) != nullptr) return;
  if (tree.FindTrack(row.spot_before().track_key()) != nullptr)
    return workspace.ShowSpot(row.spot_before());
  workspace.Notify("That name occurs only in a run that is not shown.");
}

class DiffPanel : public Panel {
 public:
  const char* title() const override { return "Diff"; }

  void Draw(Workspace& workspace) override {
    if (!before_ && !after_) ChooseLikelyPair(workspace);
    DrawChooser(workspace, "Before", &before_);
    ImGui::SameLine(0, 16);
    DrawChooser(workspace, "After", &after_);
    ImGui::SameLine(0, 16);
    if (Button("Swap")) std::swap(before_, after_);
    if (!before_ || !after_) {
      return DimText(
          "Choose two runs, two traces, or two ranges that you measure with Shift+drag.");
    }
    v1::DiffRequest request;
    *request.mutable_before() = before_->filter;
    *request.mutable_after() = after_->filter;
    request.mutable_before()->set_device(workspace.shown_filter().device());
    request.mutable_after()->set_device(workspace.shown_filter().device());
    request.set_limit(kMaxDiffRows);
    const auto diff = LatestAnswer(workspace, request, &diff_);
    if (diff == nullptr) return;
    DrawFindings({{diff->finding()}});
    if (const auto row = table_.Draw(workspace, diff, DiffTable))
      ShowEarlierSideIfNeeded(workspace, diff->rows(*row));
  }

 private:
  // The only two traces, or else the two newest runs.
  void ChooseLikelyPair(const Workspace& workspace) {
    if (!workspace.session().loaded()) return;
    std::vector<Comparand> choices = TracesOf(workspace);
    if (choices.size() != 2) choices = RunsOf(workspace);
    if (choices.size() < 2) return;
    before_ = choices.end()[-2];
    after_ = choices.back();
  }

  Remote<v1::DiffRequest, v1::DiffResponse> diff_{&AnalysisStub::Diff};
  std::optional<Comparand> before_;
  std::optional<Comparand> after_;
  TableView table_;
};

}  // namespace

std::unique_ptr<Panel> NewDiffPanel() { return std::make_unique<DiffPanel>(); }

}  // namespace tracectl::gui
