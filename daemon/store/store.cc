#include "daemon/store/store.h"

#include <algorithm>
#include <condition_variable>
#include <iterator>
#include <set>
#include <stop_token>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "daemon/store/catalog/catalog.h"
#include "daemon/store/segment/segment_builder.h"
#include "daemon/store/upkeep.h"
#include "spdlog/spdlog.h"
#include "util/status_macros.h"
#include "util/system/default_paths.h"

namespace tracectl {
namespace {

// Smaller segments live on the heap and in the catalog, which spares each a mapping and a sync.
constexpr size_t kSmallSegmentBytes = 32 << 10;
constexpr size_t kSmallPrivateSegmentBytes = 256 << 10;
// Of one source, the most that waits on the heap for a checkpoint.
constexpr uint64_t kMaxHeldBytes = 48 << 20;
// Looking for old and damaged segments takes a fixed share of a core.
constexpr absl::Duration kReviewPerSource = absl::Milliseconds(2);

// So all followers together wake at most 2,000 times a second.
constexpr absl::Duration kRestPerFollower = absl::Microseconds(500);
constexpr absl::Duration kCancellationPoll = absl::Milliseconds(250);
constexpr size_t kRememberedChanges = 4096;

Retention RetentionOf(const StoreOptions& options) {
  const int64_t age_ns = absl::ToInt64Nanoseconds(options.retention_time);
  return {.max_bytes = options.retention_bytes > 0 ? options.retention_bytes : UINT64_MAX,
          .max_age_ns = age_ns > 0 ? age_ns : kMaxTime};
}

// Whether merging it with others would save little. A few lines of each of many ranks are large
// too, but only because every strip has a header.
bool IsFullGrown(const Segment& segment) {
  constexpr size_t kLeastBytes = 1 << 20;
  constexpr size_t kLeastBytesPerStrip = 512;
  return segment.bytes().size() >=
         std::max(kLeastBytes, kLeastBytesPerStrip * segment.strips().size());
}

// Destroying the result cancels the work, and waits for it.
std::jthread RunPeriodically(absl::Duration rest, std::function<void(const Cancellation&)> work) {
  return std::jthread([rest, work = std::move(work)](const std::stop_token& stop) {
    const auto stopped = [&] { return stop.stop_requested(); };
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any resting;
    while (!resting.wait_for(lock, stop, absl::ToChronoNanoseconds(rest), stopped)) {
      work(Cancellation(stopped));
    }
  });
}

}  // namespace

Store::Store(StoreOptions options) : options_(std::move(options)) {}

absl::StatusOr<std::unique_ptr<Store>> Store::Open(StoreOptions options) {
  const bool is_private = options.state_dir.empty();
  if (is_private) {
    options.retention_bytes = options.min_free_bytes = 0;
    options.retention_time = absl::ZeroDuration();
    options.file_system = UnnamedFilesIn(ScratchDir());
  } else if (!options.file_system) {
    ASSIGN_OR_RETURN(options.file_system, OpenStateDirectory(options.state_dir));
  }
  std::unique_ptr<Store> store(new Store(std::move(options)));
  if (!is_private) {
    RETURN_IF_ERROR(WithContext("state directory " + store->options_.state_dir, store->Load()));
  }
  if (store->options_.commit_interval != absl::InfiniteDuration()) store->StartThreads();
  return store;
}

absl::Status Store::Load() {
  if (options_.migrate) RETURN_IF_ERROR(options_.migrate(options_.file_system));
  auto catalog = std::make_unique<Catalog>(options_.file_system);
  RETURN_IF_ERROR(catalog->Load());
  const absl::MutexLock lock(&mu_);
  for (const auto& [id, source] : catalog->sources()) sources_.emplace(id, SourceEntry(source));
  settings_ = catalog->settings();
  next_segment_id_ = catalog->last_segment_id() + 1;
  catalog_was_damaged_ = catalog->found_damage();
  catalog_ = std::move(catalog);
  return absl::OkStatus();
}

void Store::StartThreads() {
  merger_ = RunPeriodically(options_.commit_interval,
                            [this](const Cancellation& cancellation) { Merge(cancellation); });
  if (!catalog_) return;
  committer_ = RunPeriodically(options_.commit_interval, [this](const Cancellation&) {
    Commit(/*thorough=*/false).IgnoreError();  // It shows in usage().
  });
}

Store::~Store() {
  merger_ = {};
  committer_ = {};
  Commit().IgnoreError();  // What is not committed is read again.
}

std::shared_ptr<const Snapshot> Store::snapshot() const {
  const absl::MutexLock lock(&mu_);
  if (!snapshot_) {
    auto snapshot = std::make_shared<Snapshot>();
    snapshot->version = version_;
    snapshot->sources.reserve(sources_.size());
    for (const auto& [id, entry] : sources_) {
      if (entry.durable().history.listed()) snapshot->sources.push_back(entry.view());
    }
    snapshot_ = std::move(snapshot);
  }
  return snapshot_;
}

absl::StatusOr<std::shared_ptr<const Snapshot>> Store::AwaitChanges(
    uint64_t version, const Cancellation& cancellation) const {
  const int followers = ++followers_;
  const absl::Cleanup leave = [this] { --followers_; };
  if (version != 0) absl::SleepFor(followers * kRestPerFollower);
  while (true) {
    RETURN_IF_ERROR(cancellation.Check());
    const absl::MutexLock lock(&mu_);
    if (version_ <= version) changed_.WaitUntil(&mu_, SteadyNow() + kCancellationPoll);
    if (version_ <= version) continue;
    if (version_ - version > changed_ids_.size()) break;
    auto changed = std::make_shared<Snapshot>(Snapshot{version_, {}, /*whole=*/false});
    const std::set<uint64_t> ids(changed_ids_.end() - (version_ - version), changed_ids_.end());
    for (const uint64_t id : ids) changed->sources.push_back(sources_.at(id).view());
    return changed;
  }
  return snapshot();
}

StoreUsage Store::usage() const {
  StoreUsage usage;
  if (const absl::Status status = writable(); !status.ok()) {
    usage.problems.emplace_back(status.message());
  }
  const absl::MutexLock lock(&mu_);
  std::vector<absl::string_view> crowded_out;
  for (const auto& [id, entry] : sources_) {
    const SourceHistory& history = entry.durable().history;
    usage.dropped_events += history.expired_events;
    if (history.crowded_out && NowNs() - history.expired_ns < kDayNs) {
      crowded_out.push_back(entry.info().path);
    }
    for (const auto& segment : entry.durable().segments) usage.stored_bytes += segment.bytes();
    for (const auto& segment : entry.fresh()) usage.stored_bytes += segment.bytes();
    if (history.damaged) {
      usage.problems.push_back(absl::StrCat(entry.info().path, ": ", entry.view()->info.message));
    }
  }
  if (!crowded_out.empty()) {
    usage.problems.push_back(absl::StrCat(
        "for want of room, retention dropped events of ", crowded_out.front(),
        crowded_out.size() > 1 ? " and of other files" : "",
        " within a day of reading them; `tracectl sources` says how many. Raise --retention-size "
        "(no size keeps more than 50,000 large traces)"));
  }
  if (catalog_was_damaged_) {
    usage.problems.push_back(absl::StrCat(
        "the catalog in ", options_.state_dir,
        " was damaged and has been written anew; files that it forgot are read again if they "
        "still exist. Check the disk"));
  }
  return usage;
}

std::unique_ptr<SegmentOutput> Store::NewSegment(size_t max_heap_bytes) {
  return std::make_unique<SegmentOutput>(
      SegmentOutput::Options{.file_system = options_.file_system,
                             .id = next_segment_id_++,
                             .stored_ns = NowNs(),
                             .max_heap_bytes = max_heap_bytes,
                             .min_free_bytes = options_.min_free_bytes});
}

std::string Store::scratch_dir() const { return catalog_ ? options_.state_dir : ScratchDir(); }
size_t Store::SmallBytes() const {
  return catalog_ ? kSmallSegmentBytes : kSmallPrivateSegmentBytes;
}
int64_t Store::NowNs() const { return absl::ToUnixNanos(options_.now()); }

void Store::Update(SourceUpdate update) {
  const uint64_t id = update.info.id;
  const bool checkpoint = update.resume_state.has_value();
  StoredSegments added;
  if (checkpoint || update.written || (update.added && IsFullGrown(*update.added))) {
    if (!update.replace) KeepHeld(id);
    if (update.added) added.push_back(Keep(std::move(update.added)));
    if (update.written) added.push_back(*std::move(update.written));
  } else if (update.added) {
    MergeHeld(id);
    added.push_back(Hold(std::move(update.added)));
  }

  const absl::MutexLock lock(&mu_);
  for (const StoredSegment& segment : added) bytes_until_review_ -= segment.bytes();
  if (sources_[id].Apply(std::move(update), std::move(added), NowNs())) Publish(id);
  if (checkpoint) {
    uncommitted_.insert(id);
    unmerged_.insert(id);
  }
}

// Moves a large segment from the heap to a file. If that fails it stays, and ingest pauses.
StoredSegment Store::Keep(std::shared_ptr<const Segment> segment) {
  if (segment->bytes().size() > SmallBytes()) {
    const std::unique_ptr<SegmentOutput> output = NewSegment();
    const absl::Status status = output->Append(segment->bytes());
    absl::StatusOr<StoredSegment> written = status.ok() ? output->Finish() : status;
    if (written.ok()) return *std::move(written);
    if (catalog_) SetFailure(written.status());
  }
  return Hold(std::move(segment));
}

StoredSegment Store::Hold(std::shared_ptr<const Segment> segment) {
  const int64_t now_ns = NowNs();
  return {std::move(segment), nullptr, next_segment_id_++, now_ns, now_ns};
}

// The last of its fresh segments that are on the heap.
std::span<const StoredSegment> Store::HeldSegments(uint64_t id) const {
  const auto entry = sources_.find(id);
  if (entry == sources_.end()) return {};
  const StoredSegments& fresh = entry->second.fresh();
  auto first = fresh.end();
  while (first != fresh.begin() && first[-1].file == nullptr) --first;
  return {first, fresh.end()};
}

// A live log adds a segment with every line, so its own thread keeps their number down.
void Store::MergeHeld(uint64_t id) {
  StoredSegments inputs;
  uint64_t bytes = 0;
  {
    const absl::MutexLock lock(&mu_);
    const std::span held = HeldSegments(id);
    for (const StoredSegment& segment : held) bytes += segment.bytes();
    const std::span picked = PickMerge(held, {.max_bytes = kMaxHeldBytes});
    inputs.assign(picked.begin(), picked.end());
  }
  if (bytes > kMaxHeldBytes) return KeepHeld(id);
  if (!inputs.empty()) MergeInto(id, inputs, *NewSegment(SIZE_MAX), {});
}

// Makes one segment of them, in a file if it is large. So an event is first written in good
// company.
void Store::KeepHeld(uint64_t id) {
  StoredSegments held;
  {
    const absl::MutexLock lock(&mu_);
    std::ranges::copy(HeldSegments(id), std::back_inserter(held));
  }
  if (held.size() > 1 && MergeInto(id, held, *NewSegment(), {})) return;
  for (const StoredSegment& segment : held) {
    if (segment.bytes() > SmallBytes()) Replace(id, {&segment, 1}, Keep(segment.segment));
  }
}

// Failure loses nothing: the inputs stay, and a damaged one is now marked.
bool Store::MergeInto(uint64_t id, std::span<const StoredSegment> inputs, SegmentOutput& output,
                      const Cancellation& cancellation) {
  std::vector<std::shared_ptr<const Segment>> segments;
  for (const StoredSegment& input : inputs) segments.push_back(input.segment);
  const absl::Status status = MergeSegments(segments, output.sink(), cancellation);
  absl::StatusOr<StoredSegment> merged = status.ok() ? output.Finish() : status;
  return merged.ok() && Replace(id, inputs, *std::move(merged));
}

bool Store::Replace(uint64_t id, std::span<const StoredSegment> inputs, StoredSegment merged) {
  merged.first_stored_ns = inputs.front().first_stored_ns;
  merged.last_stored_ns = inputs.back().last_stored_ns;
  const absl::MutexLock lock(&mu_);
  const auto entry = sources_.find(id);
  if (entry == sources_.end() || !entry->second.Replace(inputs, merged)) return false;
  Publish(id);
  return true;
}

void Store::Merge(const Cancellation& cancellation) {
  absl::MutexLock lock(&mu_);
  for (const uint64_t id : std::exchange(unmerged_, {})) {
    for (bool merged = true; merged;) {
      const auto entry = sources_.find(id);
      // Reading a large file comes first; its last checkpoint brings the source back here.
      if (entry == sources_.end() || entry->second.info().state == SourceState::kLoading) break;
      const auto picked =
          PickMerge(entry->second.durable().segments, MergeLimitsFor(RetentionOf(options_)));
      if (picked.empty()) break;
      StoredSegments inputs(picked.begin(), picked.end());
      mu_.Unlock();
      merged = MergeInto(id, inputs, *NewSegment(), cancellation);
      inputs.clear();
      mu_.Lock();
      if (merged) uncommitted_.insert(id);
    }
  }
}

std::shared_ptr<const Checkpoint> Store::Find(uint64_t id) const {
  const absl::MutexLock lock(&mu_);
  const auto entry = sources_.find(id);
  return entry == sources_.end() ? nullptr : entry->second.durable().checkpoint;
}

SourceHistory Store::History(uint64_t id) const {
  const absl::MutexLock lock(&mu_);
  const auto entry = sources_.find(id);
  return entry == sources_.end() ? SourceHistory() : entry->second.durable().history;
}

std::vector<SourceSummary> Store::Summaries() const {
  const absl::MutexLock lock(&mu_);
  std::vector<SourceSummary> summaries;
  summaries.reserve(sources_.size());
  for (const auto& [id, entry] : sources_) {
    summaries.push_back({id, entry.info().state, entry.durable().history});
  }
  return summaries;
}

void Store::DropEvents(uint64_t id) {
  const absl::MutexLock lock(&mu_);
  const auto entry = sources_.find(id);
  if (entry == sources_.end()) return;
  entry->second.Forget();
  uncommitted_.insert(id);
  needs_purge_ = true;
  Publish(id);
}

void Store::Erase(uint64_t id) {
  const absl::MutexLock lock(&mu_);
  const auto erased = sources_.extract(id);
  if (!erased) return;
  if (erased.mapped().durable().checkpoint) uncommitted_.insert(id);
  Publish(id);
}

absl::Status Store::writable() const {
  const absl::MutexLock lock(&mu_);
  if (failure_.ok()) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "ingest is paused because ", options_.state_dir, " cannot be written: ", failure_.message(),
      "; free some space there, and it resumes by itself"));
}

