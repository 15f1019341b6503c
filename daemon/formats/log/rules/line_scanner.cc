#include "daemon/formats/log/rules/line_scanner.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/strings/strip.h"
#include "daemon/formats/log/progress/figures.h"
#include "daemon/formats/log/text/log_diagnostics.h"
#include "daemon/formats/log/text/log_limits.h"
#include "daemon/formats/syntax/text_diagnostics.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

bool IsAllAscii(absl::string_view text) {
  uint64_t seen = 0;
  size_t at = 0;
  for (uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, text.data() + at, sizeof word);
    seen |= word;
  }
  for (; at < text.size(); ++at) seen |= static_cast<unsigned char>(text[at]);
  return (seen & 0x8080'8080'8080'8080) == 0;
}

// tqdm draws " 15%|##  | 50/339 [06:15<34:10, 7.09s/it]" with no newline, so whatever is printed
// next lands behind it. Returns where the frame ends, or the whole length if there is none.
size_t ProgressFrameLength(absl::string_view line) {
  size_t at = 0;
  // One of unknown length, as Lightning draws for validation, has no percentage.
  if (const size_t idle = line.find("?it/s]"); idle < line.find("%|")) return idle + 6;
  for (const absl::string_view mark : {"%|", "| ", " [", "<", "]"}) {
    at = line.find(mark, at);
    if (at == absl::string_view::npos) return line.size();
    at += mark.size();
  }
  return at;
}

}  // namespace

void LineScanner::Scan(const CompiledRules& rules, const LinePiece& piece, bool keep_all) {
  if (std::exchange(fingerprint_, rules.fingerprint) != rules.fingerprint) prefix_filter_ = {};
  rules_ = &rules;
  literals_ = &rules.literals();
  keep_all_ = keep_all;
  piece_ = piece;
  line_ = 0;
  frame_line_ = 0;  // The last piece may have ended with one.
  records_.clear();
  matches_.clear();
  fields_.clear();
  groups_used_ = 0;
  problems_.clear();
  rewritten_lines_.clear();
  if (piece.skips_long_line) Report(log_diagnostics::kLongLine);

  plain_.Assign(piece.bytes);
  const absl::string_view text = plain_.text();
  literals_->Search(text, &hits_);
  const bool every_line = keep_all || rules.reads_stamps || !literals_->unindexed().empty();
  auto hit = hits_.cbegin();
  auto nul_run = plain_.nul_runs().begin();
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.find('\n', at), text.size());
    const auto first_hit = hit;
    while (hit != hits_.cend() && hit->end <= end) ++hit;
    if (end > at && (every_line || hit != first_hit)) {
      CollectCandidates({first_hit, hit});
      ScanLine(text.substr(at, end - at));
    }
    if (nul_run != plain_.nul_runs().end() && nul_run->at == end) {
      Report(log_diagnostics::kNulBytes, (nul_run++)->length);
    } else {
      ++line_;
    }
    at = end + 1;
  }
}

void LineScanner::CollectCandidates(std::span<const LiteralIndex::Hit> hits) {
  candidates_ = literals_->unindexed();
  if (hits.empty()) return;
  if (hits.size() == 1 && candidates_.empty()) {
    candidates_ = literals_->RegexesOf(hits[0]);
    return;
  }
  merged_candidates_.assign(candidates_.begin(), candidates_.end());
  for (const LiteralIndex::Hit& hit : hits) {
    for (const uint32_t rule : literals_->RegexesOf(hit)) {
      const auto place = std::ranges::lower_bound(merged_candidates_, rule);
      if (place == merged_candidates_.end() || *place != rule)
        merged_candidates_.insert(place, rule);
    }
  }
  candidates_ = merged_candidates_;
}

void LineScanner::ScanLine(absl::string_view line) {
  absl::ConsumePrefix(&line, "\xEF\xBB\xBF");
  may_have_prefix_ = prefix_filter_.MayHavePrefix(*rules_->prefixes, line);
  if (candidates_.empty() && !may_have_prefix_ && !keep_all_ && !NearFrame() &&
      !(rules_->progress && BeginsLikeRow(line))) {  // As most lines are.
    if (const Stamp stamp = FindLeadingStamp(line)) {
      records_.push_back({.line = line_, .stamp = stamp});
    }
    return;
  }
  const bool ascii = IsAllAscii(line);
  if (!ascii) line = Repaired(line);
  line = Masked({line, ascii});
  has_bar_ = !candidates_.empty() && candidates_.back() == rules_->progress_bar();
  if (!has_bar_) return ScanRecord({line, ascii}, /*is_glued=*/false);

  candidates_ = candidates_.first(candidates_.size() - 1);
  for (bool is_glued = false; !line.empty(); is_glued = true) {
    const size_t length = ProgressFrameLength(line);
    ScanRecord({line.substr(0, length), ascii}, is_glued);
    line.remove_prefix(length);
  }
}

absl::string_view LineScanner::Repaired(absl::string_view line) {
  if (simdjson::validate_utf8(line.data(), line.size())) return line;
  if (!candidates_.empty()) Report(text_diagnostics::kInvalidUtf8);
  return rewritten_lines_.emplace_back(ToValidUtf8(line));
}

