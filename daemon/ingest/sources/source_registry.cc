#include "daemon/ingest/sources/source_registry.h"

#include <random>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "daemon/formats/importers.h"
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

std::string FileNameOf(const FamilyKey& family) {
  return std::string(SplitPath(family.path).second);
}

// Equal for the sources of a run that may be copies of each other. 0 for one that is like no other.
size_t ContentKey(const SourceInfo& info, const stored::ResumeState& state) {
  if (state.parts().empty()) return 0;
  if (state.has_trace()) {
    const stored::TraceState& trace = state.trace();
    return absl::HashOf(info.run, state.scope(), trace.short_length(), trace.checksum());
  }
  // Without dates, or as different ranks, two processes may well write the same text.
  if (info.extent.empty() || info.clock == Clock::kRelative) return 0;
  const PathHints hints = HintsFromPath(info.path);
  return absl::HashOf(info.run, state.scope(), state.parts(0).head().hash(), info.extent.first_ns,
                      hints.rank.value_or(-1), hints.local_rank.value_or(-1));
}

}  // namespace

SourceRegistry::SourceRegistry(Store* store) : store_(store), salt_(SaltOf(*store)) {
  std::map<FamilyKey, std::vector<uint64_t>> inodes;
  for (const SourceSummary& summary : store_->Summaries()) {
    const std::optional<ResumedSource> source = Resume(summary.id);
    if (!source) continue;
    const FamilyKey family = FamilyKey::Of(source->state);
    for (const stored::Part& part : source->state.parts()) inodes[family].push_back(part.inode());
    FindLookalike(source->info, source->state);
    const absl::MutexLock lock(&mu_);
    SetFamily(summary.id, family);
    if (summary.history.hidden) continue;
    const std::string& run = source->info.run;
    taken_names_.insert(run);
    if (!source->state.run_path().empty()) run_names_[source->state.run_path()] = run;
  }
  for (auto& [family, numbers] : inodes) SetInodes(family, std::move(numbers));
}

absl::Status SourceRegistry::CheckWritable(const Cancellation& cancellation) const {
  return store_->writable().ok() ? cancellation.Check() : absl::CancelledError("paused");
}

uint64_t SourceRegistry::NewId(absl::string_view path) {
  const absl::MutexLock lock(&mu_);
  for (uint64_t attempt = 0;; ++attempt) {
    const uint64_t id = StableHash(absl::StrCat(salt_, ":", attempt, ":", path));
    if (id != 0 && entries_.try_emplace(id).second) return id;
  }
}

void SourceRegistry::Checkpoint(SourceUpdate update, const stored::ResumeState& state) {
  const uint64_t id = update.info.id;
  update.resume_state = state.SerializeAsString();
  store_->Update(std::move(update));
  const absl::MutexLock lock(&mu_);
  SetFamily(id, FamilyKey::Of(state));
}

void SourceRegistry::Erase(uint64_t id) {
  store_->Erase(id);
  const absl::MutexLock lock(&mu_);
  SetFamily(id, std::nullopt);
  SetContent(id, 0);
  entries_.erase(id);
}

void SourceRegistry::SetFamily(uint64_t id, std::optional<FamilyKey> family) {
  std::optional<FamilyKey>& known = entries_[id].family;
  if (known == family) return;
  if (known) {
    by_family_.erase({FileNameOf(*known), *known, id});
    for (const FamilyKey& key : Abridgements(*known)) by_abridgement_.erase({key, id});
  }
  if (family) {
    by_family_.emplace(FileNameOf(*family), *family, id);
    for (const FamilyKey& key : Abridgements(*family)) by_abridgement_.emplace(key, id);
  }
  known = std::move(family);
}

std::vector<FamilyKey> SourceRegistry::Abridgements(const FamilyKey& family) {
  const auto [directory, name] = SplitPath(family.path);
  std::vector<FamilyKey> keys;
  for (const std::string& other : AbridgementsOf(name)) {
    keys.push_back({JoinPath(directory, other), family.scope});
  }
  return keys;
}

std::optional<std::string> SourceRegistry::FindUnabridged(const FamilyKey& family) const {
  const absl::MutexLock lock(&mu_);
  const auto found = by_abridgement_.lower_bound({family, 0});
  if (found == by_abridgement_.end() || found->first != family) return std::nullopt;
  return std::string(FileNameOf(*entries_.at(found->second).family));
}