void Store::SetFailure(const absl::Status& status) {
  const absl::MutexLock lock(&mu_);
  if (failure_.ok() && !status.ok()) spdlog::error("ingest pauses: {}", status.ToString());
  if (!failure_.ok() && status.ok()) spdlog::info("ingest resumes");
  failure_ = status;
}

void Store::SetSetting(const std::string& key, std::optional<std::string> value) {
  const absl::MutexLock lock(&mu_);
  if (!value) {
    settings_.erase(key);
  } else {
    settings_[key] = *std::move(value);
  }
  settings_changed_ = true;
}

std::map<std::string, std::string> Store::settings() const {
  const absl::MutexLock lock(&mu_);
  return settings_;
}

absl::Status Store::Commit(bool thorough) {
  if (!catalog_) return absl::OkStatus();
  const absl::MutexLock commit_lock(&commit_mu_);
  const CatalogChanges changes = TakeChanges(thorough);
  absl::Status status;
  if (!changes.empty()) status = catalog_->Commit(changes);
  SetFailure(status.ok() ? CheckFreeSpace(*options_.file_system, options_.min_free_bytes) : status);
  // It needs room, which the commit may just have made. A later commit tries again.
  if (writable().ok()) catalog_->Purge().IgnoreError();

  const absl::MutexLock lock(&mu_);
  catalog_was_damaged_ = catalog_->found_damage();
  if (!status.ok()) {
    for (const auto& [id, source] : changes.sources) uncommitted_.insert(id);
    settings_changed_ |= changes.settings.has_value();
    needs_purge_ |= changes.needs_purge;
  }
  return status;
}

