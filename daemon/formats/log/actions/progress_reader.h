#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "daemon/formats/log/actions/event_emitter.h"
#include "daemon/formats/log/actions/parser_state.h"
#include "daemon/formats/log/progress/course.h"
#include "daemon/formats/log/progress/table.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/rules/line_scanner.h"

namespace tracectl {

// The general reader: makes steps and counters of the lines that no rule knows. It keeps nothing of
// its own but buffers and caches. All that it is given must outlive it.
class ProgressReader {
 public:
  // `rules` must have a section `progress`. `observer` may be null.
  ProgressReader(const CompiledRules& rules, ParserState& state, EventEmitter& emitter,
                 LogObserver* observer);

  // Returns whether the line tells of progress. `stamped` is the time that it opens with.
  bool Read(const Record& record, std::optional<Moment> stamped);

 private:
  struct Series {
    std::string name;
    Role role = Role::kNone;
    bool refused = false;  // The log has too many names.
    std::optional<uint32_t> track;
    uint32_t track_writer = 0;
  };

  bool ReadLine(const Record& record);
  std::optional<Moment> TimeInHeader();
  std::optional<uint32_t> WriterOf(Author author);
  void AddStep(int64_t step, Course& course);
  void AddFigures(const Course::News& news);
  void AddSample(absl::string_view prefix, const Term& term, const ProgressLine::Metric& metric);
  Series& SeriesOf(absl::string_view prefix, const Term& term);
  std::optional<uint32_t> TrackOf(Series& series, EventKind kind);

  const CompiledRules& rules_;
  const uint32_t file_;
  ParserState& state_;
  EventEmitter& emitter_;
  LogObserver* observer_;
  Glossary glossary_;
  ProgressTable table_;
  Term loss_;
  Series steps_;
  absl::flat_hash_map<uint64_t, Series> series_;  // By the hash of the name.

  // The current line.
  std::vector<Figure> figures_;
  ProgressLine line_;
  absl::string_view text_;
  uint32_t writer_ = 0;
  log_state::Memory* memory_ = nullptr;
  std::optional<Moment> time_;
  std::string args_;
};

}  // namespace tracectl
