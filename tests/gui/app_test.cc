#include "clients/gui/app/app.h"

#include <cstdint>
#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "tests/gui/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/status_matchers.h"
#include "tests/support/temp_dir.h"
#include "tests/support/test_daemon.h"

namespace tracectl::gui {
namespace {

TEST(AppTest, AsksForFramesUntilATooltipHasItsSize) {
  constexpr int kWidth = 1200;
  constexpr int kHeight = 700;
  const TempDir dir;
  const TestDaemon daemon({"--watch", dir.Write("trace.json", FixtureTrace())});
  ViewOptions view;
  view.connection.server = daemon.address();
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<App> app,
                       App::Create({.updates = Session::Updates::kOnce, .wake = [] {}}, view));
  const auto last_picture = [&] {
    EXPECT_TRUE(Eventually([&] {
      app->BuildFrame(ImVec2(kWidth, kHeight));
      return app->workspace().settled();
    }));
    std::vector<uint32_t> pixels(size_t{kWidth} * kHeight);
    app->Paint({pixels.data(), kWidth, kHeight, kWidth});
    return pixels;
  };
  // The second visit needs no new glyphs, which would ask for a frame too.
  for (const float x : {700.0F, 10.0F, 700.0F}) {
    const std::vector<uint32_t> before = last_picture();
    ImGui::GetIO().MousePos = {x, 234};
    const std::vector<uint32_t> hovering = last_picture();
    EXPECT_FALSE(hovering == before) << x;
    EXPECT_TRUE(hovering == last_picture()) << x;
  }
}

}  // namespace
}  // namespace tracectl::gui
