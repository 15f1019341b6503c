#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"

namespace tracectl {

// A number in a line with the words before it, or words that no number follows. It says nothing
// of what they mean. The text is borrowed from the line.
struct Figure {
  enum class Form : uint8_t {
    kWords,    // "Validation:"
    kWhole,    // "step 120", "[120/5000]"
    kDecimal,  // "loss=2.3", "1e-4", "nan"
    kClock,    // "elapsed 1:05:54", as seconds
    kBar,      // "20%|##   |", "[===>..]", with its title as the label
  };

  absl::string_view label;  // May be empty.
  absl::string_view unit;   // "ms", "it/s", "%"; may be empty.
  absl::string_view text;   // From the label to the unit.
  double value = 0;
  int64_t total = -1;  // Of a fraction.
  Form form = Form::kWords;
  bool bracketed = false;  // The number stands directly after an opening bracket.
  bool measured = false;   // It has more digits than people type into settings.
};

// Cuts a line of valid UTF-8 into at most kMaxFieldsPerLine figures, which replace `figures`.
// Dates, versions and hashes give none. Takes time in proportion to the line.
void FindFigures(absl::string_view line, std::vector<Figure>* figures);

// How many seconds "ms", "sec", "min" and the like stand for.
std::optional<double> SecondsPerUnit(absl::string_view unit);

// Whether `line` begins as a row of numbers does. It is quick enough to ask of every line.
bool BeginsLikeRow(absl::string_view line);

// Cuts a table's header or row at its bars, tabs, semicolons or commas, or if it has none at its
// spaces.
void SplitIntoCells(absl::string_view line, std::vector<absl::string_view>* cells);

}  // namespace tracectl
