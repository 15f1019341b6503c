#include "daemon/ingest/source_registry.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/files/folder.h"
#include "util/stable_hash.h"
#include "util/text/utf8.h"

namespace tracectl {
namespace {

// A private store has none, so that two commands on the same files agree on ids.
std::string SaltOf(Store& store) {
  if (store.options().state_dir.empty()) return "";
  std::string salt = store.settings()["salt"];
  if (salt.empty()) {
    std::random_device random;
    salt = absl::StrCat(random(), "-", random());
    store.SetSetting("salt", salt);
    store.Commit().IgnoreError();  // Then ingest is paused until a commit succeeds.
  }
  return salt;
}

template <typename Key>
std::vector<uint64_t> IdsOf(const std::set<std::pair<Key, uint64_t>>& index, const Key& key) {
  std::vector<uint64_t> ids;
  for (auto it = index.lower_bound({key, 0}); it != index.end() && it->first == key; ++it) {
    ids.push_back(it->second);
  }
  return ids;
}

}  // namespace

SourceRegistry::SourceRegistry(Store* store) : store_(store), salt_(SaltOf(*store)) {
  const absl::MutexLock lock(&mu_);
  for (const SourceSummary& summary : store_->Summaries()) {
    const std::optional<ResumedSource> source = Resume(summary.id);
    if (!source) continue;
    Index(source->update.info, source->state);
    if (source->history.hidden) continue;
    const std::string& run = source->update.info.run;
    taken_names_.insert(run);
    if (!source->state.run_path().empty()) run_names_[source->state.run_path()] = run;
  }
}

uint64_t SourceRegistry::NewId(absl::string_view path) {
  const absl::MutexLock lock(&mu_);
  for (uint64_t attempt = 0;; ++attempt) {
    const uint64_t id = StableHash(absl::StrCat(salt_, ":", attempt, ":", path));
    if (id != 0 && entries_.try_emplace(id).second) return id;
  }
}

void SourceRegistry::Checkpoint(SourceUpdate update, const stored::ResumeState& state) {
  const SourceInfo info = update.info;
  update.resume_state = state.SerializeAsString();
  store_->Update(std::move(update));
  const absl::MutexLock lock(&mu_);
  Index(info, state);
}

void SourceRegistry::Erase(uint64_t id) {
  store_->Erase(id);
  heads_.Erase(id);
  const absl::MutexLock lock(&mu_);
  Unindex(id);
  entries_.erase(id);
}

void SourceRegistry::Index(const SourceInfo& info, const stored::ResumeState& state) {
  const uint64_t id = info.id;
  if (info.format == SourceFormat::kLog) {
    FamilyHeads family{info.run, state.scope(), state.family()};
    for (const stored::Part& part : state.parts()) family.heads.push_back(part.head());
    heads_.Set(id, std::move(family));
  }
  Entry entry{.family = FamilyKey::Of(state)};
  for (const stored::Part& part : state.parts()) entry.inodes.push_back(part.inode());
  if (entries_[id] == entry) return;
  Unindex(id);
  by_family_.emplace(*entry.family, id);
  for (const uint64_t inode : entry.inodes) by_inode_.emplace(inode, id);
  entries_[id] = std::move(entry);
}

void SourceRegistry::Unindex(uint64_t id) {
  const Entry& entry = entries_[id];
  if (entry.family) by_family_.erase({*entry.family, id});
  for (const uint64_t inode : entry.inodes) by_inode_.erase({inode, id});
}

std::optional<ResumedSource> SourceRegistry::Resume(uint64_t id) const {
  const std::optional<StoredSource> found = store_->Find(id);
  if (!found) return std::nullopt;
  ResumedSource resumed{.update = {.info = found->info, .open = found->open},
                        .history = found->history};
  if (!resumed.state.ParseFromString(found->resume_state)) return std::nullopt;
  return resumed;
}

std::optional<FamilyKey> SourceRegistry::FamilyOf(uint64_t id) const {
  const absl::MutexLock lock(&mu_);
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? std::nullopt : entry->second.family;
}

std::vector<uint64_t> SourceRegistry::SourcesOf(const FamilyKey& family) const {
  const absl::MutexLock lock(&mu_);
  return IdsOf(by_family_, family);
}

std::vector<uint64_t> SourceRegistry::SourcesWithInode(uint64_t inode) const {
  const absl::MutexLock lock(&mu_);
  return IdsOf(by_inode_, inode);
}

std::vector<uint64_t> SourceRegistry::SourcesNamed(absl::string_view name) const {
  const absl::MutexLock lock(&mu_);
  std::vector<uint64_t> ids;
  for (const auto& [family, id] : by_family_) {
    if (RotationStem(SplitPath(family.path).second) == name) ids.push_back(id);
  }
  return ids;
}

std::string SourceRegistry::NameRun(const std::string& path, int components) {
  const absl::MutexLock lock(&mu_);
  std::string& name = run_names_[path];
  for (size_t slash = path.size(); name.empty(); --components) {
    const bool whole = slash == 0;
    if (!whole) slash = path.rfind('/', slash - 1);
    const std::string candidate = ToValidUtf8(whole ? path : path.substr(slash + 1));
    if (whole || (components <= 1 && !taken_names_.contains(candidate))) name = candidate;
  }
  taken_names_.insert(name);
  return name;
}

void SourceRegistry::ReserveRunName(const std::string& name) {
  const absl::MutexLock lock(&mu_);
  taken_names_.insert(name);
}

}  // namespace tracectl
