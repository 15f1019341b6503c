#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/log/rules/compiled_rules.h"
#include "daemon/formats/log/text/line_cutter.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/log/text/plain_text.h"
#include "daemon/formats/log/writers/launcher_prefix.h"
#include "daemon/model/diagnostics.h"

namespace tracectl {

// A line, or the part of one that was glued to a progress bar.
struct Record {
  uint32_t line = 0;  // In its piece, from 0.
  uint32_t first_match = 0;
  uint32_t match_count = 0;
  uint32_t prefix_bytes = 0;  // 0 if what looks like a node's label may be none.
  // For the general reader: it has one of its cues, or that or the look of a table's row.
  bool has_cue = false;
  bool may_tell_progress = false;
  Subject subject;  // With its secrets masked. May be empty if the line only tells the time.
  Author author;
  Stamp stamp;
};

struct RuleMatch {
  uint32_t rule = 0;
  uint32_t first_group = 0;
  // The pattern took what looks like srun's label as its own text, so it is a time or an id.
  bool covers_label = false;
  bool needs_label = false;  // It matched only once the prefixes had been taken off.
  Stamp time;                // If the rule has a time group, and its text is a time.
  uint32_t first_fields = 0;
};

// What one of a rule's field patterns finds in a line.
struct Fields {
  uint32_t first_group = 0;
  uint32_t count = 0;
  uint32_t groups_each = 0;
  const DiagnosticKind* problem = nullptr;  // Why there may be more.
};

// Finds which rules match the lines of a piece. This is most of the work of reading a log, and
// depends on no earlier line, so several scanners may work on one log at once. The results point
// into the piece, and last until the next call.
class LineScanner {
 public:
  // Keeps the records that match a rule, or tell the time or who writes; with `keep_all`, all.
  void Scan(const CompiledRules& rules, const LinePiece& piece, bool keep_all = false);

  struct Problem {
    const DiagnosticKind* kind;
    uint32_t line;
    uint64_t count;
    size_t next_record;  // It is to be reported before that one is applied.
  };

  const LinePiece& piece() const { return piece_; }
  uint32_t line_ends() const { return line_; }
  uint32_t newlines() const { return line_ - plain_.lone_crs(); }
  std::span<const Record> records() const { return records_; }
  std::span<const Problem> problems() const { return problems_; }
  std::span<const RuleMatch> MatchesOf(const Record& record) const {
    return std::span(matches_).subspan(record.first_match, record.match_count);
  }
  const absl::string_view* GroupsOf(const RuleMatch& match) const {
    return &groups_[match.first_group];
  }
  const Fields& FieldsOf(const RuleMatch& match, uint32_t pattern) const {
    return fields_[match.first_fields + pattern];
  }
  const absl::string_view* GroupsOf(const Fields& fields, uint32_t field) const {
    return &groups_[fields.first_group + field * fields.groups_each];
  }

 private:
  void CollectCandidates(std::span<const LiteralIndex::Hit> hits);
  bool NearFrame() const { return line_ - frame_line_ <= kLinesAfterFrame; }
  void ScanLine(absl::string_view line);
  absl::string_view Repaired(absl::string_view line);
  absl::string_view Masked(Subject line);  // Also takes the secrets off the candidates.
  void ScanRecord(const Subject& subject, bool is_glued);
  Stamp StampOf(const Record& record) const;
  bool TryRule(uint32_t index, const Record& record, absl::string_view message);
  void FindFields(const Pattern& pattern, const Subject& rest);
  absl::string_view* RoomForGroups();
  void Report(const DiagnosticKind& kind, uint64_t count = 1);

  const CompiledRules* rules_ = nullptr;
  const LiteralIndex* literals_ = nullptr;
  bool keep_all_ = false;
  LinePiece piece_;
  PlainText plain_;
  std::vector<LiteralIndex::Hit> hits_;
  uint64_t fingerprint_ = 0;  // Of the rules that the filter has served.
  PrefixFilter prefix_filter_;

  // For the current line.
  uint32_t line_ = 0;
  uint32_t frame_line_ = 0;               // The last that may have been a frame.
  std::span<const uint32_t> candidates_;  // Ascending indexes of rules.
  std::vector<uint32_t> merged_candidates_;
  bool may_have_prefix_ = false;
  bool has_bar_ = false;
  Author bar_author_;  // Of the frame that the current record is glued to.

  std::vector<Record> records_;
  std::vector<RuleMatch> matches_;
  std::vector<Fields> fields_;
  std::vector<absl::string_view> groups_;  // Longer than `groups_used_`, to save filling it.
  size_t groups_used_ = 0;
  std::vector<Problem> problems_;
  std::deque<std::string> rewritten_lines_;
};

}  // namespace tracectl
