#include "daemon/analysis/collect/launches.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "daemon/analysis/names.h"
#include "util/parallel.h"

namespace tracectl {
namespace {

// Finds the length of GPU work by its key. Work is asked for in nearly the order that it ran, so
// this keeps the rows around each lane's last hit.
class WorkFinder {
 public:
  WorkFinder(const Source& source, const Segment& segment) : source_(source), segment_(segment) {}

  // 0 if the slice is no work.
  int64_t WorkNs(const EventKey& key) {
    std::vector<std::vector<Row>>& lanes = blocks_[key.track];
    for (const std::vector<Row>& rows : lanes) {
      if (rows.empty() || key.start_ns > rows.back().start_ns) continue;
      const auto row = std::ranges::lower_bound(
          rows, Row{.start_ns = key.start_ns, .ordinal = key.ordinal}, StartsBefore);
      if (row != rows.end() && row->ordinal == key.ordinal) return WorkNs(key.track, *row);
    }
    const std::optional<Segment::Found> found = segment_.Find(key);
    if (!found) return 0;
    if (found->entry->lane < kCachedLanes) {
      lanes.resize(std::max<size_t>(lanes.size(), found->entry->lane + 1));
      std::vector<Row>& rows = lanes[found->entry->lane];
      const Strip strip = segment_.strip(*found->entry);
      rows.resize(kBlockRows);
      rows.resize(strip.Decode(strip.LowerBound(key.start_ns), found->entry->rows, rows.data()));
    }
    return WorkNs(key.track, found->row);
  }

 private:
  static constexpr uint32_t kCachedLanes = 16;

  int64_t WorkNs(uint32_t track, const Row& row) {
    const auto [known, added] = is_work_.try_emplace(std::pair(track, row.label));
    if (added) {
      known->second = ClassifyGpuWork(source_.layout->tracks[track], segment_.label(row.label)) !=
                      GpuWork::kNone;
    }
    return known->second ? std::max<int64_t>(row.payload, 0) : 0;
  }

  const Source& source_;
  const Segment& segment_;
  absl::flat_hash_map<uint32_t, std::vector<std::vector<Row>>> blocks_;  // By track and lane.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, bool> is_work_;     // By track and label.
};

bool IsLaunch(const Source& source, const Flow& flow) {
  const std::vector<Track>& tracks = source.layout->tracks;
  return flow.from.track < tracks.size() && flow.to.track < tracks.size() &&
         tracks[flow.from.track].device == Device::kCpu &&
         tracks[flow.to.track].device == Device::kGpu;
}

// Cuts `range` into pieces of about equal time within the source's extent.
std::vector<TimeRange> Pieces(const Source& source, TimeRange range, uint64_t flows) {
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

}  // namespace

std::optional<EventKey> LaunchOf(const FoundEvent& work) {
  const EventKey key{work.strip.entry->track, work.row.start_ns, work.row.ordinal};
  std::optional<EventKey> launch;
  work.strip.segment->ForEachFlow(FlowEnd::kTo, {key.start_ns, SaturatingAdd(key.start_ns, 1)},
                                  [&](const Flow& flow) {
                                    if (flow.to == key && IsLaunch(*work.strip.source, flow)) {
                                      launch = flow.from;
                                    }
                                    return !launch;
                                  });
  return launch;
}

int64_t LaunchTime(const FoundEvent& work) {
  const std::optional<EventKey> launch = LaunchOf(work);
  return launch ? launch->start_ns : work.row.start_ns;
}

std::vector<std::vector<Launch>> LaunchesByTrack(const Source& source, TimeRange range) {
  std::vector<std::vector<Launch>> by_track(source.layout->tracks.size());
  for (const auto& segment : source.segments) {
    if (segment->flows() == 0) continue;
    const std::vector<TimeRange> pieces = Pieces(source, range, segment->flows());
    std::vector<absl::flat_hash_map<uint32_t, std::vector<Launch>>> found(pieces.size());
    ParallelFor(pieces.size(), [&](size_t piece, int) {
      WorkFinder finder(source, *segment);
      segment->ForEachFlow(FlowEnd::kFrom, pieces[piece], [&](const Flow& flow) {
        const int64_t work_ns = IsLaunch(source, flow) ? finder.WorkNs(flow.to) : 0;
        if (work_ns > 0) {
          found[piece][flow.from.track].push_back({flow.from.start_ns, flow.from.ordinal, work_ns});
        }
        return true;
      });
    });
    for (auto& of_piece : found) {
      for (const auto& [track, launches] : std::exchange(of_piece, {})) {
        by_track[track].insert(by_track[track].end(), launches.begin(), launches.end());
      }
    }
  }
  for (std::vector<Launch>& launches : by_track) {
    if (!std::ranges::is_sorted(launches, {}, &Launch::start_ns)) {
      std::ranges::stable_sort(launches, {}, &Launch::start_ns);
    }
  }
  return by_track;
}

}  // namespace tracectl
