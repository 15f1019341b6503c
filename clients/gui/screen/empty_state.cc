#include "clients/gui/screen/empty_state.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/common/file_arguments.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/screen/recent_list.h"
#include "clients/gui/screen/status_messages.h"
#include "clients/gui/screen/toolbar.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kEmptyStateWidth = 620;
constexpr size_t kMaxListedProblems = 5;
constexpr size_t kMaxRecentLinks = 5;

std::string ProgressText(const v1::Progress& progress) {
  return absl::StrCat(FormatBytes(static_cast<int64_t>(progress.bytes_read())), " of ",
                      FormatBytes(static_cast<int64_t>(progress.bytes_total())), "   ",
                      FitToWidth(EscapeControls(progress.path()), 64, Cut::kStart));
}

// A row of slices, as the program's mark.
void DrawEmblem() {
  constexpr struct {
    float left, right, lane;
    uint32_t seed;
  } kSlices[] = {{0, 96, 0, 26}, {0, 38, 1, 16}, {41, 96, 1, 30},
                 {8, 30, 2, 8},  {47, 66, 2, 2}, {69, 88, 2, 21}};
  const ImVec2 at = ImGui::GetCursorScreenPos();
  for (const auto& [left, right, lane, seed] : kSlices) {
    ImGui::GetWindowDrawList()->AddRectFilled({at.x + left, at.y + lane * 16},
                                              {at.x + right, at.y + lane * 16 + 13},
                                              CurrentTheme().EventColor(seed), 3);
  }
  ImGui::Dummy({96, 56});
}

// Whether the user named nothing to open, and no daemon of this machine answers. That is no fault.
bool NothingWasAskedFor(const Workspace& workspace) {
  const Session& session = workspace.session();
  return absl::IsUnavailable(session.status()) && workspace.options().connection.server.empty() &&
         session.address().starts_with("unix:");
}

void DrawCommands() {
  constexpr std::pair<const char*, const char*> kCommands[] = {
      {"tracectl run -- python train.py", "Record where each rank of a job is"},
      {"tracectl view trace.json.gz logs/", "Open traces, logs or directories"},
      {"tracectld --watch ~/runs", "Follow jobs; their runs then appear here"},
      {"tracectl view --server HOST", "Look at another machine's daemon"}};
  for (const auto& [command, meaning] : kCommands) {
    {
      const ScopedFont mono(FontRole::kMono);
      DimText(command);
    }
    ImGui::SameLine(280);
    Text(meaning, CurrentTheme().faint_text);
  }
}

}  // namespace

void DrawWhyEmpty(const Workspace& workspace) {
  const Session& session = workspace.session();
  const Theme& theme = CurrentTheme();
  if (const v1::Progress* progress = session.progress()) {
    BoldText("Reading");
    DrawProgressBar(*progress, ImGui::GetCursorScreenPos(), {ImGui::GetContentRegionAvail().x, 4});
    ImGui::Dummy({0, 4});
    return DimText(ProgressText(*progress));
  }
  if (!session.loaded()) return BoldText("Opening…");
  if (!session.status().ok()) {
    BoldText(session.reconnecting() ? "Waiting for a daemon" : "Nothing to show");
    return WrappedText(EscapeControls(session.status().message()),
                       session.reconnecting() ? theme.dim_text : theme.error);
  }
  const FileReport report = ReportOnFiles(workspace.catalog().sources);
  BoldText(workspace.options().files.empty() ? "No events yet" : "No events in these files");
  for (const auto& [lines, color] :
       {std::pair(&report.errors, theme.error), {&report.warnings, theme.warning}}) {
    for (size_t i = 0; i < std::min(lines->size(), kMaxListedProblems); ++i) {
      WrappedText(EscapeControls((*lines)[i]), color);
    }
  }
  if (report.errors.empty()) WrappedText("They will appear as they are written.", theme.dim_text);
}

EmptyState::EmptyState()
    : recent_([](CallScope&, const PathRequest&) { return ReadRecentList(); }) {}

void EmptyState::Draw(Workspace& workspace, Requests* requests) {
  const ImVec2 window = ImGui::GetWindowSize();
  const float width = std::min(kEmptyStateWidth, window.x - 20);
  ImGui::SetCursorScreenPos({std::floor((window.x - width) / 2),
                             std::max(std::floor((window.y - 400) * 0.45F), kToolbarHeight + 12)});
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {8, 8});
  ImGui::BeginChild("empty", {width, 0});
  DrawEmblem();
  if (NothingWasAskedFor(workspace)) {
    BoldText("Open a trace, or the logs of a job");
  } else {
    DrawWhyEmpty(workspace);
  }
  if (workspace.session().loaded() && workspace.session().progress() == nullptr)
    DrawWaysToOpen(workspace, requests);
  ImGui::EndChild();
  ImGui::PopStyleVar();
}

void EmptyState::DrawWaysToOpen(Workspace& workspace, Requests* requests) {
  ImGui::Dummy({0, 2});
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {22, 8});
  if (Button("Open…", true)) requests->show_open = true;
  ImGui::SameLine(0, 14);
  ImGui::AlignTextToFramePadding();
  DimText("or press Ctrl+O");
  ImGui::PopStyleVar();
  ImGui::Dummy({0, 6});
  recent_.Want(workspace.calls(), {}, 0);
  if (const std::vector<std::string>* recent = recent_.reply();
      recent != nullptr && !recent->empty()) {
    DimText("Recent");
    for (size_t i = 0; i < std::min(recent->size(), kMaxRecentLinks); ++i) {
      if (Link(FitToWidth(EscapeControls((*recent)[i]), 84, Cut::kStart)))
        requests->open = OptionsToOpen((*recent)[i], workspace.options());
    }
    ImGui::Dummy({0, 6});
  }
  DrawCommands();
  if (!NothingWasAskedFor(workspace)) return;
  ImGui::Dummy({0, 6});
  Text("Files need no daemon. None answers on this machine.", CurrentTheme().faint_text);
  Hint(EscapeControls(workspace.session().status().message()));
}

}  // namespace tracectl::gui
