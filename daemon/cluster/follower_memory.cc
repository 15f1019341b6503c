#include "daemon/cluster/follower_memory.h"

#include <algorithm>
#include <optional>
#include <set>

#include "daemon/model/event.h"

namespace tracectl {

FollowerMemory::FollowerMemory(Cluster* cluster, const Plan& plan, const v1::Filter& filter,
                               const Cancellation& cancellation)
    : cluster_(cluster), filter_(filter), cancellation_(cancellation) {
  for (const v1::Source* source : plan.Sources()) {
    const auto entry = cluster_->Find(source->key());
    if (entry && !entry->shared_key.empty()) FileOf(entry->shared_key, entry->node);
  }
}

bool FollowerMemory::IsNews(size_t node, const v1::EventBatch& batch, int index) {
  const EventId id = ParseEventId(batch.ids(index)).value_or(EventId{});
  const Reading& reading = ReadingOf(node, id);
  return reading.node == reading.file->owner &&
         reading.sent->Add(id.key.ordinal, batch.durs_ns(index) == kOpenDuration);
}

void FollowerMemory::Settle(size_t node, const v1::FollowMark& mark) {
  const auto known = readings_.find({mark.source(), mark.generation()});
  if (known == readings_.end()) return;
  const Reading& reading = known->second;
  if (node == reading.node && node == reading.file->owner) reading.sent->Settle(mark);
}

FollowerMemory::Reading& FollowerMemory::ReadingOf(size_t node, const EventId& id) {
  const auto known = readings_.find({id.source, id.generation});
  if (known != readings_.end()) return known->second;
  const std::string key = SourceKey(id.source);
  if (!cluster_->Find(key)) Relist();
  const Cluster::Entry entry = cluster_->Find(key).value_or(Cluster::Entry{node});
  File& file = FileOf(entry.shared_key.empty() ? key : entry.shared_key, entry.node);
  Reading& reading = readings_[{id.source, id.generation}] = {entry.node, &file, id.key};
  file.readings.push_back(&reading);
  has_new_readings_ = true;
  return reading;
}

FollowerMemory::File& FollowerMemory::FileOf(const std::string& shared_key, size_t node) {
  File*& file = by_shared_key_[shared_key];
  if (file == nullptr) file = &files_.emplace_back(File{.owner = node});
  return *file;
}

void FollowerMemory::Relist() {
  cluster_->MakePlan(filter_, cancellation_).IgnoreError();
  // A log gets another shared key whenever it is rotated.
  for (const auto& [id, reading] : readings_) {
    const auto entry = cluster_->Find(SourceKey(id.first));
    if (entry) by_shared_key_.try_emplace(entry->shared_key, reading.file);
  }
}

std::vector<size_t> FollowerMemory::FailOver(std::vector<bool> lost) {
  const bool grown = std::exchange(has_new_readings_, false);
  if (lost == lost_ && !grown) return {};
  lost_ = std::move(lost);
  if (std::ranges::count(lost_, true) == 0) return {};
  std::set<size_t> heirs;
  for (File& file : files_) {
    if (lost_[file.owner] && HandOn(file)) heirs.insert(file.owner);
  }
  return {heirs.begin(), heirs.end()};
}

bool FollowerMemory::HandOn(File& file) {
  std::vector<Reading*> owners = file.readings;
  std::erase_if(owners, [&](const Reading* reading) { return reading->node != file.owner; });
  const auto heir = std::ranges::find_if(file.readings, [&](const Reading* reading) {
    return !lost_[reading->node] && (owners.empty() || reading->first == owners.back()->first);
  });
  if (heir == file.readings.end()) return false;
  file.owner = (*heir)->node;
  for (Reading* reading : file.readings) {
    for (const Reading* earlier : owners) {
      if (reading->node == file.owner && reading->first == earlier->first) {
        reading->sent = earlier->sent;
      }
    }
  }
  return true;
}

}  // namespace tracectl
