#include "daemon/log_tools/test_rules.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/formats/log/actions/rule_interpreter.h"
#include "daemon/log_tools/line_shapes.h"
#include "daemon/log_tools/log_input.h"
#include "daemon/log_tools/log_warnings.h"
#include "util/status_macros.h"
#include "util/text/units.h"

namespace tracectl {
namespace {

constexpr uint64_t kMaxTestWarningsPerKind = 3;

std::string EventInWords(const Event& event, absl::TimeZone zone) {
  std::string words(event.name);
  if (event.kind == EventKind::kCounter) absl::StrAppend(&words, " = ", FormatValue(event.value));
  absl::StrAppend(&words, event.kind == EventKind::kSlice ? " from " : " at ",
                  FormatDateTime(event.start_ns, 3, zone));
  if (event.kind == EventKind::kSlice && event.dur_ns != kOpenDuration) {
    absl::StrAppend(&words, " for ", FormatDuration(event.dur_ns));
  }
  return absl::StrCat(words, event.args.empty() ? "" : " ", event.args);
}

// Credits the lines and events of one log to their rules.
class RuleTally : public LogSink, public LogWarnings {
 public:
  RuleTally(const NamedLog& log, std::span<v1::RuleReport> reports, LineShapeCounter& unmatched)
      : LogWarnings(log.name(), kMaxTestWarningsPerKind),
        log_(log),
        reports_(reports),
        unmatched_(unmatched) {}

  uint64_t lines_unmatched() const { return lines_unmatched_; }

  void OnUnmatched(const Record& record, uint64_t line) override {
    ++lines_unmatched_;
    unmatched_.Add(log_.name(), line, record);
  }

  void OnRule(uint32_t rule, uint64_t line, absl::string_view text) override {
    report_ = &reports_[rule];
    report_->set_lines_matched(report_->lines_matched() + 1);
    if (!report_->has_first_line()) {
      *report_->mutable_first_line() = DescribeLine(log_.name(), line, text);
    }
  }

  void Add(const Event& event) override {
    report_->set_events(report_->events() + 1);
    if (report_->events() > 1) return;
    const LogContext& context = log_.context();
    report_->set_first_event(EventInWords(event, context.zone.value_or(context.default_zone)));
  }
  void Close(const Event& slice) override { Add(slice); }
  void Abandon(const EventKey& /*slice*/) override {}

 private:
  const NamedLog& log_;
  std::span<v1::RuleReport> reports_;
  LineShapeCounter& unmatched_;
  uint64_t lines_unmatched_ = 0;
  v1::RuleReport* report_ = nullptr;
};

class RuleTester {
 public:
  explicit RuleTester(const CompiledRules& rules) : rules_(rules), reports_(rules.rules.size()) {
    response_.mutable_warnings()->Add(rules.warnings.begin(), rules.warnings.end());
  }

  absl::Status Read(NamedLog& log, const Cancellation& cancellation) {
    ParserState state(rules_);
    RuleTally tally(log, reports_, unmatched_);
    RuleInterpreter interpreter(rules_, state, log.context(), tally, &tally);
    const auto apply = [&](std::span<const LineScanner> pieces, size_t /*slot*/) {
      for (const LineScanner& scanned : pieces) {
        response_.set_lines(response_.lines() + scanned.records().size());
        interpreter.Apply(scanned);
      }
    };
    const auto go_on = [&](size_t /*slot*/) { return cancellation.Check(); };
    RETURN_IF_ERROR(log.Scan(rules_, /*keep_all=*/true, {apply, go_on}));
    interpreter.EndFile();
    tally.Finish(state);
    lines_unmatched_ += tally.lines_unmatched();
    for (std::string& warning : tally.Take()) response_.add_warnings(std::move(warning));
    if (!log.damage().ok()) response_.add_warnings(std::string(log.damage().message()));
    return absl::OkStatus();
  }

  v1::TestRulesResponse Finish(size_t max_shapes) && {
    response_.set_lines_matched(response_.lines() - lines_unmatched_);
    for (size_t index = 0; index < reports_.size(); ++index) {
      const Rule& rule = rules_.rules[index];
      const bool is_users_own = rule.file == 0;
      if (!is_users_own && reports_[index].lines_matched() == 0) continue;
      v1::RuleReport& report = *response_.add_rules() = std::move(reports_[index]);
      report.set_file(rules_.files[rule.file].name);
      report.set_line(rule.line);
      report.set_label(rule.label);
    }
    for (v1::LineShape& shape : unmatched_.Top(max_shapes)) {
      *response_.add_unmatched() = std::move(shape);
    }
    return std::move(response_);
  }

 private:
  const CompiledRules& rules_;
  std::vector<v1::RuleReport> reports_;
  LineShapeCounter unmatched_;
  uint64_t lines_unmatched_ = 0;
  v1::TestRulesResponse response_;
};

}  // namespace

absl::StatusOr<v1::TestRulesResponse> TestRules(const v1::TestRulesRequest& request,
                                                const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(const RuleSet rules, RulesOf(request.input()));
  RuleTester tester(rules.compiled());
  for (const std::string& path : request.input().paths()) {
    ASSIGN_OR_RETURN(NamedLog log, NamedLog::Open(path, request.input()));
    RETURN_IF_ERROR(tester.Read(log, cancellation));
  }
  return std::move(tester).Finish(request.max_shapes());
}

}  // namespace tracectl
