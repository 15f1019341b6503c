#include "daemon/formats/log/actions/progress_reader.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/actions/step_timeline.h"
#include "daemon/formats/log/text/log_diagnostics.h"
#include "daemon/formats/log/text/log_limits.h"
#include "util/stable_hash.h"
#include "util/text/json_text.h"

namespace tracectl {

ProgressReader::ProgressReader(const CompiledRules& rules, ParserState& state,
                               EventEmitter& emitter, LogObserver* observer)
    : rules_(rules),
      file_(rules.rules[rules.progress->rule].file),
      state_(state),
      emitter_(emitter),
      observer_(observer),
      glossary_(rules.progress->vocabulary),
      table_(state.progress.mutable_table()),
      loss_{.name = "loss", .hash = StableHash("loss")},
      steps_{.name = rules.files[file_].name} {}

bool ProgressReader::Read(const Record& record, std::optional<Moment> stamped) {
  if (state_.progress.rules_give_steps() && state_.progress.rules_give_loss()) return false;
  if (!ReadLine(record)) return false;
  const std::optional<uint32_t> writer = WriterOf(record.author);
  if (!writer) return false;
  writer_ = *writer;
  memory_ = state_.writers.MemoryOf(writer_, file_);
  Course course(memory_->mutable_course());
  const bool knows = course.Knows(line_);
  if (!knows && rules_.progress->vocabulary.Excludes(record.subject)) return false;
  const Course::News news = course.Follow(line_);
  if (!news.step && !news.has_figures) return knows;

  text_ = record.subject.text;
  time_ = stamped ? stamped : TimeInHeader();
  if (record.author.task >= 0 && line_.step) state_.writers.TrustLabels();
  if (observer_) observer_->OnRule(rules_.progress->rule, emitter_.line(), text_);
  if (news.step && !state_.progress.rules_give_steps()) AddStep(*news.step, course);
  if (news.has_figures && !state_.progress.rules_give_loss()) AddFigures(news);
  return true;
}

// Fills `line_`, unless the line has neither a position nor a loss.
bool ProgressReader::ReadLine(const Record& record) {
  glossary_.Trim();
  const absl::string_view message = record.subject.text.substr(record.prefix_bytes);
  const absl::string_view row = table_.SpellOut(message);
  if (row.empty() && !record.has_cue) return false;
  FindFigures(row.empty() ? message : row, &figures_);
  if (std::ranges::count(figures_, Figure::Form::kWords, &Figure::form) == std::ssize(figures_)) {
    table_.ReadHeader(message, glossary_);
    return false;
  }
  // In prose, the cue is seldom beside a number.
  const auto may_tell_progress = [&](const Figure& figure) {
    return figure.form != Figure::Form::kWords &&
           (figure.total >= 0 || !figure.unit.empty() ||
            (!figure.label.empty() && glossary_.HasCue(figure.label)));
  };
  if (std::ranges::none_of(figures_, may_tell_progress)) return false;
  line_.Read(figures_, glossary_);
  const bool has_position = line_.step || line_.epoch;
  if (line_.has_setting && !(has_position && line_.loss != nullptr && line_.loss->measured)) {
    return false;
  }
  return has_position || std::ranges::any_of(line_.metrics, [](const auto& metric) {
           return metric.term->meaning != Meaning::kFigure;
         });
}

// Where no date that we know goes with it, the time of day still tells how long steps take.
std::optional<Moment> ProgressReader::TimeInHeader() {
  if (!line_.time_of_day_s) return std::nullopt;
  const int64_t ns = std::llround(std::min(*line_.time_of_day_s, 1e6) * 1e6) * 1000;
  Stamp stamp = FindStampInHeader(text_, text_.size());
  if (!stamp && ns < kDayNs) {
    stamp = {.kind = Stamp::Kind::kNoDate, .whole_seconds = ns % kSecondNs == 0};
    stamp.ns = ns;
  }
  return stamp ? state_.clock.Observe(stamp) : std::nullopt;
}

std::optional<uint32_t> ProgressReader::WriterOf(Author author) {
  // In "120: loss 2.3", the number is no task of srun's.
  if (author.task_in_doubt && !line_.step && !line_.epoch) author.task = -1;
  if (author.rank < 0 && line_.rank) {
    author.rank = *line_.rank;
    author.by_rule = true;
  }
  if (author.unknown()) return WriterTable::kAnyone;
  const std::optional<uint32_t> writer = state_.writers.Identify(author);
  if (!writer) emitter_.Report(log_diagnostics::kTooManyTracks);
  return writer;
}

void ProgressReader::AddStep(int64_t step, Course& course) {
  StepTimeline timeline(memory_->mutable_steps(), /*keeps_past=*/false);
  if (timeline.IsRepeat(step)) return;
  const int64_t steps = timeline.Covered(step);
  std::optional<int64_t> duration_ns;
  if (const std::optional<double> seconds = course.Time(line_, steps);
      seconds && *seconds < kMaxLogSeconds) {
    duration_ns = std::llround(std::max(*seconds, 0.0) * kSecondNs);
  }
  const bool is_dated = time_ || (!duration_ns && state_.clock.live());
  const Moment end = time_ ? *time_
                     : duration_ns
                         ? state_.clock.EndOfStep(timeline.PreviousEnd(step), *duration_ns)
                         : state_.clock.Undated();
  // Stamps are trusted over a printed time, which may leave out a part of the step. With neither,
  // the step has no length.
  if (!is_dated && !duration_ns) duration_ns = 0;
  const StepTimeline::Span span = timeline.Add(step, end, duration_ns, /*back_to_back=*/is_dated);
  time_ = span.end;

  const std::optional<uint32_t> track = TrackOf(steps_, EventKind::kSlice);
  if (!track) return;
  args_.clear();
  AppendJsonInteger(step, &args_.append(R"("step":)"));
  AppendJsonInteger(steps, &args_.append(R"(,"steps":)"));
  if (line_.epoch) {
    AppendJsonInteger(static_cast<int64_t>(*line_.epoch), &args_.append(R"(,"epoch":)"));
  } else if (line_.step && line_.step->total >= step && !memory_->course().has_epoch()) {
    AppendJsonInteger(line_.step->total, &args_.append(R"(,"total_steps":)"));
  }
  args_.push_back(',');
  emitter_.Slice({*track, "step", rules_.files[file_].name, Role::kStep, args_, text_},
                 span.start_ns, span.end);
}

void ProgressReader::AddFigures(const Course::News& news) {
  if (!time_) time_ = state_.clock.Undated();
  for (const ProgressLine::Metric& metric : line_.metrics) {
    const Term& term = *metric.term;
    if (&metric == line_.loss && news.loss != Course::Loss::kOther) {
      if (news.loss == Course::Loss::kTraining) AddSample("", loss_, metric);
    } else if (metric.validation || news.validation) {
      AddSample(term.validation ? "" : "eval_", term, metric);
    } else {
      AddSample(term.hash == loss_.hash ? "other_" : "", term, metric);
    }
  }
}

void ProgressReader::AddSample(absl::string_view prefix, const Term& term,
                               const ProgressLine::Metric& metric) {
  Series& series = SeriesOf(prefix, term);
  if (series.refused) return emitter_.Report(log_diagnostics::kTooManyNames, series.name);
  EventDraft draft = {
      .name = series.name, .category = rules_.files[file_].name, .role = series.role};
  if (std::isfinite(metric.value)) {
    const std::optional<uint32_t> track = TrackOf(series, EventKind::kCounter);
    if (!track) return;
    draft.track = *track;
    draft.text = metric.text;
    return emitter_.Counter(draft, *time_, metric.value);
  }
  Series instants = {.name = "events"};
  const std::optional<uint32_t> track = TrackOf(instants, EventKind::kInstant);
  if (!track) return;
  args_.clear();
  if (memory_->steps().has_last())
    absl::StrAppend(&args_, R"("step":)", memory_->steps().last(), ",");
  draft.track = *track;
  draft.args = args_;
  draft.text = text_;
  emitter_.NotFinite(draft, *time_, metric.value);
}

ProgressReader::Series& ProgressReader::SeriesOf(absl::string_view prefix, const Term& term) {
  const uint64_t hash = prefix.empty() ? term.hash : StableHash(absl::StrCat(prefix, term.name));
  const auto known = series_.find(hash);
  if (known != series_.end()) return known->second;
  if (series_.size() > 2 * kMaxFigureNames) series_.clear();

  Series series = {.name = absl::StrCat(prefix, term.name)};
  series.role = rules_.role_names.Of({.logged = true,
                                      .kind = EventKind::kCounter,
                                      .track = series.name,
                                      .category = rules_.files[file_].name,
                                      .name = series.name});
  auto& names = *state_.progress.mutable_names();
  if (series.role == Role::kNone && std::ranges::find(names, hash) == names.end()) {
    series.refused = std::cmp_greater_equal(names.size(), kMaxFigureNames);
    if (!series.refused) names.Add(hash);
  }
  return series_[hash] = std::move(series);
}

std::optional<uint32_t> ProgressReader::TrackOf(Series& series, EventKind kind) {
  state_.files_matched[file_] = true;
  if (!series.track || series.track_writer != writer_) {
    series.track = state_.writers.FindTrack(writer_, "", kind, series.name, "");
    series.track_writer = writer_;
  }
  if (!series.track) emitter_.Report(log_diagnostics::kTooManyTracks);
  return series.track;
}

}  // namespace tracectl
