#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/gui/panels/analysis_widgets.h"
#include "clients/gui/panels/panel.h"
#include "clients/gui/panels/panel_actions.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/state/keys.h"
#include "present/analysis_text.h"
#include "present/display_text.h"
#include "util/text/units.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

using v1::StatsRequest;

constexpr uint32_t kMaxStatsRows = 2000;
constexpr size_t kMaxOfferedArgs = 40;

StatsRequest::Key StatsKeyAt(size_t index) {
  return static_cast<StatsRequest::Key>(StatsRequest::KEY_NAME + index);
}

std::string WordForKey(StatsRequest::Key key) {
  return StatsKeyNames()[key - StatsRequest::KEY_NAME];
}

bool NamesRows(StatsRequest::Key key) {
  return key == StatsRequest::KEY_NAME || key == StatsRequest::KEY_MODULE;
}

// Adds `value` to `values`, or takes it out, when its line is clicked.
template <typename Value>
void ToggleLine(const std::string& text, const Value& value, std::vector<Value>* values) {
  const bool on = std::ranges::count(*values, value) > 0;
  if (MenuLine(text, on ? "on" : "", on) && std::erase(*values, value) == 0)
    values->push_back(value);
}

class StatsPanel : public Panel {
 public:
  const char* title() const override { return "Stats"; }

  bool Take(Workspace& workspace, const FollowUp& follow_up) override {
    const auto* request = std::get_if<StatsRequest>(&follow_up);
    if (request == nullptr) return false;
    chosen_.reset();
    name_part_.clear();
    arg_keys_.clear();
    SetKey(request->keys().empty() ? StatsRequest::KEY_NAME : request->keys(0));
    if (request->order() == StatsRequest::ORDER_SELF) table_.SortBy({"Self"});
    workspace.view().tracks.SetDevice(request->filter().device());
    return true;
  }

  void Draw(Workspace& workspace) override {
    DrawControls(workspace);
    const auto stats = LatestAnswer(workspace, MakeRequest(workspace), &stats_);
    if (stats == nullptr) return;
    if (stats->rows().empty() && key_ == StatsRequest::KEY_MODULE) {
      return DrawFindings({{kNoModulesFinding}});
    }
    DrawFindings(
        {{DescribeStats(*stats) + TopRowsRemark(stats->rows_size(), stats->total_rows())}});
    const std::optional<int> row = table_.Draw(workspace, stats, StatsTable);
    if (row && NamesRows(key_)) chosen_ = stats->rows(*row).label();
  }

 private:
  StatsRequest MakeRequest(const Workspace& workspace) const {
    StatsRequest request;
    v1::Filter& filter = *request.mutable_filter() = workspace.AreaFilter();
    if (chosen_ && !NamesRows(key_)) {
      NarrowToLabel(*chosen_, &filter);
    } else if (const absl::string_view part = absl::StripAsciiWhitespace(name_part_);
               !part.empty()) {
      filter.clear_names();
      filter.add_names(absl::StrCat("*", ToValidUtf8(part), "*"));
    }
    request.add_keys(key_);
    for (const StatsRequest::Key key : further_keys_) request.add_keys(key);
    request.mutable_arg_keys()->Assign(arg_keys_.begin(), arg_keys_.end());
    request.set_order(StatsOrderFor(table_.order()));
    request.set_limit(kMaxStatsRows);
    return request;
  }

  void SetKey(StatsRequest::Key key) {
    key_ = key;
    further_keys_.clear();
    if (NamesRows(key)) chosen_.reset();
    table_.SortBy({NamesRows(key) ? "Total" : ""});
  }

  void DrawControls(Workspace& workspace) {
    std::vector<std::string> texts = StatsKeyNames();
    for (std::string& text : texts) text.insert(0, "By ");
    if (const auto index = Choice(texts, key_ - StatsRequest::KEY_NAME)) SetKey(StatsKeyAt(*index));
    ImGui::SameLine();
    DrawFurtherKeys(workspace);
    ImGui::SameLine();
    if (NamesRows(key_) || !chosen_) {
      TextField("Part of a name", Icon::kFilter, 170, &name_part_);
    } else {
      // Another key splits the name that was clicked.
      ImGui::AlignTextToFramePadding();
      EventNameText(chosen_->name(), FontRole::kRegular, 240);
      ImGui::SameLine();
      if (Button("All names")) chosen_.reset();
    }
    if (chosen_) {
      ImGui::SameLine();
      if (Button("List instances")) ListInstances(workspace, *chosen_);
    }
    ImGui::SameLine(0, 14);
    DrawScope(workspace, Scope::kArea);
  }

  void DrawFurtherKeys(Workspace& workspace) {
    std::vector<std::string> words;
    words.reserve(further_keys_.size() + arg_keys_.size());
    for (const StatsRequest::Key key : further_keys_) words.push_back(WordForKey(key));
    for (const std::string& key : arg_keys_) words.push_back(EscapeControls(key));
    const std::string text = words.empty() ? "and by arg" : "and by " + absl::StrJoin(words, ", ");
    if (!BeginDropDown("keys", FitToWidth(text, 30), !words.empty())) return;
    std::vector<std::string> offered = arg_keys_;
    if (const EventDetails* details = workspace.selection().details()) {
      for (const EventArg& arg : details->args) {
        if (offered.size() < kMaxOfferedArgs && std::ranges::count(offered, arg.key) == 0)
          offered.push_back(arg.key);
      }
    }
    if (offered.empty()) DimText("Click a row or an event to choose among its args.");
    for (const std::string& key : offered) ToggleLine(EscapeControls(key), key, &arg_keys_);
    if (ImGui::IsWindowAppearing()) {
      typed_arg_.clear();
      ImGui::SetKeyboardFocusHere();
    }
    TextField("An arg, such as Input Dims", Icon::kSearch, 300, &typed_arg_);
    if (IsKeyPressed(kKeyEnter) && !typed_arg_.empty()) {
      if (std::ranges::count(arg_keys_, typed_arg_) == 0) arg_keys_.push_back(typed_arg_);
      ImGui::CloseCurrentPopup();
    }
    ImGui::Separator();
    for (size_t i = 0; i < StatsKeyNames().size(); ++i) {
      if (StatsKeyAt(i) != key_)
        ToggleLine("and by " + StatsKeyNames()[i], StatsKeyAt(i), &further_keys_);
    }
    ImGui::EndPopup();
  }

  Remote<StatsRequest, v1::StatsResponse> stats_{&AnalysisStub::Stats};
  StatsRequest::Key key_ = StatsRequest::KEY_NAME;
  std::vector<StatsRequest::Key> further_keys_;
  std::vector<std::string> arg_keys_;
  std::string typed_arg_;
  std::string name_part_;
  std::optional<v1::Label> chosen_;
  TableView table_{{.order = {"Total"}}};
};

}  // namespace

std::unique_ptr<Panel> NewStatsPanel() { return std::make_unique<StatsPanel>(); }

}  // namespace tracectl::gui
