#include "daemon/ingest/jobs/directory_job.h"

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

const Origin& AnyOrigin(const FileSelection& selection) {
  return selection.all ? *selection.all : selection.files.begin()->second;
}

FamilyKey KeyOf(const Folder& folder, absl::string_view name, const Origin& origin) {
  return {JoinPath(folder.real, name), origin.watch->arguments ? origin.watch->run : ""};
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

DirectoryJob::DirectoryJob(IngestContext* context, Folder folder, uint64_t device, int depth)
    : Job(folder.shown, device), context_(context), folder_(std::move(folder)), depth_(depth) {}

DirectoryJob::~DirectoryJob() {
  context_->notifier().Unsubscribe(subscription_, this);
  for (const auto& [name, family] : families_) Withdraw(family);
  CountEntries(0);
}

void DirectoryJob::Select(FileSelection selection) {
  const absl::MutexLock lock(&mu_);
  if (!selection_ || *selection_ != selection) {
    selection_ = std::make_shared<FileSelection>(std::move(selection));
  }
}

void DirectoryJob::OnWrite(absl::string_view name) {
  const absl::MutexLock lock(&mu_);
  for (const absl::string_view base : {name, WithoutGzipSuffix(name), RotationStem(name)}) {
    const auto family = families_.find(base);
    if (family == families_.end()) continue;
    if (base != name) family->second.job->RequestSurvey();
    return context_->scheduler().Wake(family->second.job);
  }
  // It may have been written since it was listed, and have no job yet.
  if (selection_->all || selection_->files.contains(std::string(name))) OnChange();
}

void DirectoryJob::OnChange() { context_->scheduler().Wake(shared_from_this()); }

Next DirectoryJob::Run(const Turn& turn) {
  const SteadyTime began = SteadyNow();
  std::shared_ptr<const FileSelection> selection;
  {
    const absl::MutexLock lock(&mu_);
    selection = selection_;
  }
  if (std::exchange(offered_selection_, selection) != selection) {
    const absl::MutexLock lock(&mu_);
    for (auto& [name, family] : families_) family.signature = 0;
  }
  const absl::Status status = Scan(turn, *selection, sweep_requested_.exchange(false));
  if (absl::IsNotFound(status)) {
    Listing nothing;
    UpdateFamilies(turn, nothing, {});
    children_.clear();
  }
  if (status.ok() || absl::IsNotFound(status) || absl::IsCancelled(status)) {
    notice_.reset();
  } else {
    if (!notice_) notice_.emplace(&context_->store(), &context_->registry(), folder_.real);
    notice_->Show({.run = AnyOrigin(*selection).run,
                   .path = ToValidUtf8(folder_.shown),
                   .state = SourceState::kRefused,
                   .message = std::string(status.message()),
                   .named = depth_ == 0});
  }
  // However often its entries come and go, listing it takes a tenth of a core at most.
  return {.rest = std::min(10 * (SteadyNow() - began), absl::Seconds(2))};
}

absl::Status DirectoryJob::Scan(const Turn& turn, const FileSelection& selection, bool sweep) {
  if (depth_ > kMaxDepth) {
    return absl::OutOfRangeError(
        absl::StrCat("it lies more than ", kMaxDepth, " directories deep; watch it by itself"));
  }
  ASSIGN_OR_RETURN(const UniqueFd directory, folder_.Open());
  struct stat info{};
  if (fstat(directory.get(), &info) != 0) return ErrnoStatus("cannot examine it");
  // Before the listing, so that no change falls between the two.
  if (context_->options().use_inotify && !AnyOrigin(selection).watch->once) {
    subscription_ = context_->notifier().Subscribe(
        directory.get(), std::static_pointer_cast<DirectoryJob>(shared_from_this()), subscription_);
  }
  ASSIGN_OR_RETURN(Listing listing, List(turn, directory.get(), selection));
  const Mount mount = MountOf(directory.get());
  CountEntries(kEntriesPerDirectory + listing.families.size());
  UpdateFamilies(turn, listing,
                 {.folder = folder_,
                  .mount = mount,
                  .device = info.st_dev,
                  .notified = mount.local && subscription_ != Notifier::kNone,
                  .crowded = listing.families.size() > kCrowd});
  UpdateChildren(turn, listing, selection, info.st_dev, sweep);
  return absl::OkStatus();
}

absl::StatusOr<DirectoryJob::Listing> DirectoryJob::List(const Turn& turn, int directory,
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
  std::ranges::sort(names);
  for (const std::string& name : names) {
    RETURN_IF_ERROR(turn.cancellation.Check());
    const absl::StatusOr<FileStamp> found_stamp = StampAt(directory, name);
    if (absl::IsNotFound(found_stamp.status())) continue;
    const FileStamp stamp = found_stamp.value_or(FileStamp());  // Its job will say what is wrong.
    if (stamp.directory()) {
      if (selection.all && !IsToolDirectory(name)) listing.directories.push_back(name);
      continue;
    }
    const std::string base = FamilyName(name, names, AnyOrigin(selection));
    Found& found = listing.families[base];
    if (selection.all) {
      found.origin = *selection.all;
    } else if (found.names.empty()) {
      auto selected = selection.files.find(base);
      found.closed = selected == selection.files.end() || selected->second.watch->once;
      if (selected == selection.files.end()) selected = selection.files.find(name);
      found.origin = selected == selection.files.end() ? AnyOrigin(selection) : selected->second;
    }
    found.names.insert(name);
    found.signature = absl::HashOf(found.signature, name, stamp.inode, stamp.size,
                                   stamp.modified_ns, stamp.changed_ns);
  }
  return listing;
}

// "train.log.1" belongs with "train.log" if there is or was such a file. "workerlog.1" has none,
// and is one rank's own log.
std::string DirectoryJob::FamilyName(const std::string& name,
                                     const std::vector<std::string>& sorted_names,
                                     const Origin& any_origin) const {
  std::string plain(WithoutGzipSuffix(name));
  std::string stem(RotationStem(name));
  if (stem == plain) return plain;
  const bool rotated = std::ranges::binary_search(sorted_names, stem) ||
                       std::ranges::binary_search(sorted_names, stem + ".gz") ||
                       families_.contains(stem) ||
                       !context_->registry().SourcesOf(KeyOf(folder_, stem, any_origin)).empty();
  return rotated ? stem : plain;
}

void DirectoryJob::UpdateFamilies(const Turn& turn, Listing& listing, const Place& place) {
  const absl::MutexLock lock(&mu_);
  absl::erase_if(families_, [&](const auto& family) {
    if (listing.families.contains(family.first)) return false;
    Withdraw(family.second);
    return true;
  });
  for (auto& [name, found] : listing.families) {
    Family& family = families_[name];
    if (!family.job)
      family.job = context_->JobFor(KeyOf(folder_, name, found.origin), place.device);
    const bool changed = std::exchange(family.signature, found.signature) != found.signature;
    if (changed) {
      Offer offer{place, std::move(found.names), found.closed};
      offer.place.origin = std::move(found.origin);
      family.job->SetOffer(this, std::move(offer));
    }
    if (changed || turn.urgent()) context_->scheduler().Wake(family.job, turn.tickets);
  }
}

void DirectoryJob::UpdateChildren(const Turn& turn, const Listing& listing,
                                  const FileSelection& selection, uint64_t device, bool sweep) {
  std::erase_if(children_, [&](const auto& child) {
    return !std::ranges::binary_search(listing.directories, child.first);
  });
  for (const std::string& name : listing.directories) {
    std::shared_ptr<DirectoryJob>& child = children_[name];
    if (child && !sweep && !turn.urgent()) continue;
    if (!child) {
      child = std::make_shared<DirectoryJob>(context_, folder_.Child(name), device, depth_ + 1);
    }
    child->Select(selection);
    child->RequestSweep();
    context_->scheduler().Wake(child, turn.tickets);
  }
}

void DirectoryJob::Withdraw(const Family& family) {
  family.job->SetOffer(this, std::nullopt);
  context_->scheduler().Wake(family.job);
}

void DirectoryJob::CountEntries(int64_t entries) {
  context_->AddSweptEntries(entries - std::exchange(entries_, entries));
}

}  // namespace tracectl
