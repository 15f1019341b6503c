#include "daemon/ingest/watch/directory_task.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "daemon/ingest/files/file_names.h"
#include "util/status_macros.h"
#include "util/system/directory.h"
#include "util/system/mount.h"
#include "util/system/steady_clock.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

constexpr int kMaxDepth = 32;
// A directory with more holds a data set, not a run's output.
constexpr size_t kMaxEntries = 100'000;
constexpr size_t kCrowd = 256;
// What listing a directory costs, in looks at one file.
constexpr int64_t kEntriesPerDirectory = 20;
// Among so many files, a directory whose changes inotify tells of is listed in one sweep of three.
constexpr absl::Duration kLongSweepInterval = absl::Seconds(1);
constexpr int kSkippedSweeps = 2;

const Origin& AnyOrigin(const FileSelection& selection) {
  return selection.all ? *selection.all : selection.files.begin()->second;
}

FamilyKey KeyOf(std::string path, const Origin& origin) {
  return {std::move(path), origin.watch->arguments ? origin.watch->run : ""};
}

absl::StatusOr<std::vector<std::string>> NamesToConsider(int directory,
                                                         const FileSelection& selection) {
  if (selection.all) return ListDirectory(directory);
  std::vector<std::string> names;
  if (!AnyOrigin(selection).watch->once) {
    names = ListDirectory(directory).value_or(names);
    std::erase_if(names, [&](const std::string& name) {
      return selection.files.contains(name) ||
             !(selection.files.contains(std::string(RotationStem(name))) ||
               selection.files.contains(std::string(WithoutGzipSuffix(name))));
    });
  }
  for (const auto& [name, origin] : selection.files) names.push_back(name);
  return names;
}

// Repositories and Python environments have tens of thousands of files, none of them a run's.
bool IsToolDirectory(absl::string_view name) {
  return name == ".git" || name == "__pycache__" || name == "site-packages" ||
         name == "node_modules";
}

}  // namespace

DirectoryTask::DirectoryTask(TaskPool* pool, Folder folder, uint64_t device, int depth)
    : Task(folder.shown, device), pool_(pool), folder_(std::move(folder)), depth_(depth) {}

DirectoryTask::~DirectoryTask() {
  pool_->notifier().Unsubscribe(subscription_, this);
  for (const auto& [path, family] : families_) Withdraw(family);
  CountEntries(0);
}

void DirectoryTask::Select(FileSelection selection) {
  const absl::MutexLock lock(&mu_);
  if (!selection_ || *selection_ != selection) {
    selection_ = std::make_shared<FileSelection>(std::move(selection));
  }
}

void DirectoryTask::OnWrite(absl::string_view name) {
  const absl::MutexLock lock(&mu_);
  for (const absl::string_view base : {name, WithoutGzipSuffix(name), RotationStem(name)}) {
    const auto family = families_.find(JoinPath(folder_.real, base));
    if (family == families_.end()) continue;
    if (base != name) family->second.task->RequestSurvey();
    return pool_->scheduler().Wake(family->second.task);
  }
  // It may have been written since it was listed, and have no task yet.
  if (selection_->all || selection_->files.contains(std::string(name))) OnChange();
}

void DirectoryTask::OnChange() {
  changed_ = true;
  pool_->scheduler().Wake(shared_from_this());
}

