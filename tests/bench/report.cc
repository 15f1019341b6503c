#include "tests/bench/report.h"

#include <cstdio>

#include "absl/strings/str_format.h"

namespace tracectl {
namespace {

void PrintCells(absl::string_view what, absl::string_view result, absl::string_view floor,
                absl::string_view goal, absl::string_view meets, absl::string_view baseline) {
  absl::PrintF("| %-56s | %15s | %5s | %5s | %-7s | %s |\n", what, result, floor, goal, meets,
               baseline);
  std::fflush(stdout);
}

absl::string_view Meets(const Figure& figure) {
  if (!figure.floor || !figure.goal) return "";
  const double sign = *figure.goal > *figure.floor ? 1 : -1;
  if (sign * figure.value >= sign * *figure.goal) return "goal";
  return sign * figure.value >= sign * *figure.floor ? "floor" : "NEITHER";
}

}  // namespace

void PrintTableHeader() {
  PrintCells("what", "result", "floor", "goal", "meets", "baseline");
  absl::PrintF("|---|--:|--:|--:|---|---|\n");
}

void PrintFigure(const Figure& figure) {
  const auto limit = [](std::optional<double> value) {
    return value ? absl::StrFormat("%g", *value) : "";
  };
  PrintCells(figure.what, Amount(figure.value, figure.unit), limit(figure.floor),
             limit(figure.goal), Meets(figure), figure.baseline);
}

std::string Amount(double value, absl::string_view unit) {
  return absl::StrFormat("%.*f %s", (value < 100) + (value < 10) + (value < 0.1), value, unit);
}

}  // namespace tracectl
