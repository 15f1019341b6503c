#include "daemon/ingest/watch/family_task.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "daemon/ingest/files/file_names.h"
#include "util/status_macros.h"
#include "util/system/directory.h"
#include "util/system/steady_clock.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr absl::Duration kRetryFailureAfter = absl::Seconds(1);
constexpr int kListingTries = 10;
// Among more entries than this, a log leaves it to the sweeps to find its olddir.
constexpr size_t kMaxNeighbours = 256;

// Of two watches that cover a file, whether `a` has the lesser say.
bool IsWider(const FoundFiles& a, const FoundFiles& b) {
  const auto key = [](const FoundFiles& found) {
    const WatchedPath& watch = *found.origin.watch;
    return std::tuple(!watch.once, found.origin.root.size(), !watch.run.empty(), watch.path,
                      found.location.folder.real == SplitPath(*found.paths.begin()).first);
  };
  return key(a) < key(b);
}

// A directory that cannot be listed may still have the files that were named.
std::vector<std::string> NamesIn(absl::string_view directory) {
  const absl::StatusOr<UniqueFd> opened = OpenDirectory(directory);
  return (opened.ok() ? ListDirectory(opened->get()) : opened.status())
      .value_or(std::vector<std::string>());
}

// Asks for the run at which the answer may be another.
std::optional<SourceState> StateIfUnread(const ReadRequest& request, TaskRun& run,
                                         const KnownFile& known, const Family& family) {
  const FileKind& kind = known.kind;
  if (kind.is_read()) return std::nullopt;
  if (kind.type == FileKind::Type::kForbidden) {
    // Joining a group makes it readable without any change to the file.
    if (!request.once()) run.PollWithin(absl::Minutes(1));
    return SourceState::kRefused;
  }
  // An export in progress looks like one that was killed, except that it does not stay so.
  absl::Duration patience = request.provisional_after;
  if (request.once() || run.awaited()) patience = absl::ZeroDuration();
  if (IsTemporaryName(known.file.name())) patience = kJustWritten;
  const absl::Duration left = patience - known.file.stamp().Age();
  if (kind.deserves_warning) {
    if (left <= absl::ZeroDuration()) return SourceState::kRefused;
    if (!request.once()) run.PollWithin(left);
  }
  // Between two versions, a file is empty for a moment.
  if (kind.type == FileKind::Type::kEmpty && !family.empty()) return std::nullopt;
  return request.origin.named ? SourceState::kRefused : SourceState::kSkipped;
}

}  // namespace

std::optional<FamilyKey> FindLogAbove(const SourceRegistry& registry, const FamilyKey& rotation) {
  const auto [directory, name] = SplitPath(rotation.path);
  FamilyKey above{JoinPath(SplitPath(directory).first, RotationStem(name)), rotation.scope};
  if (StampOf(above.path).value_or(FileStamp()).regular() || !registry.SourcesOf(above).empty()) {
    return above;
  }
  // FILE arguments are read in no fixed order, and each command must come to the same result.
  if (!rotation.scope.empty()) return std::nullopt;
  const std::vector<FamilyKey> namesakes = registry.Namesakes(above);
  return namesakes.size() == 1 ? std::optional(namesakes[0]) : std::nullopt;
}

FamilyTask::FamilyTask(TaskPool* pool, FamilyKey key, uint64_t device)
    : Task(key.path, device),
      pool_(pool),
      key_(std::move(key)),
      held_(pool->families().Hold(key_)) {}

FamilyTask::~FamilyTask() { pool_->RemoveTask(key_); }

void FamilyTask::SetFiles(const void* finder, std::optional<FoundFiles> files) {
  const absl::MutexLock lock(&mu_);
  if (files) {
    found_[finder] = *std::move(files);
  } else {
    found_.erase(finder);
  }
  RequestSurvey();
}

bool FamilyTask::is_watched() const {
  const absl::MutexLock lock(&mu_);
  return !found_.empty();
}

std::optional<FoundFiles> FamilyTask::MergedFiles() const {
  const absl::MutexLock lock(&mu_);
  std::optional<FoundFiles> merged;
  const FoundFiles* chosen = nullptr;
  for (const auto& [finder, found] : found_) {
    if (!merged) {
      merged = *(chosen = &found);
      continue;
    }
    if (IsWider(*chosen, found)) {
      chosen = &found;
      merged->origin = found.origin;
      merged->location = found.location;
    }
    merged->paths.insert(found.paths.begin(), found.paths.end());
    merged->closed &= found.closed;
  }
  return merged;
}

