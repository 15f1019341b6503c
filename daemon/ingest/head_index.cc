#include "daemon/ingest/head_index.h"

#include <algorithm>
#include <functional>
#include <set>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "daemon/ingest/files/folder.h"

namespace tracectl {
namespace {

// A file that is shorter has no event yet, and looks like no other.
constexpr size_t kBucketBytes = 16;
// Comparing every two of the logs that share a banner would take quadratic time.
constexpr size_t kMaxLookAlikes = 32;

size_t BucketOf(const std::string& run, absl::string_view head) {
  return absl::HashOf(run, head.substr(0, kBucketBytes));
}

bool BeginAlike(const std::string& a, const std::string& b) {
  return std::min(a.size(), b.size()) >= kBucketBytes && (a.starts_with(b) || b.starts_with(a));
}

// A copy keeps the start of its original's path, the start of its file name, or both.
size_t Nearness(absl::string_view a, absl::string_view b) {
  const auto common = [](absl::string_view x, absl::string_view y) {
    return std::ranges::mismatch(x, y).in1 - x.begin();
  };
  return common(a, b) + common(SplitPath(a).second, SplitPath(b).second);
}

}  // namespace

bool HeadIndex::Entry::LooksLike(const Entry& other) const {
  return !writer.Differs(other.writer) && family.path != other.family.path &&
         family.run == other.family.run && family.scope == other.family.scope &&
         std::ranges::find_first_of(family.heads, other.family.heads, BeginAlike) !=
             family.heads.end();
}

void HeadIndex::Set(uint64_t id, FamilyHeads family) {
  const absl::MutexLock lock(&mu_);
  const auto known = entries_.find(id);
  if (known != entries_.end() && known->second->family == family) return;
  EraseLocked(id);
  const Entry& entry = *(entries_[id] = std::make_unique<Entry>(std::move(family)));
  for (const std::string& head : entry.family.heads) {
    buckets_[BucketOf(entry.family.run, head)][id] = &entry;
  }
}

void HeadIndex::Erase(uint64_t id) {
  const absl::MutexLock lock(&mu_);
  EraseLocked(id);
}

void HeadIndex::EraseLocked(uint64_t id) {
  const auto known = entries_.extract(id);
  if (!known) return;
  const FamilyHeads& family = known.mapped()->family;
  for (const std::string& head : family.heads) {
    const size_t bucket = BucketOf(family.run, head);
    buckets_[bucket].erase(id);
    if (buckets_[bucket].empty()) buckets_.erase(bucket);
  }
}

std::vector<uint64_t> HeadIndex::LookAlikes(const FamilyHeads& family) const {
  const Entry asker(family);
  std::set<std::pair<size_t, uint64_t>, std::greater<>> nearest;
  const absl::MutexLock lock(&mu_);
  for (const std::string& head : family.heads) {
    const auto bucket = buckets_.find(BucketOf(family.run, head));
    if (bucket == buckets_.end()) continue;
    for (const auto& [id, entry] : bucket->second) {
      if (asker.LooksLike(*entry)) nearest.emplace(Nearness(family.path, entry->family.path), id);
    }
  }
  std::vector<uint64_t> ids;
  for (const auto& [nearness, id] : nearest) {
    if (ids.size() < kMaxLookAlikes) ids.push_back(id);
  }
  return ids;
}

std::shared_ptr<const void> HeadIndex::Claim(FamilyHeads family) {
  Entry asker(std::move(family));
  const SteadyTime deadline = SteadyNow() + absl::Milliseconds(20);
  const absl::MutexLock lock(&mu_);
  while (std::ranges::any_of(claims_, [&](const Entry& claim) { return asker.LooksLike(claim); })) {
    if (!claim_ended_.WaitUntil(&mu_, deadline)) return nullptr;
  }
  const auto claim = claims_.insert(claims_.end(), std::move(asker));
  return {&*claim, [this, claim](const void*) {
            const absl::MutexLock ending(&mu_);
            claims_.erase(claim);
            claim_ended_.SignalAll();
          }};
}

}  // namespace tracectl
