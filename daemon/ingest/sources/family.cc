#include "daemon/ingest/sources/family.h"

#include <algorithm>
#include <utility>

#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/rotation/fingerprint.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

absl::Status StillBeingRead() {
  return absl::UnavailableError("the file is still being read under its old name");
}

LiveFamily::Files OfType(LiveFamily::Files files, FileKind::Type type) {
  std::erase_if(files, [&](const KnownFile* known) { return known->kind.type != type; });
  return files;
}

// Whether `file` and `twin` differ in ".gz" alone, and begin alike.
bool AreTwins(const InputFile& file, const InputFile& twin) {
  constexpr size_t kStartBytes = 64 << 10;
  return &file != &twin && WithoutGzipSuffix(file.path()) == WithoutGzipSuffix(twin.path()) &&
         twin.Read(0, kStartBytes).value_or("").starts_with(file.Read(0, kStartBytes).value_or(""));
}

}  // namespace

Family::Family(FamilyTable* table, FamilyKey key)
    : table_(table), registry_(table->registry()), key_(std::move(key)), logs_(registry_) {}

Family::~Family() {
  const absl::MutexLock lock(&table_->mu_);
  const auto known = table_->families_.find(key_);
  if (known != table_->families_.end() && known->second.expired()) table_->families_.erase(known);
}

void Family::Load() {
  if (std::exchange(loaded_, true)) return;
  for (const uint64_t id : registry_->SourcesOf(key_)) {
    std::optional<ResumedSource> source = registry_->Resume(id);
    if (!source) continue;
    if (source->state.has_live()) {
      logs_.Add(std::make_unique<LiveSource>(registry_, *std::move(source)));
    } else {
      traces_.emplace_back(registry_, *std::move(source));
    }
  }
}

void Family::Unload() {
  logs_.Unload();
  for (const TraceSource& trace : traces_) trace.Leave();
  traces_.clear();
  loaded_ = false;
}

void Family::Close() {
  std::vector<uint64_t> empty;
  for (const auto& source : logs_.sources()) {
    source->Close();
    if (source->IsEmpty()) empty.push_back(source->id());
  }
  RecordInodes({});
  Unload();
  for (const uint64_t id : empty) registry_->Erase(id);
  if (registry_->SourcesOf(key_).empty()) registry_->SetInodes(key_, {});
}

void Family::Forget(uint64_t id) {
  for (const auto& source : logs_.sources()) {
    if (source->id() != id) continue;
    // With its last lines checkpointed, no crash can bring them back.
    source->Suspend();
    source->ForgetReader();
  }
  Unload();
  registry_->store().DropEvents(id);
}

// Before any of `files` is read, so that two families that find one file cannot miss each other.
void Family::RecordInodes(const LiveFamily::Files& files) {
  std::vector<uint64_t> inodes;
  for (const KnownFile* known : files) inodes.push_back(known->file.stamp().inode);
  for (const auto& source : logs_.sources()) {
    for (const stored::Part& part : source->state().parts()) inodes.push_back(part.inode());
  }
  for (const TraceSource& trace : traces_) {
    if (const std::optional<uint64_t> inode = trace.inode()) inodes.push_back(*inode);
  }
  registry_->SetInodes(key_, std::move(inodes));
}

bool Family::ReadOn(const ReadRequest& request, TaskRun& run) {
  return traces_.empty() && logs_.ReadOn(request, run);
}

