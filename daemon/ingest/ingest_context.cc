#include "daemon/ingest/ingest_context.h"

#include <algorithm>
#include <utility>

#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/files/folder.h"
#include "daemon/ingest/jobs/file_job.h"

namespace tracectl {

bool IngestSettings::Allows(absl::string_view real_path) const {
  return allowed_roots.empty() || std::ranges::any_of(allowed_roots, [&](const std::string& root) {
           return IsBeneath(real_path, root);
         });
}

IngestContext::IngestContext(Store* store, IngestOptions options)
    : store_(store),
      options_(std::move(options)),
      settings_(std::make_shared<IngestSettings>()),
      registry_(store),
      // Someone is waiting for a private daemon, whereas a resident one sits beside a job.
      scheduler_({.yield_heavy_work = !store->options().state_dir.empty(),
                  .stuck_after = options_.stuck_after}) {}

std::shared_ptr<const IngestSettings> IngestContext::settings() const {
  const absl::MutexLock lock(&mu_);
  return settings_;
}

void IngestContext::set_settings(IngestSettings settings) {
  const absl::MutexLock lock(&mu_);
  settings_ = std::make_shared<IngestSettings>(std::move(settings));
}

std::shared_ptr<FileJob> IngestContext::JobFor(const FamilyKey& family, uint64_t device) {
  const absl::MutexLock lock(&mu_);
  std::weak_ptr<FileJob>& known = jobs_[family];
  std::shared_ptr<FileJob> job = known.lock();
  if (!job) known = job = std::make_shared<FileJob>(this, family, device);
  return job;
}

bool IngestContext::HasJob(const FamilyKey& family) const {
  const absl::MutexLock lock(&mu_);
  return jobs_.contains(family);
}

std::vector<std::shared_ptr<FileJob>> IngestContext::Jobs() const {
  std::vector<std::shared_ptr<FileJob>> alive;
  const absl::MutexLock lock(&mu_);
  for (const auto& [family, known] : jobs_) {
    if (std::shared_ptr<FileJob> job = known.lock()) alive.push_back(std::move(job));
  }
  return alive;
}

std::vector<std::shared_ptr<FileJob>> IngestContext::JobsOfRotations(
    const FamilyKey& family) const {
  std::vector<std::shared_ptr<FileJob>> alive;
  const absl::MutexLock lock(&mu_);
  for (auto known = jobs_.upper_bound(family);
       known != jobs_.end() && known->first.path.starts_with(family.path); ++known) {
    const auto [directory, name] = SplitPath(known->first.path);
    if (known->first.scope != family.scope ||
        JoinPath(directory, RotationStem(name)) != family.path)
      continue;
    if (std::shared_ptr<FileJob> job = known->second.lock()) alive.push_back(std::move(job));
  }
  return alive;
}

void IngestContext::RemoveJob(const FamilyKey& family) {
  const absl::MutexLock lock(&mu_);
  const auto known = jobs_.find(family);
  if (known != jobs_.end() && known->second.expired()) jobs_.erase(known);
}

absl::Duration IngestContext::SweepInterval() const {
  return std::max(absl::Milliseconds(500), swept_entries_.load() * absl::Milliseconds(1));
}

absl::Status IngestContext::CheckWritable() {
  absl::Status status = store_->writable();
  if (!status.ok()) NoteSetback();
  return status;
}

}  // namespace tracectl
