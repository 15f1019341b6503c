#include "daemon/formats/log/progress/progress_line.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"

namespace tracectl {
namespace {

constexpr double kMaxCount = 1e12;
// With more parts than this and no total, none stands for the whole.
constexpr int kMaxLossParts = 3;

bool IsCount(const Figure& figure) {
  return figure.form != Figure::Form::kClock && figure.value == std::floor(figure.value) &&
         figure.unit.empty() && figure.value >= 0 && figure.value < kMaxCount;
}

// Goes through the figures from left to right.
class LineReader {
 public:
  LineReader(Glossary& glossary, ProgressLine* line) : glossary_(glossary), line_(*line) {}

  void Take(const Figure& figure) {
    const Term& term = TermOf(figure);
    line_.shape = line_.shape * 31 + term.label_hash;
    if (term.opens_part) in_validation_ = term.validation;
    line_.has_setting |= term.meaning == Meaning::kSetting && figure.form != Figure::Form::kWords;
    if (figure.form == Figure::Form::kWords || figure.form == Figure::Form::kBar) {
      line_.bar |= figure.form == Figure::Form::kBar;
      titled_training_ |= term.meaning == Meaning::kTraining || term.meaning == Meaning::kStep;
      // "Epoch:  20%|##  | 2/10"
      counts_epochs_ |= figure.form == Figure::Form::kBar && term.meaning == Meaning::kEpoch;
    } else if (!TakePosition(figure, term) && !TakeTime(figure, term)) {
      TakeMetric(figure, term);
    }
  }

  void Finish() {
    if (count_ != nullptr && counts_epochs_ && !line_.epoch) {
      line_.epoch = count_->value;
    } else if (count_ != nullptr && !line_.step) {
      line_.step = {.index = static_cast<int64_t>(count_->value), .total = count_->total};
      if (!line_.epoch) line_.epoch = before_count_;
      if (line_.bar && !line_.step_s) line_.step_s = PaceByRemainingTime();
    } else if (count_ != nullptr && line_.bar && count_->value != line_.step->index) {
      line_.step_s.reset();  // It is the speed of whatever the bar counts.
    }
    ChooseLoss();
    if (!line_.metrics.empty()) return;
    line_.has_validation = in_validation_;
    line_.has_training = !in_validation_ && (titled_training_ || (line_.epoch && line_.step));
  }

 private:
  // In "Mean loss at step 100: 2.3", the second number has the words before the first.
  const Term& TermOf(const Figure& figure) {
    const Term& term = glossary_.Find(figure.label);
    const absl::string_view preamble = std::exchange(preamble_, {});
    if (term.meaning == Meaning::kStep || term.meaning == Meaning::kEpoch)
      preamble_ = term.preamble;
    const bool inherits = term.name.empty() && !preamble.empty() && figure.total < 0;
    return inherits ? glossary_.Find(preamble) : term;
  }

  // A logger's header has a stamp, line numbers, process ids and the like.
  bool InHeader() const {
    return !line_.step && !line_.epoch && count_ == nullptr && line_.metrics.empty();
  }

  bool TakePosition(const Figure& figure, const Term& term) {
    if (term.meaning == Meaning::kEpoch) {
      const bool fits = figure.unit.empty() && figure.value >= 0 && figure.value < kMaxCount;
      if (fits && !line_.epoch) line_.epoch = figure.value;
      return true;
    }
    if (term.meaning == Meaning::kStep) {
      if (!IsCount(figure)) return figure.unit.empty();
      if (line_.step && line_.step->precedence >= term.precedence) return true;
      line_.step = {static_cast<int64_t>(figure.value), figure.total, term.hash, term.precedence};
      return true;
    }
    // A bar of unknown length shows "120it".
    if (term.name.empty() && figure.form == Figure::Form::kWhole && !figure.unit.empty() &&
        glossary_.Find(figure.unit).meaning == Meaning::kStep && figure.value < kMaxCount) {
      count_ = &figure;
      return line_.bar = true;
    }
    if (!IsCount(figure) || figure.form != Figure::Form::kWhole) return false;
    if (term.meaning == Meaning::kRank) {
      if (figure.value < 1e6) line_.rank = static_cast<int32_t>(figure.value);
      return true;
    }
    // In "[3/10][120/500]" and "Train: 3 [120/500]" the last is the step, and the first the epoch.
    const bool unnamed = term.name.empty() || term.meaning == Meaning::kTraining ||
                         (term.meaning == Meaning::kNothing && term.opens_part);
    titled_training_ |= term.meaning == Meaning::kTraining;
    if (figure.total >= 0 && (unnamed || figure.bracketed)) {
      if (count_ != nullptr && !line_.metrics.empty() && !line_.bar) return true;
      if (count_ != nullptr) before_count_ = count_->value;
      count_ = &figure;
      return true;
    }
    if (count_ != nullptr || !(term.meaning == Meaning::kTraining || figure.bracketed))
      return false;
    before_count_ = figure.value;
    return unnamed;
  }

