// Pans and zooms the GUI over a daemon's newest run at 60 frames a second, and prints its lines of
// the benchmark's table. It is a program of its own so that its memory is the client's alone.
#include <unistd.h>

#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/gui/app/app.h"
#include "clients/gui/state/keys.h"
#include "tests/bench/gui/sdl_baseline.h"
#include "tests/bench/report.h"
#include "tests/bench/timing.h"

namespace tracectl::gui {
namespace {

constexpr int kWidth = 1920;
constexpr int kHeight = 1080;
constexpr absl::Duration kFrameTime = absl::Microseconds(16'667);

// What the user does for some frames.
struct Gesture {
  int frames;
  int key = 0;
  float zoom_notches = 0;  // In each frame.
  float drag_px = 0;       // Likewise.
};

constexpr Gesture kScript[] = {
    {.frames = 60, .key = 'w'},           {.frames = 60, .key = 'd'},
    {.frames = 40, .drag_px = 20},        {.frames = 30, .key = kKeyDown},
    {.frames = 40, .zoom_notches = 0.4F}, {.frames = 60, .key = 'a'},
    {.frames = 80, .key = 'w'},           {.frames = 40, .drag_px = -20},
    {.frames = 30, .key = kKeyUp},        {.frames = 120, .key = 's'},
    {.frames = 40, .key = 'f'},
};

class Player {
 public:
  explicit Player(const std::string& server)
      : app_(Require(App::Create({.wake = [] {}}, {.connection = {.server = server}}))) {
    Workspace& workspace = app_->workspace();
    while (!workspace.session().loaded()) Frame();
    // Every lane in the window is then full of slices narrower than a pixel, the dearest to draw.
    workspace.view().tracks.SetAllCollapsed(false);
    Settle();
    build_ms_.clear();
    paint_ms_.clear();
  }

  void Play(const Gesture& gesture, float pointer_x) {
    ImGuiIO& io = ImGui::GetIO();
    io.MousePos = {pointer_x, kHeight / 2.0F};
    io.KeysDown[gesture.key] = gesture.key != 0;
    io.KeyCtrl = gesture.zoom_notches != 0;
    io.MouseDown[ImGuiMouseButton_Left] = gesture.drag_px != 0;
    for (int frame = 0; frame < gesture.frames; ++frame) {
      io.MouseWheel = gesture.zoom_notches;
      Frame();
      io.MousePos.x += gesture.drag_px;
    }
    io.KeysDown[gesture.key] = io.KeyCtrl = io.MouseDown[ImGuiMouseButton_Left] = false;
  }

  // Runs until the view is at rest and sharp.
  void Settle() {
    Workspace& workspace = app_->workspace();
    do {
      Frame();
      Require(workspace.session().status());
      Require(workspace.tiles().status());
    } while (!workspace.tiles().complete() || workspace.view().camera.moving());
  }

  // From a jump to somewhere that is not cached until the picture is sharp.
  double JumpMilliseconds(double fraction) {
    Camera& camera = app_->workspace().view().camera;
    camera.Show({camera.whole().At(fraction), camera.whole().At(fraction + 0.002)});
    camera.SkipAnimation();
    return 1e3 * Seconds([&] { Settle(); });
  }

  void PrintFrameTimes(const std::string& link) const {
    PrintFigure({.what = "GUI frame building, p99" + link,
                 .value = Percentile(build_ms_, 0.99),
                 .unit = "ms",
                 .floor = 8,
                 .goal = 8,
                 .baseline = absl::StrCat("median ", Amount(Percentile(build_ms_, 0.5), "ms"),
                                          " of ", build_ms_.size(), " frames")});
    PrintFigure({.what = "GUI frame painting, p99" + link,
                 .value = Percentile(paint_ms_, 0.99),
                 .unit = "ms",
                 .baseline = "median " + Amount(Percentile(paint_ms_, 0.5), "ms")});
  }

  void PrintPaintingAgainstSdl() {
    PrintFigure(
        {.what = "GUI painting of one full frame",
         .value = 1e3 * MedianSeconds(5, [&] { app_->Paint(image_); }),
         .unit = "ms",
         .baseline =
             "SDL_RenderGeometry " +
             Amount(1e3 * SdlPaintSeconds(*ImGui::GetDrawData(), app_->atlas(), image_), "ms")});
  }

 private:
  void Frame() {
    absl::SleepFor(app_->clock().now() + kFrameTime - FrameClock::Read());
    build_ms_.push_back(1e3 * Seconds([&] { app_->BuildFrame({kWidth, kHeight}); }));
    paint_ms_.push_back(1e3 * Seconds([&] { app_->Paint(image_); }));
  }

  const std::unique_ptr<App> app_;
  std::vector<uint32_t> pixels_ = std::vector<uint32_t>(size_t{kWidth} * kHeight);
  const Image image_{pixels_.data(), kWidth, kHeight, kWidth};
  std::vector<double> build_ms_;
  std::vector<double> paint_ms_;
};

// `link` ends the names of the figures; it is empty for a direct connection.
void PanAndZoom(const std::string& server, const std::string& link) {
  Player player(server);
  for (const float pointer_x : {900.0F, 1200.0F}) {
    for (const Gesture& gesture : kScript) player.Play(gesture, pointer_x);
  }
  player.PrintFrameTimes(link);
  std::vector<double> jumps_ms;
  for (int jump = 1; jump < 10; ++jump) jumps_ms.push_back(player.JumpMilliseconds(jump / 10.0));
  PrintFigure({.what = "GUI jump until sharp, median" + link,
               .value = Percentile(jumps_ms, 0.5),
               .unit = "ms"});
  PrintFigure({.what = "GUI peak memory" + link,
               .value = static_cast<double>(PeakBytesOf(getpid())) / 1e6,
               .unit = "MB",
               .floor = 150,
               .goal = 150});
  if (link.empty()) player.PrintPaintingAgainstSdl();
}

}  // namespace
}  // namespace tracectl::gui

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "This program is run by `./dev bench gui`.\n";
    return 2;
  }
  try {
    tracectl::gui::PanAndZoom(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << "\n";
    return 1;
  }
}