// No rule sees a secret, so none can get into an event or the saved state.
absl::string_view LineScanner::Masked(Subject line) {
  const auto secrets = std::ranges::lower_bound(candidates_, rules_->first_secret());
  for (const uint32_t regex : std::span(secrets, candidates_.end())) {
    if (auto masked = rules_->secrets[regex - rules_->first_secret()].Mask(line)) {
      line.text = rewritten_lines_.emplace_back(*std::move(masked));
    }
  }
  candidates_ = {candidates_.begin(), secrets};
  return line.text;
}

// Records and matches are filled in where they lie: copying them took a tenth of all the time.
void LineScanner::ScanRecord(const Subject& subject, bool is_glued) {
  Record& record = records_.emplace_back();
  record.line = line_;
  record.first_match = matches_.size();
  record.subject = subject;
  if (is_glued) record.author = bar_author_;
  Stamp relayed;
  const absl::string_view message = may_have_prefix_ || is_glued
                                        ? rules_->prefixes->Strip(subject, &record.author, &relayed)
                                        : subject.text;
  if (has_bar_ && !is_glued) bar_author_ = record.author;
  if (!record.author.node_in_doubt) record.prefix_bytes = subject.text.size() - message.size();
  for (const uint32_t rule : candidates_) {
    if (rules_->progress && rule == rules_->progress->rule) {
      record.has_cue = true;
      continue;
    }
    const bool previous_matched = record.match_count > 0 && matches_.back().rule + 1 == rule;
    if (previous_matched && rules_->rules[rule].unless_previous_matched) continue;
    record.match_count += TryRule(rule, record, message);
  }
  if (rules_->reads_stamps) record.stamp = relayed ? relayed : StampOf(record);
  if (NearFrame()) {
    for (const uint32_t rule : rules_->after_frame)
      record.match_count += TryRule(rule, record, message);
  }
  record.may_tell_progress = record.has_cue || (rules_->progress && BeginsLikeRow(message));
  if (record.match_count > 0 || record.stamp || record.may_tell_progress || keep_all_) return;
  const bool is_new_author = !record.author.unknown() && !record.author.node_in_doubt &&
                             (records_.size() == 1 || records_.end()[-2].author != record.author);
  if (!is_new_author) records_.pop_back();
}

Stamp LineScanner::StampOf(const Record& record) const {
  const absl::string_view line = record.subject.text;
  const Stamp leading = FindLeadingStamp(line.substr(record.prefix_bytes));
  if (leading || record.match_count == 0) return leading;
  return FindStampInHeader(line, GroupsOf(MatchesOf(record)[0])->data() - line.data());
}

bool LineScanner::TryRule(uint32_t index, const Record& record, absl::string_view message) {
  const Rule& rule = rules_->rules[index];
  absl::string_view* groups = RoomForGroups();
  const absl::string_view line = record.subject.text;
  SearchResult result = rule.pattern.Search(record.subject, 0, groups);
  // Let ^ match after the prefixes too, so that a rule works under any launcher.
  const bool needs_label = result == SearchResult::kNoMatch && message.size() < line.size();
  if (needs_label) result = rule.pattern.Search({message, record.subject.ascii}, 0, groups);
  if (result == SearchResult::kTooCostly) Report(log_diagnostics::kCostlyPattern);
  if (result != SearchResult::kMatch) return false;

  if (rule.gives_frame) frame_line_ = line_;
  RuleMatch& match = matches_.emplace_back();
  match.rule = index;
  match.needs_label = needs_label;
  match.first_group = std::exchange(groups_used_, groups_used_ + rule.pattern.group_count());
  if (record.author.task_in_doubt && groups[0].data() < message.data()) {
    match.covers_label = groups[0].data() < line.data() + line.find(':');
  }
  if (rule.time_group) match.time = rule.time_format.Parse(groups[*rule.time_group]);

  match.first_fields = fields_.size();
  const Subject rest = {line.substr(groups[0].end() - line.begin()), record.subject.ascii};
  for (const Pattern& pattern : rule.field_patterns) FindFields(pattern, rest);
  return true;
}

void LineScanner::FindFields(const Pattern& pattern, const Subject& rest) {
  Fields& fields = fields_.emplace_back(groups_used_, 0, pattern.group_count());
  for (size_t from = 0; fields.problem == nullptr;) {
    absl::string_view* groups = RoomForGroups();
    const SearchResult result = pattern.Search(rest, from, groups);
    if (result == SearchResult::kTooCostly) fields.problem = &log_diagnostics::kCostlyPattern;
    if (result != SearchResult::kMatch || groups[0].empty()) return;
    if (fields.count == kMaxFieldsPerLine) {
      fields.problem = &log_diagnostics::kTooManyFields;
    } else {
      ++fields.count;
      groups_used_ += fields.groups_each;
      from = groups[0].end() - rest.text.begin();
    }
  }
}

absl::string_view* LineScanner::RoomForGroups() {
  if (groups_.size() < groups_used_ + kMaxPatternGroups) {
    groups_.resize(2 * groups_used_ + kMaxPatternGroups);
  }
  return &groups_[groups_used_];
}

void LineScanner::Report(const DiagnosticKind& kind, uint64_t count) {
  problems_.push_back({&kind, line_, count, records_.size()});
}

}  // namespace tracectl
