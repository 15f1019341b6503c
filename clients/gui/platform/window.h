#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "clients/gui/platform/image.h"
#include "clients/gui/platform/sdl_input.h"

struct SDL_Cursor;
struct SDL_Window;

namespace tracectl::gui {

struct WindowSize {
  int width = 0;
  int height = 0;
};

// The program's one window, which feeds the current ImGui context. Main thread only, but for Wake.
class Window {
 public:
  // `size` is in the interface's pixels, and `scale` is the display's for each of those. What is
  // unset is chosen to suit the display.
  static absl::StatusOr<std::unique_ptr<Window>> Open(std::optional<WindowSize> size,
                                                      std::optional<float> scale);

  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  // Sleeps until something happens or `timeout` passes, and hands ImGui one frame's worth of input.
  // Returns whether anything happened.
  bool WaitForInput(absl::Duration timeout, WindowInput* input);

  // Whether presses or releases of keys or buttons are waiting for their frames.
  static bool HasQueuedPresses();

  // Ends WaitForInput, from any thread.
  static void Wake();

  // Has `paint` fill the window's pixels, and sends the parts that changed to the display.
  absl::Status Present(absl::FunctionRef<void(const Image&)> paint);

  // Sets the pointer's shape and the input method as the frame that was built last asks.
  void UpdatePointerAndInputMethod();

  void SetTitle(const std::string& title);

  WindowSize size() const;
  float scale() const { return scale_; }

 private:
  Window(SDL_Window* window, float scale);

  void SendChanges(const Image& image);

  SDL_Window* const window_;
  const float scale_;
  // Made once there is an ImGui context.
  std::optional<SdlInput> input_;
  std::string title_;
  // Of each block of pixels that the display has.
  std::vector<uint64_t> block_hashes_;
  // For displays whose pixels have another format, as a 16-bit VNC server's do.
  std::vector<uint32_t> staging_;
  int cursor_shape_ = 0;
  SDL_Cursor* cursor_ = nullptr;
};

}  // namespace tracectl::gui
