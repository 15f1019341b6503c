#include "daemon/formats/log/line_scanner.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "daemon/formats/log/log_diagnostics.h"
#include "util/utf8.h"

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
  for (const absl::string_view mark : {"%|", "| ", " [", "<", "]"}) {
    at = line.find(mark, at);
    if (at == absl::string_view::npos) return line.size();
    at += mark.size();
  }
  return at;
}

}  // namespace

void LineScanner::Scan(const CompiledRules& rules, const LinePiece& piece, bool keep_all) {
  rules_ = &rules;
  literals_ = &rules.literals();
  keep_all_ = keep_all;
  piece_ = piece;
  line_ = 0;
  records_.clear();
  matches_.clear();
  groups_used_ = 0;
  problems_.clear();
  repaired_lines_.clear();
  if (piece.skips_long_line) Report(log_diagnostics::kLongLine);
  if (piece.offset == 0 &&
      (absl::StartsWith(piece.bytes, "\xFF\xFE") || absl::StartsWith(piece.bytes, "\xFE\xFF"))) {
    Report(log_diagnostics::kUtf16);
  }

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
  Author author;
  if (candidates_.empty()) return ScanRecord({.text = line}, &author);

  const bool has_bar = candidates_.back() == rules_->rules.size();
  if (has_bar) candidates_ = candidates_.first(candidates_.size() - 1);
  Subject rest = ToSubject(line);
  while (!rest.text.empty()) {
    const size_t length = has_bar ? ProgressFrameLength(rest.text) : rest.text.size();
    ScanRecord({rest.text.substr(0, length), rest.ascii}, &author);
    rest.text.remove_prefix(length);
  }
}

Subject LineScanner::ToSubject(absl::string_view line) {
  if (IsAllAscii(line)) return {.text = line, .ascii = true};
  if (simdjson::validate_utf8(line.data(), line.size())) return {.text = line};
  Report(log_diagnostics::kInvalidUtf8);
  return {.text = repaired_lines_.emplace_back(ToValidUtf8(line))};
}

void LineScanner::ScanRecord(Subject subject, Author* author) {
  const absl::string_view message = StripLauncherPrefixes(subject.text, author);
  const auto first_match = static_cast<uint32_t>(matches_.size());
  for (const uint32_t rule : candidates_) {
    const bool previous_matched = matches_.size() > first_match && matches_.back().rule + 1 == rule;
    if (previous_matched && rules_->rules[rule].unless_previous_matched) continue;
    if (TryRule(rule, subject, message)) {
      const absl::string_view matched = groups_[matches_.back().first_group];
      matches_.back().covers_label =
          author->task >= 0 && matched.data() < subject.text.data() + subject.text.find(':');
    }
  }
  const auto match_count = static_cast<uint32_t>(matches_.size() - first_match);
  const std::optional<Stamp> stamp =
      rules_->reads_stamps ? FindLeadingStamp(message) : std::nullopt;
  const bool new_author =
      !author->unknown() && (records_.empty() || records_.back().author != *author);
  if (match_count > 0 || stamp || new_author || keep_all_) {
    records_.push_back({line_, first_match, match_count, subject, *author, stamp});
  }
}

bool LineScanner::TryRule(uint32_t index, Subject whole, absl::string_view message) {
  const Rule& rule = rules_->rules[index];
  if (groups_.size() < groups_used_ + kMaxPatternGroups) {
    groups_.resize(2 * groups_used_ + kMaxPatternGroups);
  }
  absl::string_view* groups = &groups_[groups_used_];
  SearchResult result = rule.pattern.Search(whole, 0, groups);
  // Let ^ match after the prefixes too, so that a rule works under any launcher.
  if (result == SearchResult::kNoMatch && message.size() < whole.text.size()) {
    result = rule.pattern.Search({message, whole.ascii}, 0, groups);
  }
  if (result == SearchResult::kTooCostly) Report(log_diagnostics::kCostlyPattern);
  if (result != SearchResult::kMatch) return false;

  matches_.push_back({.rule = index, .first_group = static_cast<uint32_t>(groups_used_)});
  if (rule.time_group) matches_.back().time = rule.time_format.Parse(groups[*rule.time_group]);
  groups_used_ += rule.pattern.group_count();
  return true;
}

void LineScanner::Report(const DiagnosticKind& kind, uint64_t count) {
  problems_.push_back({&kind, line_, count, records_.size()});
}

}  // namespace tracectl