void SourceRegistry::SetContent(uint64_t id, size_t content) {
  const size_t before = std::exchange(entries_[id].content, content);
  const auto first = first_readers_.find(before);
  if (before != content && first != first_readers_.end() && first->second.id == id) {
    first_readers_.erase(first);
    if (auto copies = copies_.extract(before)) former_copies_.merge(copies.mapped());
  }
}

std::optional<ResumedSource> SourceRegistry::Resume(uint64_t id) const {
  const auto found = store_->Find(id);
  if (!found) return std::nullopt;
  ResumedSource resumed{found->info, found->open};
  if (!resumed.state.ParseFromString(found->resume_state)) return std::nullopt;
  if (resumed.state.family().empty()) return std::nullopt;
  return resumed;
}

std::optional<FamilyKey> SourceRegistry::FamilyOf(uint64_t id) const {
  const absl::MutexLock lock(&mu_);
  const auto entry = entries_.find(id);
  return entry == entries_.end() ? std::nullopt : entry->second.family;
}

std::vector<uint64_t> SourceRegistry::SourcesOf(const FamilyKey& family) const {
  std::vector<uint64_t> ids;
  const absl::MutexLock lock(&mu_);
  for (auto it = by_family_.lower_bound({FileNameOf(family), family, 0});
       it != by_family_.end() && std::get<FamilyKey>(*it) == family; ++it) {
    ids.push_back(std::get<uint64_t>(*it));
  }
  return ids;
}

std::vector<FamilyKey> SourceRegistry::Namesakes(const FamilyKey& like) const {
  const std::string name = FileNameOf(like);
  const std::string directory = JoinPath(SplitPath(like.path).first, "");
  std::vector<FamilyKey> found;
  const absl::MutexLock lock(&mu_);
  for (auto it = by_family_.lower_bound({name, {directory, ""}, 0});
       it != by_family_.end() && found.size() < 2; ++it) {
    const auto& [other_name, family, id] = *it;
    if (other_name != name || !family.path.starts_with(directory)) break;
    if (family.scope == like.scope && (found.empty() || found[0] != family))
      found.push_back(family);
  }
  return found;
}

void SourceRegistry::SetInodes(const FamilyKey& family, std::vector<uint64_t> inodes) {
  const absl::MutexLock lock(&mu_);
  auto& [key, known] = *inodes_.try_emplace(family).first;
  for (const uint64_t inode : known) by_inode_.erase({inode, &key});
  known = std::move(inodes);
  for (const uint64_t inode : known) by_inode_.emplace(inode, &key);
  if (known.empty()) inodes_.erase(family);
}

std::set<FamilyKey> SourceRegistry::EarlierReaders(const FamilyKey& family, uint64_t inode) const {
  std::set<FamilyKey> found;
  const absl::MutexLock lock(&mu_);
  for (auto it = by_inode_.lower_bound({inode, nullptr});
       it != by_inode_.end() && it->first == inode; ++it) {
    found.insert(*it->second);
  }
  for (auto it = inodes_.upper_bound(family);
       it != inodes_.end() && it->first.path.starts_with(family.path); ++it) {
    const auto [directory, name] = SplitPath(it->first.path);
    if (JoinPath(directory, RotationStem(name)) == family.path) found.insert(it->first);
  }
  std::erase_if(found,
                [&](const auto& other) { return other == family || other.scope != family.scope; });
  return found;
}

std::optional<SourceRegistry::FirstReader> SourceRegistry::FindLookalike(
    const SourceInfo& info, const stored::ResumeState& state, uint64_t replaced) {
  const size_t content = ContentKey(info, state);
  const absl::MutexLock lock(&mu_);
  SetContent(info.id, content);
  if (content == 0) return std::nullopt;
  FirstReader& first = first_readers_[content];
  if (first.id != 0 && first.id != info.id && first.id != replaced) {
    if (state.has_trace()) copies_[content].insert(FamilyKey::Of(state));
    return first;
  }
  first = {info.id, FamilyKey::Of(state), state.parts(0).path(), info.path};
  return std::nullopt;
}

std::set<FamilyKey> SourceRegistry::TakeFormerCopies() {
  const absl::MutexLock lock(&mu_);
  return std::exchange(former_copies_, {});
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

UnreadFile::UnreadFile(SourceRegistry* registry, absl::string_view path)
    // Not the id that the file would get as a source, which must not depend on this one.
    : registry_(registry), id_(registry->NewId(absl::StrCat(path, "/"))) {}

void UnreadFile::Show(SourceInfo info) {
  info.id = id_;
  registry_->store().Update({.info = std::move(info)});
}

}  // namespace tracectl
