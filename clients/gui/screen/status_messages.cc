#include "clients/gui/screen/status_messages.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "present/display_text.h"
#include "util/text/units.h"

namespace tracectl::gui {

void DrawProgressBar(const v1::Progress& progress, ImVec2 min, ImVec2 size) {
  const float share = std::min(1.0F, static_cast<float>(progress.bytes_read()) /
                                         std::max<uint64_t>(progress.bytes_total(), 1));
  ImDrawList* list = ImGui::GetWindowDrawList();
  list->AddRectFilled(min, {min.x + size.x, min.y + size.y}, CurrentTheme().control);
  list->AddRectFilled(min, {min.x + size.x * share, min.y + size.y}, CurrentTheme().accent);
}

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
  if (const Catalog& catalog = workspace.catalog(); catalog.far_apart) {
    ViewState& view = workspace.view();
    const std::string apart =
        absl::StrCat(catalog.recordings.size(), " recordings, made ",
                     FormatDuration(-catalog.recordings.back().alignment_ns), " apart, ");
    if (view.align_recordings
            ? Banner(theme.accent, apart + "are drawn from one start.", "Use real times")
            : Banner(theme.accent, apart + "are at their real times.", "Align")) {
      view.align_recordings = !view.align_recordings;
      workspace.Dismiss();
      view.camera.ShowWhole();
    }
  }
  // A thin line, because a banner that comes and goes with each new trace would shake the timeline.
  if (const v1::Progress* progress = session.progress()) {
    DrawProgressBar(*progress, {0, ImGui::GetCursorScreenPos().y - 1},
                    {ImGui::GetWindowWidth(), 2});
  }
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