ReadRequest FamilyTask::RequestFor(const FoundFiles& found, const IngestSettings& settings) const {
  const IngestOptions& options = pool_->options();
  const bool standing = !pool_->registry().store().options().state_dir.empty();
  ReadRequest request{.family = key_,
                      .origin = found.origin,
                      .location = found.location,
                      .reader = settings.reader,
                      .host = standing ? options.host : "",
                      .provisional_after = options.provisional_after,
                      .complete_after = options.complete_after};
  if (found.origin.watch->zone) request.reader.zone = found.origin.watch->zone;
  return request;
}

void FamilyTask::Run(TaskRun& run) {
  const std::optional<LockedFamily> family = pool_->families().Lock(key_);
  if (!family) {
    run.again = run.workload;
    return;
  }
  const SteadyTime began = SteadyNow();
  const bool survey = survey_requested_.exchange(false) || run.awaited();
  const std::optional<FoundFiles> found = MergedFiles();
  if (!found) {
    (*family)->Close();
    files_.clear();
    unread_.clear();
    return;
  }
  Inputs inputs{pool_->settings(), found->origin.watch, found->paths};
  if (done_once_ == inputs) return;

  const ReadRequest request = RequestFor(*found, *inputs.settings);
  absl::Status status;
  if (survey || !(*family)->ReadOn(request, run)) {
    status = (*family)->Survey(request, run,
                               [&](Search search) { return List(*found, *held_, search); });
  }
  if (absl::IsUnavailable(status)) {  // Another family has one of its files, and is busy.
    status = absl::OkStatus();
    run.again = run.workload;
  }
  ShowUnreadFiles(request, run, *held_, status);
  if (absl::IsCancelled(status)) pool_->NotePause();
  if (!status.ok() && !request.once()) run.PollWithin(kRetryFailureAfter);
  if (!status.ok() || run.again) {
    RequestSurvey();
  } else if (request.once()) {
    done_once_ = std::move(inputs);
  }
  // A busy log is read in batches, and a checkpoint that is being saved is hardly looked at.
  const bool may_be_log = held_->has_logs() || std::ranges::all_of(files_, [](const auto& file) {
                            return file.second.kind.type == FileKind::Type::kEmpty;
                          });
  const absl::Duration work = SteadyNow() - began;
  run.rest = may_be_log ? std::min(work + absl::Milliseconds(2), absl::Milliseconds(50))
                        : absl::Milliseconds(100);
  if (held_->has_logs()) run.rest = std::max(run.rest, pool_->registry().pacing().rest());
  run.next_workload = held_->has_logs() ? Workload::kLiveLog : Workload::kScan;
}

absl::StatusOr<LiveFamily::Files> FamilyTask::List(const FoundFiles& found, const Family& family,
                                                   Search search) {
  const std::set<std::string> directories = DirectoriesToList(found, family, search);
  // A file that is renamed between being listed and being examined would be missed. Other files may
  // keep the directory changing for good, so only a few tries are made.
  const std::string home(SplitPath(key_.path).first);
  ASSIGN_OR_RETURN(const UniqueFd directory, OpenDirectory(home));
  for (int tries = 0; tries < kListingTries; ++tries) {
    ASSIGN_OR_RETURN(const FileStamp before, StampAt(directory.get(), "."));
    std::set<std::string> paths;
    if (!found.closed) {
      paths.insert(key_.path);
      for (const auto& [path, known] : files_) paths.insert(path);
      for (const std::string& other : directories) AddRotationsIn(other, found, paths);
      const std::shared_ptr<const IngestSettings> settings = pool_->settings();
      std::erase_if(paths, [&](const std::string& path) {
        return settings->Excludes(*found.origin.watch, found.location.folder.Show(path));
      });
    }
    paths.insert(found.paths.begin(), found.paths.end());
    RETURN_IF_ERROR(ExamineAll(paths, {.named = found.origin.named, .was_log = family.has_logs()}));
    // If the directory was away for a moment, its files only seemed to be gone.
    ASSIGN_OR_RETURN(const FileStamp after, StampOf(JoinPath(home, ".")));
    if (search == Search::kKnownFiles || before == after) break;
  }
  LiveFamily::Files files;
  for (const auto& [path, known] : files_) {
    if (known.kind.is_read()) files.push_back(&known);
  }
  return files;
}

