#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a report draws, whatever it is drawn with. Nothing is escaped.

namespace tracectl {

// Maps values to places from 0 to 1, and has round values to label.
class Axis {
 public:
  struct Tick {
    double place;
    std::string label;
  };
  enum class Unit { kNumber, kNanoseconds };

  Axis() = default;
  // Ticks are `least_step` apart or more.
  static Axis Exactly(double least, double most, double least_step, Unit unit);
  // Widened to round values, and logarithmic if one end dwarfs the other.
  static Axis Around(double least, double most, Unit unit);

  double PlaceOf(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  bool logarithmic_ = false;
  double least_ = 0;  // Logarithms, if it is logarithmic.
  double most_ = 1;
  std::vector<Tick> ticks_;
};

struct Chart {
  struct Point {
    double x;
    double y;
  };

  Axis x;
  Axis y;
  std::string x_title;
  // One for each attempt, with its points in order.
  std::vector<std::vector<Point>> curves;
};

struct TimelinePicture {
  struct Box {
    // Places on the axis.
    double begin;
    double end;
    size_t name;  // An index into `names`.
    int64_t dur_ns;
  };
  struct Track {
    std::string worker;  // Equal for adjacent tracks of one rank or file.
    std::string name;
    std::vector<std::vector<Box>> lanes;
  };

  Axis time;
  // Those that cover the most come first.
  std::vector<std::string> names;
  std::vector<Track> tracks;
  // The place of what the verdict is about.
  std::optional<double> mark;
};

// Writes a length or an offset as exactly as multiples of `step_ns` need.
std::string FormatTimeTick(double time_ns, double step_ns);

}  // namespace tracectl