void DirectoryTask::Run(TaskRun& run) {
  const SteadyTime began = SteadyNow();
  std::shared_ptr<const FileSelection> selection;
  {
    const absl::MutexLock lock(&mu_);
    selection = selection_;
  }
  if (std::exchange(applied_selection_, selection) != selection) {
    const absl::MutexLock lock(&mu_);
    for (auto& [path, family] : families_) family.signature = {};
    sweeps_to_skip_ = 0;
  }
  const bool sweep = sweep_requested_.exchange(false);
  if (!changed_.exchange(false) && sweep && !run.awaited() && sweeps_to_skip_-- > 0) {
    for (const auto& [name, child] : children_) {
      child->RequestSweep();
      pool_->scheduler().Wake(child);
    }
    return;
  }
  sweeps_to_skip_ = 0;
  const absl::Status status = Scan(run, *selection, sweep);
  if (absl::IsNotFound(status)) {
    Listing nothing;
    UpdateFamilies(run, nothing, {});
    children_.clear();
  }
  if (status.ok() || absl::IsNotFound(status) || absl::IsCancelled(status)) {
    refusal_.reset();
  } else {
    if (!refusal_) refusal_.emplace(&pool_->registry(), folder_.real);
    refusal_->Show({.run = AnyOrigin(*selection).run,
                    .path = ToValidUtf8(folder_.shown),
                    .state = SourceState::kRefused,
                    .message = std::string(status.message()),
                    .named = depth_ == 0});
  }
  // However often its entries come and go, listing it takes a tenth of a core at most.
  run.rest = std::min(10 * (SteadyNow() - began), absl::Seconds(2));
}

absl::Status DirectoryTask::Scan(const TaskRun& run, const FileSelection& selection, bool sweep) {
  if (depth_ > kMaxDepth) {
    return absl::OutOfRangeError(
        absl::StrCat("it lies more than ", kMaxDepth, " directories deep; watch it by itself"));
  }
  ASSIGN_OR_RETURN(const UniqueFd directory, OpenDirectory(folder_.real));
  struct stat info{};
  if (fstat(directory.get(), &info) != 0) return ErrnoStatus("cannot examine it");
  // Before the listing, so that no change falls between the two.
  if (pool_->options().use_inotify && !AnyOrigin(selection).watch->once) {
    subscription_ = pool_->notifier().Subscribe(
        directory.get(), std::static_pointer_cast<DirectoryTask>(shared_from_this()),
        subscription_);
  }
  ASSIGN_OR_RETURN(Listing listing, List(run, directory.get(), selection));
  const Mount mount = MountOf(directory.get());
  const bool notified = mount.local && subscription_ != Notifier::kNone;
  if (notified && pool_->SweepInterval() > kLongSweepInterval) sweeps_to_skip_ = kSkippedSweeps;
  CountEntries(kEntriesPerDirectory + listing.families.size());
  UpdateFamilies(run, listing,
                 {.folder = folder_,
                  .depth = depth_,
                  .device = info.st_dev,
                  .local_disk = mount.local,
                  .notified = notified,
                  .crowded = listing.families.size() > kCrowd,
                  .has_subdirectories = !listing.directories.empty()});
  UpdateChildren(run, listing, selection, info.st_dev, sweep);
  return absl::OkStatus();
}

absl::StatusOr<DirectoryTask::Listing> DirectoryTask::List(const TaskRun& run, int directory,
                                                           const FileSelection& selection) const {
  ASSIGN_OR_RETURN(std::vector<std::string> names, NamesToConsider(directory, selection));
  if (names.size() > kMaxEntries) {
    return absl::OutOfRangeError(absl::StrCat(
        "it has more than ", kMaxEntries, " entries; watch the logs and traces in it with a glob"));
  }
  Listing listing;
  // A daemon that watches a directory above its own must not read itself.
  if (std::ranges::count(names, kVersionFile) > 0 && std::ranges::count(names, "catalog.db") > 0) {
    return listing;
  }
  const std::shared_ptr<const IngestSettings> settings = pool_->settings();
  std::erase_if(names, [&](const std::string& name) {
    return settings->Excludes(*AnyOrigin(selection).watch, JoinPath(folder_.shown, name));
  });
  std::ranges::sort(names);
  for (const std::string& name : names) {
    RETURN_IF_ERROR(run.cancellation.Check());
    const absl::StatusOr<FileStamp> found_stamp = StampAt(directory, name);
    if (absl::IsNotFound(found_stamp.status())) continue;
    const FileStamp stamp = found_stamp.value_or(FileStamp());  // Its task will say what is wrong.
    if (stamp.directory()) {
      if (selection.all && !IsToolDirectory(name)) listing.directories.push_back(name);
      continue;
    }
    const std::string family = FamilyPath(name, names, AnyOrigin(selection));
    Found& found = listing.families[family];
    FoundFiles& files = found.files;
    if (selection.all) {
      files.origin = *selection.all;
    } else if (files.paths.empty()) {
      auto selected = selection.files.find(std::string(SplitPath(family).second));
      files.closed = selected == selection.files.end() || selected->second.watch->once;
      if (selected == selection.files.end()) selected = selection.files.find(name);
      files.origin = selected == selection.files.end() ? AnyOrigin(selection) : selected->second;
    }
    const bool is_base = *files.paths.insert(JoinPath(folder_.real, name)).first == family;
    found.signature.rest = absl::HashOf(found.signature.rest, name, stamp.inode);
    size_t& hash = is_base ? found.signature.growth : found.signature.rest;
    hash = absl::HashOf(hash, stamp.size, stamp.modified_ns, stamp.changed_ns);
  }
  return listing;
}

