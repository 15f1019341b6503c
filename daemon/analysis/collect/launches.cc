#include "daemon/analysis/collect/launches.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

// Finds the length of the GPU work on one track by its key. Work is asked for in nearly the order
// that it ran, so this keeps the rows that follow each lane's last hit.
class WorkFinder {
 public:
  explicit WorkFinder(const Segment& segment) : segment_(segment) {}

  // 0 if the slice is no work.
  int64_t WorkNs(const EventKey& key) {
    for (Block& block : lanes_) {
      if (block.next < block.rows.size() && block.rows[block.next].ordinal == key.ordinal) {
        return WorkNs(block.rows[block.next++]);
      }
    }
    const Row wanted{.start_ns = key.start_ns, .ordinal = key.ordinal};
    for (Block& block : lanes_) {
      const auto row = std::ranges::lower_bound(block.rows, wanted, StartsBefore);
      if (row == block.rows.end() || row->ordinal != key.ordinal) continue;
      block.next = row - block.rows.begin() + 1;
      return WorkNs(*row);
    }
    const std::optional<Segment::Found> found = segment_.Find(key);
    if (!found) return 0;
    if (found->entry->lane < kCachedLanes) ReadBlock(*found);
    return WorkNs(found->row);
  }

 private:
  static constexpr uint32_t kCachedLanes = 16;

  struct Block {
    std::vector<Row> rows;
    size_t next = 0;
  };

  void ReadBlock(const Segment::Found& from) {
    lanes_.resize(std::max<size_t>(lanes_.size(), from.entry->lane + 1));
    Block& block = lanes_[from.entry->lane];
    const Strip strip = segment_.strip(*from.entry);
    block.rows.resize(kBlockRows);
    block.rows.resize(
        strip.Decode(strip.LowerBound(from.row.start_ns), from.entry->rows, block.rows.data()));
    block.next = 1;
  }

  int64_t WorkNs(const Row& row) {
    const auto [known, added] = is_work_.try_emplace(row.label);
    if (added) known->second = IsGpuWork(segment_.label(row.label).role);
    return known->second ? std::max<int64_t>(row.payload, 0) : 0;
  }

  const Segment& segment_;
  std::vector<Block> lanes_;
  absl::flat_hash_map<uint32_t, bool> is_work_;  // By label.
};

template <typename Item>
void SortBy(int64_t Item::* time_ns, std::vector<Item>* items) {
  if (!std::ranges::is_sorted(*items, {}, time_ns)) std::ranges::stable_sort(*items, {}, time_ns);
}

struct FlowsOfPiece {
  std::map<uint32_t, std::vector<Launch>> launches;  // By track.
  std::vector<Link> links;
};

FlowsOfPiece FindFlowsOfPiece(const Source& source, const Segment& segment, TimeRange range) {
  FlowsOfPiece found;
  std::map<uint32_t, WorkFinder> finders;
  segment.ForEachFlow(FlowEnd::kFrom, range, [&](const Flow& flow) {
    const auto& [from, to, label] = flow;
    if (LeavesCpuFor(Device::kGpu, source, flow)) {
      const int64_t work_ns = finders.try_emplace(to.track, segment).first->second.WorkNs(to);
      if (work_ns > 0) found.launches[from.track].push_back({from.start_ns, from.ordinal, work_ns});
    } else if (LeavesCpuFor(Device::kCpu, source, flow)) {
      found.links.push_back({from.track, to.track, from.start_ns, to.start_ns});
    }
    return true;
  });
  for (auto& [track, launches] : found.launches) SortBy(&Launch::start_ns, &launches);
  SortBy(&Link::from_ns, &found.links);
  return found;
}

}  // namespace

std::vector<TimeRange> CutFlowsIntoPieces(const Source& source, TimeRange range, uint64_t flows) {
  constexpr uint64_t kFlowsPerPiece = 1 << 15;
  const int64_t first_ns = std::max(range.begin_ns, source.info.extent.first_ns);
  const int64_t last_ns = std::min(range.end_ns, source.info.extent.last_ns);
  const uint64_t count = first_ns < last_ns ? flows / kFlowsPerPiece + 1 : 1;
  std::vector<TimeRange> pieces(count, range);
  for (uint64_t i = 1; i < count; ++i) {
    pieces[i - 1].end_ns = pieces[i].begin_ns =
        first_ns + (static_cast<uint64_t>(last_ns) - first_ns) / count * i;
  }
  return pieces;
}

int64_t LaunchTime(const FoundEvent& work) {
  const std::optional<EventKey> launch = LaunchOf(work);
  return launch ? launch->start_ns : work.row.start_ns;
}

int64_t WorkLaunchedIn(std::span<const Launch> launches, TimeRange range) {
  int64_t work_ns = 0;
  for (auto launch = std::ranges::lower_bound(launches, range.begin_ns, {}, &Launch::start_ns);
       launch != launches.end() && launch->start_ns < range.end_ns; ++launch) {
    work_ns = SaturatingAdd(work_ns, launch->work_ns);
  }
  return work_ns;
}

CpuFlows FindCpuFlows(const Source& source, TimeRange range) {
  CpuFlows all;
  all.launches.resize(source.layout->tracks.size());
  for (const auto& segment : source.segments) {
    if (segment->flows() == 0) continue;
    const std::vector<TimeRange> pieces = CutFlowsIntoPieces(source, range, segment->flows());
    std::vector<FlowsOfPiece> found(pieces.size());
    ParallelFor(pieces.size(),
                [&](size_t i, int) { found[i] = FindFlowsOfPiece(source, *segment, pieces[i]); });
    for (FlowsOfPiece& of_piece : found) {
      const FlowsOfPiece piece = std::move(of_piece);
      for (const auto& [track, launches] : piece.launches) {
        all.launches[track].insert(all.launches[track].end(), launches.begin(), launches.end());
      }
      all.links.insert(all.links.end(), piece.links.begin(), piece.links.end());
    }
  }
  for (std::vector<Launch>& launches : all.launches) SortBy(&Launch::start_ns, &launches);
  SortBy(&Link::from_ns, &all.links);
  return all;
}

}  // namespace tracectl