CatalogChanges Store::TakeChanges(bool thorough) {
  const Batch batch(this);
  const absl::MutexLock lock(&mu_);
  if (thorough || bytes_until_review_ < 0 || SteadyNow() >= next_review_) DropDamagedAndExpired();
  CatalogChanges changes{.needs_purge = std::exchange(needs_purge_, false)};
  for (const uint64_t id : std::exchange(uncommitted_, {})) {
    const auto entry = sources_.find(id);
    changes.sources[id] = entry == sources_.end() ? DurableSource() : entry->second.durable();
  }
  if (std::exchange(settings_changed_, false)) changes.settings = settings_;
  return changes;
}

void Store::DropDamagedAndExpired() {
  std::vector<uint64_t> changed;
  // A job that hangs writes nothing, so it counts as running for a day after its last line.
  absl::flat_hash_set<absl::string_view> running;
  const int64_t now_ns = NowNs();
  for (auto& [id, entry] : sources_) {
    const SourceInfo& info = entry.info();
    if (info.format == SourceFormat::kLog && now_ns - info.modified_ns < kDayNs) {
      running.insert(info.run);
    }
    if (entry.DropDamaged()) {
      spdlog::warn("{}: a stored segment is damaged", entry.info().path);
      changed.push_back(id);
    }
  }
  std::vector<RetainedSource> retained;
  retained.reserve(sources_.size());
  for (const auto& [id, entry] : sources_) {
    const bool is_log = entry.info().format == SourceFormat::kLog;
    retained.push_back({entry.durable().segments, is_log && running.contains(entry.info().run)});
  }
  const Retention retention = RetentionOf(options_);
  next_review_ = SteadyNow() + kReviewPerSource * sources_.size();
  bytes_until_review_ = retention.max_bytes / 100;
  const absl::flat_hash_set<uint64_t> expired = PickExpired(retained, retention, now_ns);
  for (auto& [id, entry] : sources_) {
    if (!entry.Expire(expired, SaturatingAdd(now_ns, -retention.max_age_ns), now_ns)) continue;
    spdlog::info("{}: retention dropped its oldest events", entry.info().path);
    changed.push_back(id);
  }
  uncommitted_.insert(changed.begin(), changed.end());
  for (const uint64_t id : changed) Publish(id);
}

void Store::Publish(uint64_t id) {
  const auto entry = sources_.find(id);
  if (entry == sources_.end() || !entry->second.durable().history.listed()) {
    changed_ids_.clear();
  } else {
    changed_ids_.push_back(id);
    if (changed_ids_.size() > kRememberedChanges) changed_ids_.pop_front();
  }
  ++version_;
  if (entry != sources_.end()) entry->second.NoteChange(version_);
  snapshot_ = nullptr;
  changed_.SignalAll();
}

}  // namespace tracectl
