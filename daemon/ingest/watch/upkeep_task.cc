#include "daemon/ingest/watch/upkeep_task.h"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/watch/family_task.h"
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

UpkeepTask::UpkeepTask(TaskPool* pool) : Task("the rule file", kOwnDevice), pool_(pool) {}

void UpkeepTask::Configure(std::string rules_path, std::string rules_text,
                           IngestSettings settings) {
  const absl::MutexLock lock(&mu_);
  rules_path_ = std::move(rules_path);
  rules_text_ = std::move(rules_text);
  problem_.clear();
  pool_->set_settings(std::move(settings));
}

std::string UpkeepTask::problem() const {
  const absl::MutexLock lock(&mu_);
  return problem_;
}

void UpkeepTask::Run(TaskRun& run) {
  ReloadRules();
  for (const FamilyKey& copy : pool_->registry().TakeFormerCopies()) {
    if (pool_->families().IsHeld(copy)) Survey(copy, run);
  }
  if (run.awaited() || SteadyNow() - tended_at_ >= pool_->SweepInterval()) TendSources(run);
  run.PollWithin(absl::Seconds(1));
}

void UpkeepTask::ReloadRules() {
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
  IngestSettings settings = *pool_->settings();
  settings.reader.rule_file = std::make_shared<RuleSet>(*std::move(rules));
  pool_->set_settings(std::move(settings));
}

void UpkeepTask::Survey(const FamilyKey& family, const TaskRun& run) {
  const std::shared_ptr<FamilyTask> task = pool_->TaskFor(family);
  task->RequestSurvey();
  pool_->scheduler().Wake(task, run.waiters);
}

void UpkeepTask::TendSources(const TaskRun& run) {
  const SteadyTime now = tended_at_ = SteadyNow();
  absl::flat_hash_map<uint64_t, SteadyTime> orphaned_at;
  for (const SourceSummary& source : pool_->registry().store().Summaries()) {
    const bool active = source.state == SourceState::kLive || source.state == SourceState::kLoading;
    if (!active && !source.history.damaged && !source.history.hidden) continue;
    const std::optional<FamilyKey> family = pool_->registry().FamilyOf(source.id);
    if (!family) continue;
    const bool orphan = !pool_->families().IsHeld(*family);
    if (orphan && source.history.hidden) {
      const SteadyTime since = orphaned_at_.try_emplace(source.id, now).first->second;
      if (now - since < kRememberDroppedFor || !pool_->families().TryErase(source.id)) {
        orphaned_at[source.id] = since;
      }
    } else if (orphan ? active && now - started_at_ > kClaimWithin : source.history.damaged) {
      Survey(*family, run);
    }
  }
  orphaned_at_ = std::move(orphaned_at);
}

}  // namespace tracectl
