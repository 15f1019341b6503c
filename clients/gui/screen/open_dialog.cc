#include "clients/gui/screen/open_dialog.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/common/file_arguments.h"
#include "clients/gui/draw/text.h"
#include "clients/gui/draw/widgets.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/screen/empty_state.h"
#include "clients/gui/screen/recent_list.h"
#include "clients/gui/state/keys.h"
#include "present/display_text.h"
#include "util/system/local_zone.h"
#include "util/text/units.h"

namespace tracectl::gui {
namespace {

constexpr size_t kMaxRecentOffered = 5;
constexpr float kFileLineHeight = 24;

// Returns whether it was clicked. `entry` is null for a recent file.
bool DrawFileLine(const std::string& path, const FolderEntry* entry, bool marked) {
  constexpr float kDateWidth = 130;
  constexpr float kSizeWidth = 70;
  const Theme& theme = CurrentTheme();
  const ImVec2 at = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x - 6;
  const bool clicked = ImGui::Selectable("##file", marked, ImGuiSelectableFlags_DontClosePopups,
                                         {0, kFileLineHeight});
  const ImVec2 below = ImGui::GetCursorScreenPos();
  const ImVec2 icon(at.x + 12, at.y + kFileLineHeight / 2);
  const float y = at.y + 3;
  if (entry == nullptr) {
    DrawIcon(Icon::kClock, icon, theme.faint_text);
    ImGui::SetCursorScreenPos({at.x + 28, y});
    FittedText(EscapeControls(path), Cut::kStart);
    ImGui::SetCursorScreenPos(below);
    return clicked;
  }
  if (entry->name.ends_with('/')) DrawIcon(Icon::kFolder, icon, theme.accent);
  DrawFittedText(FontRole::kRegular, {at.x + 28, y}, width - 36 - kDateWidth - kSizeWidth,
                 theme.text, EscapeControls(entry->name));
  if (entry->bytes) {
    DrawFittedText(FontRole::kSmall, {at.x, y + 2}, width - kDateWidth, theme.dim_text,
                   FormatBytes(*entry->bytes), 1);
  }
  if (entry->modified_ns) {
    DrawFittedText(FontRole::kSmall, {at.x, y + 2}, width, theme.faint_text,
                   FormatDateTime(*entry->modified_ns, 0, LocalZone()), 1);
  }
  return clicked;
}

// As a file manager or a shell puts a path on the clipboard.
absl::string_view WithoutQuotes(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool quoted =
      text.size() > 1 && text.front() == text.back() && absl::StrContains("'\"", text[0]);
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

OpenDialog::OpenDialog()
    : folder_([](CallScope&, const PathRequest& request) { return ListFolder(request.path); }),
      recent_([](CallScope&, const PathRequest&) { return ReadRecentList(); }) {}

void OpenDialog::Start(const Workspace& workspace) {
  const std::vector<std::string>& files = workspace.options().files;
  const std::filesystem::path opened =
      PathForDaemon(files.empty() ? "file" : files[0]).value_or("/");
  home_folder_ = opened.parent_path();
  SetTyped("");
  folder_.Reset();
  recent_.Reset();
}

std::string OpenDialog::TypedFolder() const { return typed_.substr(0, typed_.rfind('/') + 1); }
std::string OpenDialog::TypedName() const { return typed_.substr(typed_.rfind('/') + 1); }

std::string OpenDialog::Resolve(const std::string& typed) const {
  const std::vector<std::string> files = OptionsToOpen(WithoutQuotes(typed), {}).files;
  return files.empty() ? typed : (std::filesystem::path(home_folder_) / files[0]).string();
}

void OpenDialog::SetTyped(std::string typed) {
  typed_ = std::move(typed);
  retyped_ = true;
}

void OpenDialog::UpdateLines(Workspace& workspace) {
  static const FolderEntry parent_entry = {"../"};
  const std::filesystem::path folder = Resolve(TypedFolder());
  folder_.Want(workspace.calls(), {folder}, 0);
  recent_.Want(workspace.calls(), {}, 0);
  const auto listing = folder_.reply() != nullptr ? folder_.last_reply() : nullptr;
  if (lines_typed_ == typed_ && lines_listing_ == listing && lines_recent_ == recent_.last_reply())
    return;
  lines_typed_ = typed_;
  lines_listing_ = listing;
  lines_recent_ = recent_.last_reply();
  lines_.clear();
  marked_ = -1;
  if (lines_recent_ != nullptr && TypedFolder().empty()) {
    for (const std::string& path : *lines_recent_) {
      if (lines_.size() < kMaxRecentOffered && absl::StrContains(path, typed_))
        lines_.push_back({path});
    }
  }
  if (listing == nullptr) return;
  const std::filesystem::path parent = (folder / "..").lexically_normal();
  if (TypedName().empty() && folder.lexically_normal() != "/")
    lines_.push_back({parent / "", &parent_entry});
  for (const FolderEntry* entry : EntriesLike(*listing, TypedName()))
    lines_.push_back({TypedFolder() + entry->name, entry});
}

void OpenDialog::Complete() {
  if (marked_ >= 0) return SetTyped(lines_[marked_].path);
  if (lines_listing_ == nullptr) return;
  SetTyped(TypedFolder() + Completion(EntriesLike(*lines_listing_, TypedName()), TypedName()));
}

void OpenDialog::DrawField(float width) {
  // It keeps the keyboard. ImGui selects all on giving it, so the text is put in anew.
  if (!ImGui::IsAnyItemActive() && !ImGui::IsAnyMouseDown()) {
    ImGui::SetKeyboardFocusHere();
    retyped_ = true;
  }
  const std::string typed = typed_;
  TextField("A file, a folder, unix:PATH or HOST:PORT", Icon::kFolder, width, &typed_, 0,
            [&](ImGuiInputTextCallbackData& field) {
              if (field.EventFlag == ImGuiInputTextFlags_CallbackCompletion)
                wants_completion_ = true;
              if (!std::exchange(retyped_, false)) return;
              field.DeleteChars(0, field.BufTextLen);
              field.InsertChars(0, typed.c_str());
              field.SelectionStart = field.SelectionEnd = field.CursorPos = field.BufTextLen;
            });
}

// Returns the line that was clicked.
const OpenDialog::Line* OpenDialog::DrawLines(ImVec2 size) {
  const int count = static_cast<int>(lines_.size());
  const int step = (IsKeyPressed(kKeyDown) ? 1 : 0) - (IsKeyPressed(kKeyUp) ? 1 : 0);
  marked_ = std::clamp(marked_ + step, -1, count - 1);
  const Line* clicked = nullptr;
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
  ImGui::BeginChild("files", size);
  if (step != 0) {
    ImGui::SetScrollY(
        std::min(std::max(ImGui::GetScrollY(), (marked_ + 1) * kFileLineHeight - size.y),
                 std::max(marked_, 0) * kFileLineHeight));
  } else if (folder_.loading()) {
    ImGui::SetScrollY(0);
  }
  ImGuiListClipper clipper;
  for (clipper.Begin(count, kFileLineHeight); clipper.Step();) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      ImGui::PushID(i);
      if (DrawFileLine(lines_[i].path, lines_[i].entry, i == marked_)) clicked = &lines_[i];
      ImGui::PopID();
    }
  }
  if (count == 0 && !folder_.loading() && !OptionsToOpen(typed_, {}).files.empty()) {
    WrappedText(folder_.status().ok() ? "Nothing here has such a name."
                                      : EscapeControls(folder_.status().message()),
                CurrentTheme().dim_text);
  }
  ImGui::EndChild();
  ImGui::PopStyleVar();
  return clicked;
}

void OpenDialog::DrawOpening(Requests* requests) {
  Workspace& opening = *requests->opening;
  opening.Update();
  const Session& session = opening.session();
  requests->opened = opening.catalog().extent.has_value();
  if (!requests->opened) DrawWhyEmpty(opening);
  if (!requests->opened && session.loaded() && session.status().ok()) {
    requests->opened = Button("Wait for events there");
  }
  if (!requests->opened) return;
  AddToRecentList(opening.options());
  ImGui::CloseCurrentPopup();
}

void OpenDialog::Draw(Workspace& workspace, Requests* requests) {
  if (ImGui::IsWindowAppearing()) Start(workspace);
  const ImVec2 window = ImGui::GetIO().DisplaySize;
  const ImVec2 size(std::min(680.0F, window.x - 80), std::clamp(window.y - 210, 100.0F, 336.0F));
  const std::string before = typed_;
  DrawField(size.x);
  UpdateLines(workspace);
  if (!folder_.loading() && std::exchange(wants_completion_, false)) Complete();
  ImGui::Spacing();

  const Line* chosen = nullptr;
  if (requests->opening == nullptr) {
    chosen = DrawLines(size);
  } else {
    ImGui::BeginChild("opening", size);
    DrawOpening(requests);
    ImGui::EndChild();
  }
  ImGui::Spacing();
  const bool names_folder = TypedName().empty() && marked_ < 0;
  const bool confirmed =
      Button(names_folder ? "Open this folder" : "Open", true) ||
      (IsKeyPressed(kKeyEnter, /*repeat=*/false) && (marked_ >= 0 || !typed_.empty()));
  ImGui::SameLine();
  const bool going_back = requests->opening != nullptr;
  const bool cancelled = Button(going_back ? "Back" : "Cancel");
  if (cancelled && !going_back) ImGui::CloseCurrentPopup();
  ImGui::SameLine(0, 14);
  ImGui::BeginChild("folder", {size.x + ImGui::GetCursorStartPos().x - ImGui::GetCursorPosX(),
                               ImGui::GetFrameHeight()});
  ImGui::AlignTextToFramePadding();
  FittedText(
      EscapeControls(std::filesystem::path(Resolve(TypedFolder())).lexically_normal().string()),
      Cut::kStart, CurrentTheme().dim_text);
  ImGui::EndChild();

  if ((cancelled || typed_ != before) && !requests->opened) requests->opening.reset();
  if (confirmed && marked_ >= 0) chosen = &lines_[marked_];
  if (chosen != nullptr && chosen->entry != nullptr && chosen->path.ends_with('/'))
    return SetTyped(chosen->path);
  if (chosen != nullptr || confirmed)
    requests->open =
        OptionsToOpen(Resolve(chosen != nullptr ? chosen->path : typed_), workspace.options());
}

}  // namespace tracectl::gui
