#include "clients/gui/app/app.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "clients/gui/draw/theme.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/platform/rasterizer.h"
#include "clients/gui/screen/recent_list.h"
#include "clients/gui/screen/toolbar.h"
#include "imgui_internal.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

// In the order of FontRole. Han characters take their Chinese forms where a font has several.
constexpr FontSpec kFonts[] = {
    {"Inter,Noto Sans,Noto Sans CJK SC,sans-serif", 13, 18},
    {"Inter,Noto Sans,Noto Sans CJK SC,sans-serif:semibold", 13, 18},
    {"Inter,Noto Sans,Noto Sans CJK SC,sans-serif:medium", 11, 15},
    {"DejaVu Sans Mono,Noto Sans Mono CJK SC,monospace", 12, 18},
};

// A tooltip or popup takes the size of its content one frame late.
bool IsAnyWindowResizing() {
  return std::ranges::any_of(ImGui::GetCurrentContext()->Windows, [](const ImGuiWindow* window) {
    if (!window->Active || (window->Flags & ImGuiWindowFlags_AlwaysAutoResize) == 0) return false;
    const ImGuiWindowTempData& drawn = window->DC;
    return std::abs(drawn.CursorMaxPos.x - drawn.CursorStartPos.x - window->ContentSize.x) >= 1 ||
           std::abs(drawn.CursorMaxPos.y - drawn.CursorStartPos.y - window->ContentSize.y) >= 1;
  });
}

}  // namespace

App::App(Options options)
    : options_(std::move(options)), context_(ImGui::CreateContext(), ImGui::DestroyContext) {
  MakeCurrent();
  MapKeys();
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.BackendFlags |= ImGuiBackendFlags_RendererHasVtxOffset;
  // A blinking caret would keep an idle window awake.
  io.ConfigInputTextCursorBlink = false;
  io.MouseDoubleClickTime = 0.4F;
}

void App::MakeCurrent() {
  ImGui::SetCurrentContext(context_.get());
  SetTheme(options_.dark);
}

absl::Status App::SetScale(float scale) {
  options_.scale = scale;
  ImGuiIO& io = ImGui::GetIO();
  io.DisplayFramebufferScale = {scale, scale};
  io.Fonts->Clear();
  ASSIGN_OR_RETURN(atlas_, GlyphAtlas::Create(kFonts, scale));
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<App>> App::Create(Options options, const ViewOptions& view) {
  // With an arena for each short-lived thread, freed tiles would pile up on a machine of many
  // cores.
  mallopt(M_ARENA_MAX, 2);
  std::unique_ptr<App> app(new App(std::move(options)));
  // The daemon reads the files while the fonts load.
  app->Show(app->NewWorkspace(view));
  if (app->options_.updates == Session::Updates::kFollow) AddToRecentList(view);
  RETURN_IF_ERROR(app->SetScale(app->scale()));
  return app;
}

std::unique_ptr<Workspace> App::NewWorkspace(const ViewOptions& view) {
  return std::make_unique<Workspace>(view, options_.updates, &clock_, options_.wake);
}

void App::Open(const ViewOptions& view) {
  screen_->requests().opening = NewWorkspace(view);
  clock_.RequestFrame();
}

void App::Show(std::unique_ptr<Workspace> workspace) {
  screen_ = std::make_unique<Screen>();
  workspace_ = std::move(workspace);
  clock_.RequestFrame();
}

void App::BuildFrame(ImVec2 size, absl::string_view composition) {
  clock_.StartFrame();
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = size;
  // Unlike animations, double-clicks go by the time that has really passed.
  const absl::Duration elapsed = clock_.now() - std::exchange(last_frame_, clock_.now());
  io.DeltaTime = static_cast<float>(std::clamp(absl::ToDoubleSeconds(elapsed), 1e-4, 1.0));
  workspace_->Update();
  ImGui::NewFrame();
  screen_->Draw(*workspace_, composition);
  ImGui::Render();
  options_.dark = CurrentTheme().dark;
  if (atlas_->LoadMissing(*ImGui::GetDrawData()) || IsAnyWindowResizing()) clock_.RequestFrame();
  if (screen_->requests().opened) Show(std::move(screen_->requests().opening));
  if (const auto view = std::exchange(screen_->requests().open, std::nullopt)) Open(*view);
}

std::string App::Title() const {
  const std::string name = OpenedName(*workspace_);
  return name == "tracectl" ? name : name + " - tracectl";
}

void App::Paint(const Image& target) const {
  Rasterize(*ImGui::GetDrawData(), *atlas_, options_.scale, target);
}

}  // namespace tracectl::gui
