#include "clients/gui/fetch/tile_cache.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace tracectl::gui {
namespace {

// Finer tiles than this many levels down cover too little of a missing one to be worth drawing.
constexpr int kFinerLevels = 2;

void AppendPart(const Strip& strip, const TimeSpan& span, std::vector<StripPart>* parts) {
  auto first = std::ranges::lower_bound(strip.items, span.begin_ns, {}, &Item::start_ns);
  if (first != strip.items.begin()) --first;
  const auto end = std::ranges::lower_bound(strip.items, span.end_ns, {}, &Item::start_ns);
  if (first < end) parts->push_back({&strip, {first, end}});
}

}  // namespace

int Tile::LevelFor(const TimeSpan& view, int width_px) {
  const auto px_ns = static_cast<uint64_t>((view.length_ns() - 1) / std::max(width_px, 1));
  return std::min<int>(std::bit_width(px_ns), kMaxLevel);
}

TimeSpan Tile::PairAround(const TimeSpan& span) {
  const TimeSpan first = At(span.begin_ns, LevelFor(span, 1 << kBucketBits)).span();
  return {first.begin_ns, AddTime(first.end_ns, first.length_ns())};
}

void TileCache::Put(LaneId lane, Tile tile, Strip strip, size_t shared_bytes, uint64_t version) {
  const size_t bytes = 2 * sizeof(Entry) + shared_bytes + strip.items.size() * sizeof(Item) +
                       strip.samples.size() * sizeof(CounterSample);
  Entry& entry = entries_[{lane, tile}];
  bytes_ += bytes - entry.bytes;
  entry = {.strip = std::move(strip), .version = version, .bytes = bytes, .last_frame = frame_};
  levels_ |= uint64_t{1} << tile.level;
}

const TileCache::Entry* TileCache::Find(LaneId lane, Tile tile) {
  if ((levels_ >> tile.level & 1) == 0) return nullptr;
  const auto found = entries_.find(Key{lane, tile});
  if (found == entries_.end()) return nullptr;
  found->second.last_frame = frame_;
  return &found->second;
}

const TileCache::Entry* TileCache::FindStandIn(LaneId lane, int64_t time_ns, int level,
                                               int finest_level) {
  for (int finer = level - 1; finer >= finest_level; --finer) {
    if (const Entry* entry = Find(lane, Tile::At(time_ns, finer))) return entry;
  }
  for (int coarser = level + 1; coarser <= Tile::kMaxLevel; ++coarser) {
    if (const Entry* entry = Find(lane, Tile::At(time_ns, coarser))) return entry;
  }
  return nullptr;
}

std::vector<StripPart> TileCache::Parts(LaneId lane, const TimeSpan& span, int level) {
  std::vector<StripPart> parts;
  const int finest_level = std::max(level - kFinerLevels, 0);
  for (int64_t time_ns = span.begin_ns; time_ns < span.end_ns;) {
    Tile covered = Tile::At(time_ns, level);
    const Entry* entry = Find(lane, covered);
    if (entry == nullptr) {
      covered = Tile::At(time_ns, finest_level);
      entry = FindStandIn(lane, time_ns, level, finest_level);
    }
    const int64_t end_ns = std::min(covered.span().end_ns, span.end_ns);
    if (entry != nullptr) AppendPart(entry->strip, {time_ns, end_ns}, &parts);
    time_ns = end_ns;
  }
  return parts;
}

void TileCache::EndFrame() {
  if (bytes_ > budget_bytes_) {
    std::vector<std::pair<uint64_t, Key>> unused;
    for (const auto& [key, entry] : entries_) {
      if (entry.last_frame < frame_) unused.emplace_back(entry.last_frame, key);
    }
    std::ranges::sort(unused, {}, &std::pair<uint64_t, Key>::first);
    // Going well under the budget spares the next frames this work.
    for (const auto& [last_frame, key] : unused) {
      if (bytes_ <= budget_bytes_ / 8 * 7) break;
      bytes_ -= entries_.extract(key).mapped().bytes;
    }
  }
  ++frame_;
}

}  // namespace tracectl::gui
