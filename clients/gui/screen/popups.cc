#include "clients/gui/screen/popups.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "clients/gui/draw/canvas.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/screen/help.h"
#include "clients/gui/state/keys.h"
#include "present/display_text.h"

namespace tracectl::gui {
namespace {

constexpr float kRankCellWidth = 36;
constexpr int kRanksInBlock = 8;
constexpr float kHostLabelWidth = 84;
constexpr float kRankBlockWidth = kHostLabelWidth + kRanksInBlock * kRankCellWidth;

// Opens the popup `id` if `requested`. If it returns true, draw into it and call ImGui::EndPopup.
bool BeginDialog(const char* id, bool* requested) {
  if (std::exchange(*requested, false)) ImGui::OpenPopup(id);
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const float top = std::floor(std::max(std::min((window.y - 560) / 3, window.y / 8), 12.0F));
  ImGui::SetNextWindowPos({window.x / 2, top}, ImGuiCond_Always, {0.5F, 0});
  ImGui::SetNextWindowSizeConstraints({0, 0}, {window.x - 20, window.y - 2 * top});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {20, 18});
  const bool open = ImGui::BeginPopup(id, ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar();
  if (open && IsKeyPressed(kKeyEscape)) ImGui::CloseCurrentPopup();
  return open;
}

// A field that has the keyboard from the start. Returns whether Enter was pressed.
bool PromptField(const char* hint, Icon icon, float width, std::string* typed) {
  if (ImGui::IsWindowAppearing()) {
    typed->clear();
    ImGui::SetKeyboardFocusHere();
  }
  TextField(hint, icon, width, typed);
  return IsKeyPressed(kKeyEnter) && !typed->empty();
}

absl::string_view HostOf(const TrackNode& rank) {
  const bool hosted = rank.parent != nullptr && rank.parent->kind == TrackNode::Kind::kHost;
  return hosted ? absl::string_view(rank.parent->title) : "";
}

// A number matches the ranks that start with it, and other text matches hosts.
bool RankMatches(const TrackNode& rank, const std::string& typed) {
  if (int number = 0; absl::SimpleAtoi(typed, &number)) {
    return absl::StartsWith(absl::StrCat(*rank.rank), absl::StrCat(number));
  }
  return absl::StrContains(absl::AsciiStrToLower(HostOf(rank)), absl::AsciiStrToLower(typed));
}

bool RankCell(const TrackNode& rank, const v1::Diagnosis* blame, ImVec2 min) {
  ImGui::SetCursorScreenPos(min);
  ImGui::PushID(&rank);
  const bool clicked = ImGui::InvisibleButton("rank", {kRankCellWidth - 2, 20});
  ImGui::PopID();
  if (!ImGui::IsItemVisible()) return false;
  const Theme& theme = CurrentTheme();
  const bool hovered = ImGui::IsItemHovered();
  const ImU32 fill = blame != nullptr ? BlameColor(*blame) : theme.hovered;
  ImGui::GetWindowDrawList()->AddRectFilled(min, ImGui::GetItemRectMax(),
                                            hovered ? theme.accent : fill, 3);
  if (blame != nullptr) Hint(EscapeControls(blame->finding()));
  DrawFittedText(FontRole::kSmall, {min.x, min.y + 2}, kRankCellWidth - 2,
                 hovered || blame != nullptr ? theme.canvas : theme.text, absl::StrCat(*rank.rank),
                 0.5F);
  return clicked;
}

// Lays the ranks out in blocks, each of one host, and returns the one that was clicked.
const TrackNode* DrawRankGrid(const Verdict& verdict, const std::vector<const TrackNode*>& ranks,
                              int blocks_across) {
  const ImVec2 origin = ImGui::GetCursorScreenPos();
  const TrackNode* chosen = nullptr;
  int block = -1;
  int cell = 0;
  for (size_t i = 0; i < ranks.size(); ++i, ++cell) {
    const bool new_block =
        i == 0 || cell == kRanksInBlock || ranks[i]->parent != ranks[i - 1]->parent;
    if (new_block) {
      ++block;
      cell = 0;
    }
    const int line = block / blocks_across;
    const ImVec2 corner(origin.x + block % blocks_across * kRankBlockWidth,
                        origin.y + line * 23.0F);
    if (new_block) {
      DrawFittedText(FontRole::kSmall, {corner.x, corner.y + 2}, kHostLabelWidth - 8,
                     CurrentTheme().dim_text, HostOf(*ranks[i]), 1);
    }
    if (RankCell(*ranks[i], verdict.Blaming(*ranks[i]),
                 {corner.x + kHostLabelWidth + cell * kRankCellWidth, corner.y})) {
      chosen = ranks[i];
    }
  }
  return chosen;
}

}  // namespace

void Popups::Draw(Workspace& workspace, Requests* requests) {
  if (BeginDialog("help", &requests->show_help)) {
    DrawHelp();
    const bool again = IsKeyPressed('/', false) || IsKeyPressed(kKeyF1, false);
    if (again && !ImGui::IsWindowAppearing()) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
  }
  if (requests->show_ranks && workspace.catalog().tree->ranks().empty()) {
    requests->show_ranks = false;
    workspace.Notify("These events name no ranks");
  }
  if (BeginDialog("ranks", &requests->show_ranks)) {
    DrawRanks(workspace);
    ImGui::EndPopup();
  }
  // Files may also be dropped on the window, or chosen outside the dialog.
  if (requests->opening != nullptr && !showed_opening_ && !ImGui::IsPopupOpen("open"))
    requests->show_open = true;
  if (BeginDialog("open", &requests->show_open)) {
    open_.Draw(workspace, requests);
    ImGui::EndPopup();
  } else {
    requests->opening.reset();
  }
  showed_opening_ = requests->opening != nullptr;
}

void Popups::DrawRanks(Workspace& workspace) {
  const std::vector<const TrackNode*>& all = workspace.catalog().tree->ranks();
  const int fitting = static_cast<int>((ImGui::GetIO().DisplaySize.x - 80) / kRankBlockWidth);
  const int blocks_across = std::max(1, std::min({fitting, 3, static_cast<int>(all.size()) / 96}));
  const bool entered = PromptField("Go to a rank or a host", Icon::kSearch,
                                   blocks_across * kRankBlockWidth, &typed_);
  ImGui::Dummy({0, 6});
  std::vector<const TrackNode*> matching = all;
  std::erase_if(matching, [&](const TrackNode* rank) { return !RankMatches(*rank, typed_); });
  if (matching.empty()) return DimText("No rank or host matches.");
  const TrackNode* chosen = DrawRankGrid(workspace.verdict(), matching, blocks_across);
  if (entered) chosen = *std::ranges::min_element(matching, {}, &TrackNode::rank);
  if (chosen == nullptr) return;
  workspace.ShowNode(*chosen);
  ImGui::CloseCurrentPopup();
}

}  // namespace tracectl::gui
