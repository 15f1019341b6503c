#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "clients/gui/state/time_span.h"

namespace tracectl::gui {

// Maps times to the screen. An x is in the interface's pixels, and a column is one of the display's
// own, of which a HiDPI display has more.
//
// Columns are cut from time 0, not from the view's start. So panning moves everything by whole
// columns, and no slice changes its width or flickers.
class TimeAxis {
 public:
  // `view` must not be empty.
  TimeAxis(const TimeSpan& view, float left, float width, float columns_per_px = 1)
      : view_(view),
        left_(left),
        px_per_column_(1 / columns_per_px),
        columns_(std::clamp(static_cast<int>(width * columns_per_px), 1, kMaxColumns)),
        shift_(47 + std::bit_width(static_cast<uint64_t>(view.length_ns()))),
        scale_(
            static_cast<int64_t>((static_cast<__int128>(columns_) << shift_) / view.length_ns())),
        first_column_(AbsoluteColumn(view.begin_ns)) {}

  // 0 at the view's start. Times far outside the view are held at a million columns from it.
  int Column(int64_t time_ns) const {
    constexpr int kFar = 1 << 20;
    return static_cast<int>(
        std::clamp<__int128>(AbsoluteColumn(time_ns) - first_column_, -kFar, kFar));
  }
  float XOfColumn(int column) const { return left_ + static_cast<float>(column) * px_per_column_; }
  float X(int64_t time_ns) const { return XOfColumn(Column(time_ns)); }

  int ColumnAt(float x) const { return static_cast<int>(std::floor((x - left_) / px_per_column_)); }
  double FractionAt(float x) const { return (x - left_) / width(); }
  int64_t TimeAt(float x) const { return view_.At(FractionAt(x)); }
  // The time that `pixels` stand for.
  int64_t LengthOf(float pixels) const { return ScaleLength(view_.length_ns(), pixels / width()); }

  const TimeSpan& view() const { return view_; }
  int columns() const { return columns_; }
  float left() const { return left_; }
  float right() const { return XOfColumn(columns_); }
  float width() const { return static_cast<float>(columns_) * px_per_column_; }

 private:
  static constexpr int kMaxColumns = (1 << 15) - 1;

  // A multiplication in fixed point, where a division would cost ten times as much for each slice.
  __int128 AbsoluteColumn(int64_t time_ns) const {
    return (static_cast<__int128>(time_ns) * scale_) >> shift_;
  }

  TimeSpan view_;
  float left_;
  float px_per_column_;
  int columns_;
  int shift_;
  int64_t scale_;  // Columns per nanosecond, times 2^shift_.
  __int128 first_column_;
};

}  // namespace tracectl::gui