  bool TakeTime(const Figure& figure, const Term& label) {
    const bool has_rate = absl::StrContains(figure.unit, '/');
    const Term& term = has_rate ? glossary_.Find(figure.unit) : label;
    const std::optional<double> unit_s =
        has_rate || figure.unit.empty() ? term.unit_s.value_or(1) : SecondsPerUnit(figure.unit);
    if (!unit_s || !(figure.value >= 0 && figure.value < kMaxCount)) return false;
    const double seconds = figure.value * *unit_s;
    const bool is_clock = figure.form == Figure::Form::kClock;
    Meaning meaning = term.meaning;
    // A bar shows the time that has passed, and then the time that is left.
    if (label.name.empty() && !has_rate && count_ != nullptr && line_.bar &&
        (is_clock || !figure.unit.empty())) {
      meaning = line_.elapsed_s ? Meaning::kRemaining : Meaning::kElapsed;
    }
    if (meaning == Meaning::kTime && is_clock) meaning = Meaning::kElapsed;
    if (meaning == Meaning::kStep) meaning = Meaning::kStepTime;  // "step: 0.3s"
    switch (meaning) {
      case Meaning::kStepTime:
        if (!line_.step_s) line_.step_s = seconds;
        return true;
      case Meaning::kStepRate:
        if (!line_.step_s && figure.value > 0) line_.step_s = *unit_s / figure.value;
        return true;
      case Meaning::kTime:
        if (!line_.time_s) line_.time_s = seconds;
        return true;
      case Meaning::kElapsed:
        if (line_.elapsed_s) return true;
        line_.elapsed_s = seconds;
        line_.elapsed_tick_s = *unit_s * (figure.form == Figure::Form::kDecimal ? 0.1 : 1);
        return true;
      case Meaning::kRemaining:
        remaining_s_ = seconds;
        return true;
      default:
        if (is_clock && InHeader() && std::ranges::count(figure.text, ':') >= 2) {
          line_.time_of_day_s = figure.value;
        }
        return is_clock;
    }
  }

  void TakeMetric(const Figure& figure, const Term& term) {
    const bool is_loss = term.meaning == Meaning::kLoss || term.meaning == Meaning::kLossPart;
    if (term.name.empty() || !(is_loss || term.meaning == Meaning::kFigure)) return;
    if (figure.form == Figure::Form::kWhole && (figure.total >= 0 || (InHeader() && !is_loss)))
      return;
    if (term.meaning == Meaning::kLossPart && !figure.unit.empty()) return;  // "packet loss 0%"
    const bool validation = term.validation || (in_validation_ && !term.training);
    (validation ? line_.has_validation : line_.has_training) = true;
    line_.metrics.push_back({&term, figure.text, figure.value, validation, figure.measured,
                             figure.form == Figure::Form::kWhole});
  }

  // Keras shows no speed before an epoch ends. A few whole seconds are too coarse to divide.
  std::optional<double> PaceByRemainingTime() const {
    constexpr double kLeastSeconds = 5;
    const double left = count_->total - count_->value;
    if (line_.elapsed_s || remaining_s_ < kLeastSeconds || left <= 0) return std::nullopt;
    return remaining_s_ / left;
  }

  void ChooseLoss() {
    int parts = 0;
    for (const ProgressLine::Metric& metric : line_.metrics) {
      if (metric.validation || metric.term->meaning == Meaning::kFigure) continue;
      parts += metric.term->meaning == Meaning::kLossPart;
      if (line_.loss == nullptr || metric.term->precedence > line_.loss->term->precedence) {
        line_.loss = &metric;
      }
    }
    if (parts > kMaxLossParts && line_.loss->term->meaning == Meaning::kLossPart) {
      line_.loss = nullptr;
    }
  }

  Glossary& glossary_;
  ProgressLine& line_;
  absl::string_view preamble_;
  bool in_validation_ = false;
  bool titled_training_ = false;
  bool counts_epochs_ = false;
  const Figure* count_ = nullptr;  // A fraction that no word calls a step.
  std::optional<double> before_count_;
  double remaining_s_ = 0;
};

}  // namespace

void ProgressLine::Read(std::span<const Figure> figures, Glossary& glossary) {
  metrics.clear();
  *this = {.metrics = std::move(metrics)};
  LineReader reader(glossary, this);
  for (const Figure& figure : figures) reader.Take(figure);
  reader.Finish();
}

}  // namespace tracectl
