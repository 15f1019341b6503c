#include "clients/gui/screen/status_messages.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/common/file_arguments.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr float kEmptyStateWidth = 620;
constexpr size_t kMaxListedProblems = 5;

std::string ProgressText(const v1::Progress& progress) {
  return absl::StrCat(FormatBytes(static_cast<int64_t>(progress.bytes_read())), " of ",
                      FormatBytes(static_cast<int64_t>(progress.bytes_total())), "   ",
                      FitToWidth(EscapeControls(progress.path()), 64, Cut::kStart));
}

void DrawProgressBar(const v1::Progress& progress, ImVec2 min, ImVec2 size) {
  const float share = std::min(1.0F, static_cast<float>(progress.bytes_read()) /
                                         std::max<uint64_t>(progress.bytes_total(), 1));
  ImDrawList* list = ImGui::GetWindowDrawList();
  list->AddRectFilled(min, {min.x + size.x, min.y + size.y}, CurrentTheme().control);
  list->AddRectFilled(min, {min.x + size.x * share, min.y + size.y}, CurrentTheme().accent);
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

void DrawWaysToOpen() {
  constexpr std::pair<const char*, const char*> kCommands[] = {
      {"tracectl view trace.json.gz logs/", "Open traces, logs or directories"},
      {"tracectl watch ~/runs/gpt", "Have a running daemon follow a job"},
      {"tracectl view --server HOST", "Look at another machine's daemon"}};
  ImGui::Dummy({0, 10});
  Text("Drop files on this window, or press");
  ImGui::SameLine();
  KeyCap("Ctrl+O");
  ImGui::Dummy({0, 2});
  for (const auto& [command, meaning] : kCommands) {
    {
      const ScopedFont mono(FontRole::kMono);
      Text(command, CurrentTheme().accent);
    }
    ImGui::SameLine(280);
    DimText(meaning);
  }
}

void DrawWhyEmpty(const Workspace& workspace) {
  const Session& session = workspace.session();
  const Theme& theme = CurrentTheme();
  if (!session.status().ok()) {
    BoldText(session.reconnecting() ? "Waiting for a daemon" : "Nothing to show");
    WrappedText(EscapeControls(session.status().message()),
                session.reconnecting() ? theme.dim_text : theme.error);
    return;
  }
  const FileReport report = ReportOnFiles(workspace.catalog().sources);
  BoldText(workspace.options().files.empty() ? "No events yet" : "No events in these files");
  for (const auto& [lines, color] :
       {std::pair(&report.errors, theme.error), {&report.warnings, theme.warning}}) {
    for (size_t i = 0; i < std::min(lines->size(), kMaxListedProblems); ++i) {
      WrappedText(EscapeControls((*lines)[i]), color);
    }
  }
  WrappedText("They will appear here as they are written.", theme.dim_text);
}

}  // namespace

void DrawSessionBanners(Workspace& workspace) {
  const Theme& theme = CurrentTheme();
  const Session& session = workspace.session();
  const absl::Status& status =
      session.status().ok() ? workspace.tiles().status() : session.status();
  if (!status.ok()) {
    Banner(theme.error,
           absl::StrCat(session.reconnecting() ? "Lost the daemon; reconnecting.  " : "",
                        EscapeControls(status.message())));
  }
  if (const auto& gaps = workspace.calls().gaps(); !gaps.empty()) {
    const auto message = [](std::string* out, const auto& gap) {
      *out += EscapeControls(gap.first);
    };
    Banner(theme.warning, "Incomplete.  " + absl::StrJoin(gaps, ";  ", message));
  }
  if (!workspace.view().rank_shifts.empty() &&
      Banner(theme.accent, "Ranks are shifted in time to line up.", "Undo")) {
    workspace.view().rank_shifts.clear();
  }
  // A thin line, because a banner that comes and goes with each new trace would shake the timeline.
  if (const v1::Progress* progress = session.progress()) {
    DrawProgressBar(*progress, {0, ImGui::GetCursorScreenPos().y - 1},
                    {ImGui::GetWindowWidth(), 2});
  }
}

void DrawEmptyState(Workspace& workspace) {
  const Session& session = workspace.session();
  const ImVec2 window = ImGui::GetWindowSize();
  const float width = std::min(kEmptyStateWidth, window.x - 20);
  ImGui::SetCursorScreenPos({std::floor((window.x - width) / 2), std::floor(window.y * 0.28F)});
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {8, 8});
  ImGui::BeginChild("empty", {width, 0});
  DrawEmblem();
  if (const v1::Progress* progress = session.progress()) {
    BoldText("Reading");
    DrawProgressBar(*progress, ImGui::GetCursorScreenPos(), {width, 4});
    ImGui::Dummy({0, 4});
    DimText(ProgressText(*progress));
  } else if (!session.loaded()) {
    BoldText("Opening…");
  } else {
    DrawWhyEmpty(workspace);
    DrawWaysToOpen();
  }
  ImGui::EndChild();
  ImGui::PopStyleVar();
}

void DrawNotice(const Workspace& workspace, float bottom) {
  const std::string& notice = workspace.notice();
  if (notice.empty()) return;
  const float width = TextWidth(FontRole::kRegular, notice) + 32;
  const ImVec2 min(std::floor((ImGui::GetWindowWidth() - width) / 2), bottom - 48);
  ImGui::GetWindowDrawList()->AddRectFilled(min, {min.x + width, min.y + 32}, CurrentTheme().text,
                                            16);
  DrawText(FontRole::kRegular, {min.x + 16, min.y + 7}, CurrentTheme().canvas, notice);
}

}  // namespace tracectl::gui
