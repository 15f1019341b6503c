#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "clients/gui/app/app.h"
#include "clients/gui/app/run.h"
#include "clients/gui/platform/window.h"
#include "util/status_macros.h"

namespace tracectl::gui {
namespace {

// Nothing else limits the rate, because nothing here waits for the display's refresh.
constexpr absl::Duration kFrameInterval = absl::Microseconds(8300);

}  // namespace

absl::Status RunWindow(const GuiOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Window> window, Window::Open(options.size, options.scale));
  ASSIGN_OR_RETURN(
      const std::unique_ptr<App> app,
      App::Create({.scale = window->scale(), .dark = options.dark, .wake = Window::Wake},
                  options.view));
  FrameClock& clock = app->clock();
  WindowInput input;
  int frames_owed = 0;
  while (!input.closed && !app->quit_requested()) {
    if (frames_owed > 0) clock.RequestFrame();
    if (!window->HasQueuedPresses())
      absl::SleepFor(clock.now() + kFrameInterval - FrameClock::Read());
    const bool woken = window->WaitForInput(clock.due() - FrameClock::Read(), &input);
    frames_owed = woken ? App::kFramesAfterInput : std::max(frames_owed - 1, 0);
    if (!input.dropped.empty()) {
      app->Open(OptionsToOpenFiles(std::exchange(input.dropped, {}), app->workspace().options()));
    }
    const WindowSize size = window->size();
    app->BuildFrame(ImVec2(size.width, size.height), input.composition);
    window->UpdatePointerAndInputMethod();
    // Keys that are queued get their frames, but only the last of those is worth showing.
    if (window->HasQueuedPresses()) continue;
    window->SetTitle(app->Title());
    RETURN_IF_ERROR(window->Present([&](const Image& image) { app->Paint(image); }));
  }
  return absl::OkStatus();
}

}  // namespace tracectl::gui
