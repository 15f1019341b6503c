#include "daemon/ingest/watch/task_pool.h"

#include <algorithm>
#include <utility>

#include "daemon/ingest/watch/family_task.h"

namespace tracectl {

TaskPool::TaskPool(FamilyTable* families, IngestOptions options)
    : families_(families),
      options_(std::move(options)),
      settings_(std::make_shared<IngestSettings>()),
      notifier_([this] {
        return std::clamp(registry().pacing().rest() / 4, absl::Milliseconds(1),
                          absl::Milliseconds(50));
      }),
      // Someone is waiting for a private daemon, whereas a standing one sits beside a job.
      scheduler_({.yield_heavy_work = !registry().store().options().state_dir.empty(),
                  .stuck_after = options_.stuck_after}) {}

std::shared_ptr<const IngestSettings> TaskPool::settings() const {
  const absl::MutexLock lock(&mu_);
  return settings_;
}

void TaskPool::set_settings(IngestSettings settings) {
  {
    const absl::MutexLock lock(&mu_);
    settings_ = std::make_shared<IngestSettings>(std::move(settings));
  }
  for (const std::shared_ptr<FamilyTask>& task : FamilyTasks()) {
    task->RequestSurvey();
    scheduler_.Wake(task);
  }
}

std::shared_ptr<FamilyTask> TaskPool::TaskFor(const FamilyKey& family, uint64_t device) {
  const absl::MutexLock lock(&mu_);
  std::weak_ptr<FamilyTask>& known = tasks_[family];
  std::shared_ptr<FamilyTask> task = known.lock();
  if (!task) known = task = std::make_shared<FamilyTask>(this, family, device);
  return task;
}

std::vector<std::shared_ptr<FamilyTask>> TaskPool::FamilyTasks() const {
  std::vector<std::shared_ptr<FamilyTask>> alive;
  const absl::MutexLock lock(&mu_);
  for (const auto& [family, known] : tasks_) {
    if (std::shared_ptr<FamilyTask> task = known.lock()) alive.push_back(std::move(task));
  }
  return alive;
}

void TaskPool::RemoveTask(const FamilyKey& family) {
  const absl::MutexLock lock(&mu_);
  const auto known = tasks_.find(family);
  if (known != tasks_.end() && known->second.expired()) tasks_.erase(known);
}

absl::Duration TaskPool::SweepInterval() const {
  return std::max(absl::Milliseconds(500), swept_entries_.load() * absl::Milliseconds(1));
}

}  // namespace tracectl
