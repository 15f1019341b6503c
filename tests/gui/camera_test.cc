#include "clients/gui/state/camera.h"

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "clients/gui/state/scroller.h"
#include "clients/gui/state/time_span.h"
#include "gtest/gtest.h"
#include "util/time_units.h"

namespace tracectl::gui {
namespace {

// An odd date, which no double can hold.
constexpr int64_t kFirstNs = 1'711'964'646'000'000'001;

Camera CameraOver(int64_t length_ns) {
  Camera camera;
  camera.SetContent(TimeSpan::Starting(kFirstNs, length_ns), 0);
  return camera;
}

TEST(Camera, OpensOnEverythingAndKeepsUpAsItGrows) {
  Camera camera = CameraOver(kMinuteNs);
  EXPECT_FALSE(camera.moving());
  EXPECT_TRUE(camera.view().Contains(TimeSpan::Starting(kFirstNs, kMinuteNs)));
  camera.SetContent(TimeSpan::Starting(kFirstNs, 9 * kMinuteNs), 0);
  EXPECT_TRUE(camera.target().Contains(TimeSpan::Starting(kFirstNs, 9 * kMinuteNs)));
}

TEST(Camera, TheTimeUnderThePointerStaysStillThroughAnEasedZoom) {
  Camera camera = CameraOver(kMinuteNs);
  const int64_t anchor_ns = camera.view().At(0.3);
  camera.ZoomAt(0.3, 1e-7);
  int frames = 0;
  for (; camera.moving(); ++frames) {
    const int64_t length_before_ns = camera.view().length_ns();
    camera.Advance(1.0 / 60);
    EXPECT_LT(camera.view().length_ns(), length_before_ns);
    EXPECT_LE(std::abs(camera.view().At(0.3) - anchor_ns), camera.view().length_ns() / 2000 + 2);
  }
  EXPECT_GT(frames, 5);
  EXPECT_LT(frames, 40);
}

TEST(Camera, PansBySingleNanosecondsAtTodaysDates) {
  Camera camera = CameraOver(kMinuteNs);
  camera.Show(TimeSpan::Starting(kFirstNs, 100));
  camera.SkipAnimation();
  camera.Drag(1);
  EXPECT_EQ(camera.view(), TimeSpan::Starting(kFirstNs + 1, 100));
}

TEST(Camera, FollowingPausesOnAMoveAndResumesAtThatZoom) {
  Camera camera = CameraOver(60 * kMinuteNs);
  camera.Follow();
  EXPECT_EQ(camera.target().length_ns(), Camera::kFollowLengthNs);
  camera.ZoomAt(0.5, 0.1);
  const TimeSpan paused = camera.target();
  camera.SetContent(TimeSpan::Starting(kFirstNs, 90 * kMinuteNs), 0);
  EXPECT_EQ(camera.target(), paused);

  camera.Follow();
  EXPECT_EQ(camera.target().length_ns(), paused.length_ns());
  // However long the job is silent, its newest event stays in view.
  camera.SetContent(TimeSpan::Starting(kFirstNs, 95 * kMinuteNs), kFirstNs + 104 * kMinuteNs);
  EXPECT_TRUE(camera.target().Contains(TimeSpan::Starting(kFirstNs + 95 * kMinuteNs, 0)));
}

TEST(Camera, ATraceReplacedByALaterOneKeepsTheOffsetInView) {
  Camera camera = CameraOver(kMinuteNs);
  camera.Show(TimeSpan::Starting(kFirstNs + 5000, 1000));
  camera.SetContent(TimeSpan::Starting(kFirstNs + 100 * kMinuteNs, kMinuteNs), 0);
  EXPECT_EQ(camera.view(), TimeSpan::Starting(kFirstNs + 100 * kMinuteNs + 5000, 1000));
}

TEST(Camera, AnEarlierFileLeavesTheViewAlone) {
  Camera camera = CameraOver(kMinuteNs);
  camera.Show(TimeSpan::Starting(kFirstNs + 5000, 1000));
  camera.SetContent({kFirstNs - kMinuteNs, kFirstNs + kMinuteNs}, 0);
  EXPECT_EQ(camera.target(), TimeSpan::Starting(kFirstNs + 5000, 1000));
}

TEST(Camera, RevealMovesNoMoreThanItMust) {
  Camera camera = CameraOver(kMinuteNs);
  const TimeSpan view = TimeSpan::Starting(kFirstNs, 1'000'000);
  camera.Show(view);
  camera.Reveal(TimeSpan::Starting(kFirstNs + 10, 50'000), 1000);
  EXPECT_EQ(camera.target(), view);

  const TimeSpan later = TimeSpan::Starting(kFirstNs + 9'000'000, 50'000);
  camera.Reveal(later, 1000);
  EXPECT_EQ(camera.target().length_ns(), view.length_ns());
  EXPECT_TRUE(camera.target().Contains(later));

  const TimeSpan sliver = TimeSpan::Starting(kFirstNs + 20'000'000, 100);
  camera.Reveal(sliver, 1000);
  EXPECT_LT(camera.target().length_ns(), 5000);
  EXPECT_TRUE(camera.target().Contains(sliver));
}

TEST(Camera, AnyMovesLeaveAValidViewThatComesToRest) {
  for (const TimeSpan events : {TimeSpan{0, 0}, TimeSpan{-kTimeLimitNs, kTimeLimitNs},
                                TimeSpan{kTimeLimitNs - 5, kTimeLimitNs}, TimeSpan{-900, 7}}) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> unit(0, 1);
    Camera camera;
    camera.SetContent(events, 0);
    for (int step = 0; step < 2000; ++step) {
      if (step % 2 == 0) camera.ZoomAt(unit(random), std::pow(1000, unit(random) * 2 - 1));
      if (step % 3 == 0) camera.Pan(ScaleLength(camera.view().length_ns(), unit(random) * 8 - 4));
      if (step % 5 == 0) camera.Drag(ScaleLength(camera.view().length_ns(), unit(random) - 0.5));
      camera.Advance(0.016);
      ASSERT_GT(camera.view().length_ns(), 0) << events.begin_ns << " at step " << step;
    }
    for (int frame = 0; frame < 200; ++frame) camera.Advance(0.008);
    EXPECT_FALSE(camera.moving()) << events.begin_ns;
  }
}

TEST(Scroller, StaysInsideItsContentAsThatShrinks) {
  Scroller scroll;
  scroll.SetHeights(1000, 200);
  scroll.JumpTo(5000);
  EXPECT_EQ(scroll.position(), 800);
  scroll.Reveal(900, 920);
  EXPECT_FALSE(scroll.moving());
  scroll.SetHeights(150, 200);
  EXPECT_EQ(scroll.position(), 0);
}

}  // namespace
}  // namespace tracectl::gui
