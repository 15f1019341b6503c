#include "daemon/ingest/jobs/caretaker.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/jobs/file_job.h"
#include "spdlog/spdlog.h"
#include "util/system/file.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

// After a start, the watches have this long to find their files again.
constexpr absl::Duration kClaimWithin = absl::Seconds(5);
// A dropped source is remembered so that its file is not read again, and a mount may be away a
// while.
constexpr absl::Duration kRememberDroppedFor = absl::Hours(7 * 24);
constexpr uint64_t kOwnDevice = UINT64_MAX;

}  // namespace

bool TryErase(IngestContext& context, uint64_t id) {
  const std::optional<FamilyKey> family = context.registry().FamilyOf(id);
  const auto loan = family ? FileJob::Borrow(context.JobFor(*family)) : std::nullopt;
  if (loan) context.registry().Erase(id);
  return loan.has_value();
}

Caretaker::Caretaker(IngestContext* context)
    : Job("the rule file", kOwnDevice), context_(context) {}

void Caretaker::Configure(std::string rules_path, std::string rules_text, IngestSettings settings) {
  const absl::MutexLock lock(&mu_);
  rules_path_ = std::move(rules_path);
  rules_text_ = std::move(rules_text);
  problem_.clear();
  Apply(std::move(settings));
}

std::string Caretaker::problem() const {
  const absl::MutexLock lock(&mu_);
  return problem_;
}

Next Caretaker::Run(const Turn& turn) {
  ReloadRules();
  if (turn.urgent() || SteadyNow() - tended_at_ >= context_->SweepInterval()) TendSources(turn);
  return {.poll = absl::Seconds(1)};
}

void Caretaker::ReloadRules() {
  std::string path;
  {
    const absl::MutexLock lock(&mu_);
    path = rules_path_;
  }
  std::error_code ignored;
  if (path.empty() || std::filesystem::is_fifo(path, ignored)) return;  // A pipe reads only once.
  const absl::StatusOr<std::string> text = ReadWholeFile(path, kMaxRuleFileBytes);

  const absl::MutexLock lock(&mu_);
  if (path != rules_path_ || (text.ok() && *text == rules_text_)) return;
  rules_text_ = text.value_or("");
  absl::StatusOr<RuleSet> rules = text.ok() ? RuleSet::FromYaml(*text, path) : text.status();
  problem_ =
      rules.ok() ? "" : absl::StrCat(rules.status().message(), "; the earlier rules still apply");
  if (!rules.ok()) return;
  spdlog::info("{} has changed", path);
  IngestSettings settings = *context_->settings();
  settings.rule_file = std::make_shared<RuleSet>(*std::move(rules));
  Apply(std::move(settings));
}

void Caretaker::Apply(IngestSettings settings) {
  context_->set_settings(std::move(settings));
  for (const std::shared_ptr<FileJob>& job : context_->Jobs()) {
    job->RequestSurvey();
    context_->scheduler().Wake(job);
  }
}

void Caretaker::TendSources(const Turn& turn) {
  const SteadyTime now = tended_at_ = SteadyNow();
  absl::flat_hash_map<uint64_t, SteadyTime> orphaned_at;
  for (const SourceSummary& source : context_->store().Summaries()) {
    const bool active = source.state == SourceState::kLive || source.state == SourceState::kLoading;
    if (!active && !source.history.damaged && !source.history.hidden) continue;
    const std::optional<FamilyKey> family = context_->registry().FamilyOf(source.id);
    if (!family) continue;
    const bool orphan = !context_->HasJob(*family);
    if (orphan && source.history.hidden) {
      const SteadyTime since = orphaned_at_.try_emplace(source.id, now).first->second;
      if (now - since < kRememberDroppedFor || !TryErase(*context_, source.id)) {
        orphaned_at[source.id] = since;
      }
    } else if (orphan ? active && now - started_at_ > kClaimWithin : source.history.damaged) {
      const std::shared_ptr<FileJob> job = context_->JobFor(*family);
      job->RequestSurvey();
      context_->scheduler().Wake(job, turn.tickets);
    }
  }
  orphaned_at_ = std::move(orphaned_at);
}

}  // namespace tracectl