std::set<std::string> FamilyTask::DirectoriesToList(const FoundFiles& found, const Family& family,
                                                    Search search) const {
  std::set<std::string> directories;
  const Location& location = found.location;
  const auto add_entries_of = [&](absl::string_view parent) {
    const std::vector<std::string> names = NamesIn(parent);
    if (names.size() > kMaxNeighbours) return;
    for (const std::string& name : names) directories.insert(JoinPath(parent, name));
  };
  if (found.closed) return directories;
  if (search != Search::kKnownFiles) {
    directories.insert(location.folder.real);
    for (const auto& [path, known] : files_) directories.emplace(SplitPath(path).first);
  }
  // A log's older files must be found before it is first read, and its newest before it is ended.
  const bool first_look = files_.empty() && !family.has_logs() && location.has_subdirectories &&
                          IsNamedLikeLog(SplitPath(key_.path).second);
  if (location.crowded || (search != Search::kNeighbours && !first_look)) return directories;
  add_entries_of(location.folder.real);
  if (!first_look && location.depth > 0) add_entries_of(SplitPath(location.folder.real).first);
  return directories;
}

void FamilyTask::AddRotationsIn(const std::string& directory, const FoundFiles& found,
                                std::set<std::string>& paths) const {
  const std::string base(SplitPath(key_.path).second);
  std::vector<std::string> names = NamesIn(directory);
  std::erase_if(names, [&](const std::string& name) {
    return RotationStem(name) != base && WithoutGzipSuffix(name) != base;
  });
  if (names.empty()) return;
  if (directory != found.location.folder.real) {
    const bool has_own_log =
        std::ranges::any_of(names, [&](auto& name) { return WithoutGzipSuffix(name) == base; }) ||
        !pool_->registry().SourcesOf({JoinPath(directory, base), key_.scope}).empty();
    const FamilyKey rotation{JoinPath(directory, names[0]), key_.scope};
    if (has_own_log || FindLogAbove(pool_->registry(), rotation) != key_ ||
        pool_->settings()->Excludes(*found.origin.watch, found.location.folder.Show(directory))) {
      return;
    }
  }
  for (const std::string& name : names) paths.insert(JoinPath(directory, name));
}

absl::Status FamilyTask::ExamineAll(const std::set<std::string>& paths, SniffHints hints) {
  std::map<std::string, KnownFile> files;
  for (const std::string& path : paths) {
    const auto known = files_.find(path);
    absl::StatusOr<KnownFile> file =
        Examine(path, hints, known == files_.end() ? nullptr : &known->second);
    if (absl::IsNotFound(file.status())) continue;
    RETURN_IF_ERROR(file.status());
    if (!file->file.stamp().directory()) files.emplace(path, *std::move(file));
  }
  files_ = std::move(files);
  return absl::OkStatus();
}

void FamilyTask::ShowUnreadFiles(const ReadRequest& request, TaskRun& run, const Family& family,
                                 const absl::Status& failure) {
  std::set<std::string> shown;
  const auto show = [&](const std::string& path, SourceInfo info) {
    request.Describe(path, info);
    unread_.try_emplace(path, &pool_->registry(), path).first->second.Show(std::move(info));
    shown.insert(path);
  };
  if (!failure.ok() && !absl::IsCancelled(failure) && !absl::IsNotFound(failure)) {
    show(key_.path, {.state = SourceState::kRefused, .message = ToValidUtf8(failure.message())});
  }
  for (const auto& [path, known] : files_) {
    const std::optional<SourceState> state = StateIfUnread(request, run, known, family);
    if (!state) continue;
    show(path, {.state = *state,
                .message = known.kind.reason,
                .modified_ns = known.file.stamp().modified_ns,
                .bytes_total = known.file.stamp().size});
  }
  std::erase_if(unread_, [&](const auto& file) { return !shown.contains(file.first); });
}

}  // namespace tracectl
