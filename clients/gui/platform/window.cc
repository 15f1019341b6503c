#include "clients/gui/platform/window.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "SDL.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "clients/gui/platform/keyboard.h"
#include "clients/gui/platform/xft_dpi.h"
#include "imgui.h"

namespace tracectl::gui {
namespace {

constexpr int kBlockWidth = 256;
constexpr int kBlockHeight = 32;
constexpr absl::Duration kInputMethodPollInterval = absl::Milliseconds(50);

absl::Status SdlError(absl::string_view what) {
  return absl::UnavailableError(absl::StrCat(what, ": ", SDL_GetError()));
}

bool IsX11() { return absl::string_view(SDL_GetCurrentVideoDriver()) == "x11"; }

float DisplayScale() {
  // A Wayland compositor enlarges the window itself.
  if (!IsX11()) return 1;
  if (const std::optional<float> chosen = XftDotsPerInch())
    return std::clamp(*chosen / 96, 1.0F, 3.0F);
  // Ordinary monitors have up to about 125 dots an inch, and are best left at a scale of 1.
  float dots_per_inch = 0;
  if (SDL_GetDisplayDPI(0, nullptr, &dots_per_inch, nullptr) != 0) return 1;
  return std::clamp(std::floor(dots_per_inch / 48 + 0.15F) / 2, 1.0F, 3.0F);
}

SDL_Point InitialPixels(std::optional<WindowSize> size, float scale) {
  if (size) return {static_cast<int>(size->width * scale), static_cast<int>(size->height * scale)};
  SDL_Rect display{0, 0, 1600, 900};
  SDL_GetDisplayUsableBounds(0, &display);
  return {std::min(display.w * 15 / 16, static_cast<int>(1920 * scale)),
          std::min(display.h * 15 / 16, static_cast<int>(1200 * scale))};
}

uint64_t HashBlock(const Image& image, const SDL_Rect& block) {
  uint64_t hash = 0;
  for (int y = block.y; y < block.y + block.h; ++y) {
    const auto* bytes = reinterpret_cast<const char*>(image.Row(y) + block.x);
    hash = absl::HashOf(hash, absl::string_view(bytes, block.w * sizeof(uint32_t)));
  }
  return hash;
}

SDL_SystemCursor SystemCursor(ImGuiMouseCursor shape) {
  switch (shape) {
    case ImGuiMouseCursor_TextInput:
      return SDL_SYSTEM_CURSOR_IBEAM;
    case ImGuiMouseCursor_ResizeAll:
      return SDL_SYSTEM_CURSOR_SIZEALL;
    case ImGuiMouseCursor_ResizeNS:
      return SDL_SYSTEM_CURSOR_SIZENS;
    case ImGuiMouseCursor_ResizeEW:
      return SDL_SYSTEM_CURSOR_SIZEWE;
    case ImGuiMouseCursor_Hand:
      return SDL_SYSTEM_CURSOR_HAND;
    default:
      return SDL_SYSTEM_CURSOR_ARROW;
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Window>> Window::Open(std::optional<WindowSize> size,
                                                     std::optional<float> scale) {
  // Left to itself, SDL falls back to a driver that shows nothing.
  SDL_SetHint(SDL_HINT_VIDEODRIVER, "x11,wayland");
  SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
  SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
  SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
  SDL_SetHint(SDL_HINT_IME_SUPPORT_EXTENDED_TEXT, "1");
  if (SDL_Init(SDL_INIT_VIDEO) != 0) {
    return absl::UnavailableError(
        "cannot open a display; add --web to use a browser instead, on this machine or on yours, "
        "or write a picture with --screenshot FILE.png");
  }
  // X takes pixels as they are. Through OpenGL they would cost 100 MB where Mesa emulates it.
  if (IsX11()) SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  const float chosen_scale = scale ? *scale : DisplayScale();
  const SDL_Point pixels = InitialPixels(size, chosen_scale);
  SDL_Window* window = SDL_CreateWindow("tracectl", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                        pixels.x, pixels.y, SDL_WINDOW_RESIZABLE);
  if (window == nullptr) return SdlError("cannot open a window");
  SDL_SetWindowMinimumSize(window, static_cast<int>(640 * chosen_scale),
                           static_cast<int>(360 * chosen_scale));
  return std::unique_ptr<Window>(new Window(window, chosen_scale));
}

Window::Window(SDL_Window* window, float scale) : window_(window), scale_(scale) {}

Window::~Window() {
  SDL_DestroyWindow(window_);
  SDL_Quit();
}

bool Window::WaitForInput(absl::Duration timeout, WindowInput* input) {
  if (!input_) input_.emplace(scale_);
  // Once text input has stopped, SDL no longer says that a composition has ended.
  if (!SDL_IsTextInputActive()) input->composition.clear();
  // IBus and Fcitx answer over D-Bus, which does not end SDL's wait, so a candidate that is chosen
  // with the mouse would not show until the next event.
  if (!input->composition.empty()) timeout = std::min(timeout, kInputMethodPollInterval);
  const int timeout_ms =
      timeout == absl::InfiniteDuration()
          ? -1
          : static_cast<int>(std::max(0.0, std::ceil(absl::ToDoubleMilliseconds(timeout))));
  SDL_Event event;
  if (SDL_WaitEventTimeout(&event, timeout_ms) == 0) return false;
  do {
    if (event.type == SDL_WINDOWEVENT && (event.window.event == SDL_WINDOWEVENT_EXPOSED ||
                                          event.window.event == SDL_WINDOWEVENT_SIZE_CHANGED)) {
      block_hashes_.clear();
    }
    // A wheel's turn must be read with the modifiers that were held during it.
    if (input_->Handle(event, input)) break;
    if (event.type == SDL_MOUSEWHEEL && SDL_HasEvent(SDL_KEYUP)) break;
  } while (SDL_PollEvent(&event) != 0);
  return true;
}

bool Window::HasQueuedPresses() {
  return SDL_HasEvents(SDL_KEYDOWN, SDL_TEXTINPUT) ||
         SDL_HasEvents(SDL_MOUSEBUTTONDOWN, SDL_MOUSEBUTTONUP);
}

void Window::Wake() {
  SDL_Event event{.type = SDL_USEREVENT};
  SDL_PushEvent(&event);
}

absl::Status Window::Present(absl::FunctionRef<void(const Image&)> paint) {
  SDL_Surface* surface = SDL_GetWindowSurface(window_);
  if (surface == nullptr) return SdlError("cannot draw in the window");
  Image image{static_cast<uint32_t*>(surface->pixels), surface->w, surface->h, surface->pitch / 4};
  const bool direct = surface->format->format == SDL_PIXELFORMAT_RGB888;
  if (!direct) {
    staging_.resize(static_cast<size_t>(image.width) * image.height);
    image = {staging_.data(), image.width, image.height, image.width};
  }
  paint(image);
  if (!direct) {
    SDL_ConvertPixels(image.width, image.height, SDL_PIXELFORMAT_RGB888, image.pixels,
                      image.stride * 4, surface->format->format, surface->pixels, surface->pitch);
  }
  SendChanges(image);
  return absl::OkStatus();
}

// Over `ssh -X` a whole frame is megabytes, and a moving tooltip should not cost that.
void Window::SendChanges(const Image& image) {
  std::vector<SDL_Rect> changed;
  size_t index = 0;
  for (int y = 0; y < image.height; y += kBlockHeight) {
    for (int x = 0; x < image.width; x += kBlockWidth, ++index) {
      const SDL_Rect block{x, y, std::min(kBlockWidth, image.width - x),
                           std::min(kBlockHeight, image.height - y)};
      const uint64_t hash = HashBlock(image, block);
      if (index == block_hashes_.size()) block_hashes_.push_back(~hash);
      if (std::exchange(block_hashes_[index], hash) == hash) continue;
      if (!changed.empty() && changed.back().y == y && changed.back().x + changed.back().w == x) {
        changed.back().w += block.w;
      } else {
        changed.push_back(block);
      }
    }
  }
  if (changed.empty()) return;
  SDL_UpdateWindowSurfaceRects(window_, changed.data(), static_cast<int>(changed.size()));
}

void Window::UpdatePointerAndInputMethod() {
  if (std::exchange(cursor_shape_, ImGui::GetMouseCursor()) != cursor_shape_) {
    SDL_Cursor* before =
        std::exchange(cursor_, SDL_CreateSystemCursor(SystemCursor(cursor_shape_)));
    SDL_SetCursor(cursor_);
    SDL_FreeCursor(before);
  }
  // An input method must be on only in text fields, or it would swallow W, A, S and D.
  const std::optional<ImVec2> caret = TextCaret();
  const bool typing = caret.has_value();
  if (typing != static_cast<bool>(SDL_IsTextInputActive())) {
    typing ? SDL_StartTextInput() : SDL_StopTextInput();
  }
  if (!typing) return;
  // The candidates go below the composition, which is drawn below the caret.
  SDL_Rect rect{static_cast<int>(caret->x * scale_), static_cast<int>(caret->y * scale_), 1,
                static_cast<int>(52 * scale_)};
  SDL_SetTextInputRect(&rect);
}

void Window::SetTitle(const std::string& title) {
  if (std::exchange(title_, title) != title) SDL_SetWindowTitle(window_, title.c_str());
}

WindowSize Window::size() const {
  SDL_Point pixels{};
  SDL_GetWindowSize(window_, &pixels.x, &pixels.y);
  return {static_cast<int>(std::ceil(pixels.x / scale_)),
          static_cast<int>(std::ceil(pixels.y / scale_))};
}

}  // namespace tracectl::gui