absl::Status Family::Survey(const ReadRequest& request, TaskRun& run, LiveFamily::Lister list) {
  LiveFamily::Files files;
  const auto list_logs = [&](Search search) -> absl::StatusOr<LiveFamily::Files> {
    files.clear();
    ASSIGN_OR_RETURN(files, list(search));
    RecordInodes(files);
    return OfType(files, FileKind::Type::kLive);
  };
  RETURN_IF_ERROR(logs_.Survey(request, run, list_logs,
                               [&](const InputFile& file) { return AdoptLog(request, file); }));
  absl::Status status = UpdateTraces(request, run, OfType(files, FileKind::Type::kTrace));
  if (!absl::IsAborted(status)) return status;
  run.again = Workload::kScan;
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<LiveSource>> Family::AdoptLog(const ReadRequest& request,
                                                             const InputFile& file) {
  for (const FamilyKey& key : registry_->EarlierReaders(key_, file.stamp().inode)) {
    const std::optional<LockedFamily> other = table_->Lock(key);
    if (!other) return StillBeingRead();
    ASSIGN_OR_RETURN(std::unique_ptr<LiveSource> source, (*other)->logs_.Release(file, request));
    if (source) return source;
  }
  return nullptr;
}

absl::Status Family::AdoptTrace(const ReadRequest& request, const InputFile& file) {
  const auto take_from = [&](std::list<TraceSource>& traces) {
    const auto moved = std::ranges::find_if(
        traces, [&](const TraceSource& trace) { return trace.HasMovedTo(file); });
    if (moved == traces.end()) return false;
    moved->MoveTo(request, file);
    traces_.splice(traces_.end(), traces, moved);
    return true;
  };
  if (take_from(traces_)) return absl::OkStatus();
  for (const FamilyKey& key : registry_->EarlierReaders(key_, file.stamp().inode)) {
    const std::optional<LockedFamily> other = table_->Lock(key);
    if (!other) return StillBeingRead();
    if (take_from((*other)->traces_)) break;
  }
  return absl::OkStatus();
}

TraceSource* Family::TraceAt(const std::string& path) {
  const auto found = std::ranges::find(traces_, path, &TraceSource::path);
  return found == traces_.end() ? nullptr : &*found;
}

// Whether gzip or gunzip is making `file` from `twin`, or has made it.
bool Family::IsMadeFrom(const InputFile& file, const InputFile& twin, TaskRun& run) {
  if (TraceAt(file.path()) != nullptr || !AreTwins(file, twin)) return false;
  const bool twin_is_read = TraceAt(twin.path()) != nullptr;
  if (twin_is_read && file.stamp().JustWritten() && !run.awaited()) {
    run.PollWithin(
        kJustWritten);  // To be sure takes inflating it, which can wait until it is whole.
    return true;
  }
  const Likeness likeness = Compare(file, twin).value_or(Likeness::kShorter);
  return likeness == Likeness::kShorter ||
         (likeness == Likeness::kSame && (twin_is_read || file.gzipped()));
}

absl::Status Family::UpdateTraces(const ReadRequest& request, TaskRun& run,
                                  LiveFamily::Files files) {
  const LiveFamily::Files all = files;
  std::erase_if(files, [&](const KnownFile* known) {
    return std::ranges::any_of(
        all, [&](const KnownFile* twin) { return IsMadeFrom(known->file, twin->file, run); });
  });
  for (const KnownFile* known : files) {
    if (TraceAt(known->file.path()) == nullptr) RETURN_IF_ERROR(AdoptTrace(request, known->file));
  }
  std::erase_if(traces_, [&](const TraceSource& trace) {
    if (std::ranges::any_of(files,
                            [&](auto* known) { return known->file.path() == trace.path(); })) {
      return false;
    }
    // The first bytes of a log can pass for the start of a trace.
    trace.has_events() ? trace.Leave() : registry_->Erase(trace.id());
    return !trace.has_events();
  });
  const auto displace = [&](const SourceRegistry::FirstReader& earlier, const std::string& reason) {
    return Displace(earlier, reason, run);
  };
  for (const KnownFile* known : files) {
    TraceSource* trace = TraceAt(known->file.path());
    if (trace == nullptr) trace = &traces_.emplace_back(registry_, known->file.path());
    RETURN_IF_ERROR(trace->Update(request, run, known->file, displace));
  }
  return absl::OkStatus();
}

// Only a shorter path displaces its copy, and only a profile its abridgement, so no two families
// wait for each other here.
absl::Status Family::Displace(const SourceRegistry::FirstReader& earlier, const std::string& reason,
                              const TaskRun& run) {
  std::optional<LockedFamily> other;
  while (earlier.family != key_ && !(other = table_->Lock(earlier.family))) {
    RETURN_IF_ERROR(run.cancellation.Check());
  }
  TraceSource* trace = (other ? *other->family : *this).TraceAt(earlier.real_path);
  if (trace != nullptr) trace->Skip(reason);
  return absl::OkStatus();
}

std::shared_ptr<Family> FamilyTable::Hold(const FamilyKey& key) {
  const absl::MutexLock lock(&mu_);
  std::weak_ptr<Family>& known = families_[key];
  std::shared_ptr<Family> family = known.lock();
  if (!family) known = family = std::make_shared<Family>(this, key);
  return family;
}

std::optional<LockedFamily> FamilyTable::Lock(const FamilyKey& key, absl::Duration patience) {
  std::shared_ptr<Family> family = Hold(key);
  std::unique_lock lock(family->mu_, absl::ToChronoNanoseconds(patience));
  if (!lock) return std::nullopt;
  family->Load();
  return LockedFamily{std::move(family), std::move(lock)};
}

bool FamilyTable::IsHeld(const FamilyKey& key) const {
  const absl::MutexLock lock(&mu_);
  return families_.contains(key);
}

bool FamilyTable::TryErase(uint64_t id) {
  const std::optional<FamilyKey> key = registry_->FamilyOf(id);
  const std::optional<LockedFamily> family = key ? Lock(*key) : std::nullopt;
  if (!family) return false;
  (*family)->Unload();
  registry_->Erase(id);
  return true;
}

}  // namespace tracectl
