#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/progress/figures.h"
#include "daemon/formats/log/progress/vocabulary.h"

namespace tracectl {

// What one line says about a job's progress, taken by itself.
struct ProgressLine {
  // A figure that may give a counter.
  struct Metric {
    const Term* term = nullptr;
    absl::string_view text;
    double value = 0;
    bool validation = false;
    bool measured = false;
    bool whole = false;
  };

  // A step's number as printed, which may start again with each epoch.
  struct Count {
    int64_t index = 0;
    int64_t total = -1;
    uint64_t key = 0;    // Stands for its label.
    int precedence = 0;  // Its label's; 0 if it has none.
  };

  // The pointers last as long as the glossary's terms.
  void Read(std::span<const Figure> figures, Glossary& glossary);

  std::optional<Count> step;
  std::optional<double> epoch;
  std::optional<int32_t> rank;
  std::vector<Metric> metrics;
  const Metric* loss = nullptr;  // The one that stands for the training loss.

  uint64_t shape = 0;  // Stands for all its labels.
  bool bar = false;
  bool has_setting = false;
  bool has_training = false;    // A metric of training or, with no metrics, a title that says so.
  bool has_validation = false;  // Likewise.

  std::optional<double> time_of_day_s;  // In a header, before all else.
  std::optional<double> step_s;
  std::optional<double> time_s;  // It does not say whether for one step or for all.
  std::optional<double> elapsed_s;
  double elapsed_tick_s = 0;  // How much `elapsed_s` may have been rounded down.
};

}  // namespace tracectl