// "train.log.1" belongs with "train.log" if there is or was such a file, here or else above.
// "workerlog.1" has none, and is one rank's own log.
std::string DirectoryTask::FamilyPath(const std::string& name,
                                      const std::vector<std::string>& sorted_names,
                                      const Origin& any_origin) const {
  const std::string stem(RotationStem(name));
  const FamilyKey own = KeyOf(JoinPath(folder_.real, WithoutGzipSuffix(name)), any_origin);
  const FamilyKey beside = KeyOf(JoinPath(folder_.real, stem), any_origin);
  if (own == beside || std::ranges::binary_search(sorted_names, stem) ||
      std::ranges::binary_search(sorted_names, stem + ".gz") || families_.contains(beside.path) ||
      !pool_->registry().SourcesOf(beside).empty()) {
    return beside.path;
  }
  return depth_ == 0 ? own.path : FindLogAbove(pool_->registry(), own).value_or(own).path;
}

void DirectoryTask::UpdateFamilies(const TaskRun& run, Listing& listing, const Location& location) {
  const absl::MutexLock lock(&mu_);
  absl::erase_if(families_, [&](const auto& family) {
    if (listing.families.contains(family.first)) return false;
    Withdraw(family.second);
    return true;
  });
  for (auto& [path, found] : listing.families) {
    KnownFamily& family = families_[path];
    if (!family.task)
      family.task = pool_->TaskFor(KeyOf(path, found.files.origin), location.device);
    found.signature.rest = absl::HashOf(found.signature.rest, location.notified, location.crowded,
                                        location.has_subdirectories);
    const Signature before = std::exchange(family.signature, found.signature);
    const bool changed = before.rest != found.signature.rest;
    if (changed) {
      found.files.location = location;
      if (const std::string home(SplitPath(path).first); home != folder_.real) {
        found.files.location = {.folder = {home, std::string(SplitPath(folder_.Show(path)).first)},
                                .device = location.device};
      }
      family.task->SetFiles(this, std::move(found.files));
    }
    if (changed || before.growth != found.signature.growth || run.awaited()) {
      pool_->scheduler().Wake(family.task, run.waiters);
    }
  }
}

void DirectoryTask::UpdateChildren(const TaskRun& run, const Listing& listing,
                                   const FileSelection& selection, uint64_t device, bool sweep) {
  std::erase_if(children_, [&](const auto& child) {
    return !std::ranges::binary_search(listing.directories, child.first);
  });
  for (const std::string& name : listing.directories) {
    std::shared_ptr<DirectoryTask>& child = children_[name];
    if (child && !sweep && !run.awaited()) continue;
    if (!child) {
      child = std::make_shared<DirectoryTask>(pool_, folder_.Child(name), device, depth_ + 1);
    }
    child->Select(selection);
    child->RequestSweep();
    pool_->scheduler().Wake(child, run.waiters);
  }
}

void DirectoryTask::Withdraw(const KnownFamily& family) {
  family.task->SetFiles(this, std::nullopt);
  pool_->scheduler().Wake(family.task);
}

void DirectoryTask::CountEntries(int64_t entries) {
  pool_->AddSweptEntries(entries - std::exchange(entries_, entries));
}

}  // namespace tracectl
