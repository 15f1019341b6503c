#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// One line of the benchmark's table.
struct Figure {
  std::string what;
  double value = 0;
  std::string unit;
  // A goal above the floor means that more is better.
  std::optional<double> floor;
  std::optional<double> goal;
  std::string baseline;  // Measured in the same run.
};

// The table is Markdown, and each line is printed as soon as it is known.
void PrintTableHeader();
void PrintFigure(const Figure& figure);

// Three significant digits, and the unit.
std::string Amount(double value, absl::string_view unit);

}  // namespace tracectl
