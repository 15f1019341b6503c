// Chooses what a picture of the timeline has room for: a few steps, a few ranks, and of their
// tracks the lanes in which the most happens.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "daemon/analysis/measures/phase_names.h"
#include "daemon/formats/log/secrets.h"
#include "daemon/query/filter/timeline_extent.h"
#include "daemon/report/subject.h"
#include "present/analysis_text.h"
#include "present/short_name.h"
#include "present/wording/workers.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr size_t kPicturedWorkers = 4;
constexpr size_t kPicturedLanes = 36;
using PicturedBoxes = std::vector<TimelinePicture::Box>;

// Those that the verdict blames, and the first of the others to compare them with.
std::vector<int32_t> RanksToPicture(const ReportSubject& subject) {
  std::vector<int32_t> ranks;
  const auto add = [&](int32_t rank, size_t most) {
    const auto& allowed = subject.filter.ranks();
    if (ranks.size() < most && std::ranges::count(ranks, rank) == 0 &&
        (allowed.empty() || std::ranges::count(allowed, rank) > 0)) {
      ranks.push_back(rank);
    }
  };
  for (const v1::Diagnosis& diagnosis : subject.summary.why().diagnoses()) {
    for (const int32_t rank : diagnosis.ranks()) add(rank, kPicturedWorkers / 2);
  }
  for (const int32_t rank : subject.summary.run().ranks()) add(rank, kPicturedWorkers);
  return ranks;
}

// Where the blamed ranks are not known by number, or log no slices, any others have to do.
absl::StatusOr<v1::ListTracksResponse> TracksToPicture(const ReportSubject& subject) {
  v1::ListTracksRequest request;
  *request.mutable_filter() = subject.filter;
  request.mutable_filter()->clear_kinds();
  request.mutable_filter()->add_kinds(v1::EVENT_KIND_SLICE);
  v1::ListTracksRequest of_few = request;
  const std::vector<int32_t> ranks = RanksToPicture(subject);
  if (!ranks.empty()) of_few.mutable_filter()->mutable_ranks()->Assign(ranks.begin(), ranks.end());
  ASSIGN_OR_RETURN(v1::ListTracksResponse listed, subject.Ask(&Backend::ListTracks, of_few));
  if (listed.tracks().empty() && !ranks.empty()) {
    ASSIGN_OR_RETURN(listed, subject.Ask(&Backend::ListTracks, request));
  }
  // Such as the profiler's own span, which would stretch the picture.
  const auto is_one_span = [](const v1::Track& track) {
    return track.events() == 1 && !track.from_log() && track.device() != v1::DEVICE_GPU;
  };
  auto& tracks = *listed.mutable_tracks();
  if (!std::ranges::all_of(tracks, is_one_span)) {
    tracks.erase(std::remove_if(tracks.begin(), tracks.end(), is_one_span), tracks.end());
  }
  return listed;
}

bool Holds(const Extent& extent, const v1::Spot* spot) {
  return spot != nullptr && extent.first_ns <= spot->start_ns() &&
         spot->start_ns() <= extent.last_ns;
}

// The track whose file tells the most.
const v1::Track& LeadTrack(const v1::ListTracksResponse& listed, const v1::Spot* focus) {
  return *std::ranges::max_element(listed.tracks(), {}, [&](const v1::Track& track) {
    return std::tuple(Holds({track.extent().first_ns(), track.extent().last_ns()}, focus),
                      track.device() == v1::DEVICE_GPU, !track.from_log(),
                      track.extent().last_ns());
  });
}

Extent ExtentOfFile(const v1::ListTracksResponse& listed, const v1::Track& lead) {
  Extent extent;
  for (const v1::Track& track : listed.tracks()) {
    if (track.source_key() != lead.source_key()) continue;
    extent.Include({track.extent().first_ns(), track.extent().last_ns()});
  }
  return extent;
}

// The range that was asked for, or else a few steps of the lead's file.
TimeRange StretchToPicture(const ReportSubject& subject, const v1::Track& lead, Extent file,
                           const v1::Spot* focus) {
  if (subject.filter.range().has_begin() && subject.filter.range().has_end()) return subject.range;
  file = {std::max(file.first_ns, subject.range.begin_ns),
          std::min(file.last_ns, subject.range.end_ns)};
  if (file.empty()) return subject.range;
  const v1::RunSummary& summary = subject.summary;
  const double whole_ns = subject.OffsetOf(file.last_ns) - subject.OffsetOf(file.first_ns);
  // A log may have only every tenth step, and a trace one step that dwarfs the others.
  const double steps =
      lead.from_log() ? lead.events() : 1.0 + summary.last_step() - summary.first_step();
  const double step_ns = std::max(summary.step_ns().median(), whole_ns / std::max(steps, 1.0));
  const auto length_ns = static_cast<int64_t>(std::min(
      {whole_ns, 1e18, summary.has_step_ns() ? step_ns * (lead.from_log() ? 12 : 3.2) : whole_ns}));
  int64_t middle_ns = lead.from_log() ? file.last_ns : std::midpoint(file.first_ns, file.last_ns);
  if (Holds(file, focus)) middle_ns = focus->start_ns();
  const int64_t begin_ns = std::max(
      file.first_ns,
      SaturatingAdd(std::min(SaturatingAdd(middle_ns, length_ns / 2), file.last_ns), -length_ns));
  // After the end of a job that failed, there is room for the slices that never ended.
  const bool at_failure =
      HasFailed(summary.why()) && SaturatingAdd(begin_ns, length_ns) >= file.last_ns;
  return {begin_ns, SaturatingAdd(begin_ns, length_ns + length_ns / (at_failure ? 5 : 100) + 1)};
}

struct CandidateTrack {
  const v1::Track* track = nullptr;
  std::vector<PicturedBoxes> lanes;  // Names are the viewport's labels.
  double interest = 0;
  size_t shown_lanes = 0;
};

PicturedBoxes BoxesOf(const ReportSubject& subject, const v1::ViewportResponse& viewport,
                      const v1::ViewportLane& lane, const Axis& time) {
  PicturedBoxes boxes;
  uint64_t start_ns = viewport.begin_ns();
  for (int i = 0; i < lane.durs_ns_size(); ++i) {
    start_ns += lane.start_deltas_ns(i);
    const double begin = subject.OffsetOf(static_cast<int64_t>(start_ns));
    const int64_t least_ns = lane.counts(i) > 1 ? viewport.bucket_ns() / 2 : 0;
    const double end = lane.durs_ns(i) < 0 ? subject.OffsetOf(viewport.end_ns())
                                           : begin + std::max(lane.durs_ns(i), least_ns);
    boxes.push_back(
        {time.PlaceOf(begin), time.PlaceOf(end), lane.label_indexes(i), lane.durs_ns(i)});
  }
  return boxes;
}

void AddLane(PicturedBoxes boxes, CandidateTrack* candidate) {
  double covered = 0;
  double longest = 0;
  for (const TimelinePicture::Box& box : boxes) {
    covered += box.end - box.begin;
    if (box.dur_ns >= 0) longest = std::max(longest, box.end - box.begin);
  }
  // A thread's outer frames last throughout, and its deepest ones are too rare to see.
  const bool on_gpu = candidate->track->device() == v1::DEVICE_GPU;
  const bool is_thread = !on_gpu && !candidate->track->from_log();
  const bool only_slices = candidate->track->lanes() == 1;
  if (boxes.empty() || (is_thread && ((longest > 0.9 && !only_slices) || covered < 0.005))) return;
  candidate->interest += (longest > 0.9 ? 0.01 : std::min(covered, 1.0)) * (on_gpu ? 30 : 1);
  candidate->lanes.push_back(std::move(boxes));
}

std::string WorkerOfTrack(const v1::Track& track) {
  const std::string name = track.has_rank() ? RankName(track.rank())
                                            : track.source().substr(track.source().rfind('/') + 1);
  return track.host().empty() ? name : absl::StrCat(name, " on ", track.host());
}

// Deals a worker's share of the lanes out to its most interesting tracks, from their tops.
void DealLanes(std::vector<CandidateTrack*> candidates, size_t lanes) {
  std::ranges::stable_sort(candidates, std::greater(), &CandidateTrack::interest);
  candidates.resize(std::min(candidates.size(), std::clamp<size_t>(lanes * 2 / 3, 1, 8)));
  for (size_t depth = 0; depth < kPicturedLanes / 3; ++depth) {
    for (CandidateTrack* candidate : candidates) {
      if (lanes == 0 || depth >= candidate->lanes.size()) continue;
      ++candidate->shown_lanes;
      --lanes;
    }
  }
}

// Turns the viewport's labels into names, in the order of the time that they cover.
void NameBoxes(const v1::ViewportResponse& viewport, TimelinePicture* picture) {
  const auto for_each_box = [&](const auto& visit) {
    for (TimelinePicture::Track& track : picture->tracks) {
      for (PicturedBoxes& lane : track.lanes) std::ranges::for_each(lane, visit);
    }
  };
  std::vector<std::string> of_label;
  for (const v1::Label& label : viewport.labels()) {
    const std::string masked = MaskSecrets(label.name());
    const Role role = ParseRole(label.role()).value_or(Role::kNone);
    of_label.push_back(ShortenName(FoldName(Label{masked, label.category(), role})));
  }
  std::map<std::string, double> covered;
  for_each_box([&](const auto& box) { covered[of_label.at(box.name)] += box.end - box.begin; });
  for (const auto& [name, share] : covered) picture->names.push_back(name);
  std::ranges::stable_sort(picture->names, std::greater(),
                           [&](const std::string& name) { return covered[name]; });
  absl::flat_hash_map<std::string, size_t> indexes;
  for (const std::string& name : picture->names) indexes.emplace(name, indexes.size());
  for_each_box([&](TimelinePicture::Box& box) { box.name = indexes[of_label[box.name]]; });
}

absl::StatusOr<v1::ViewportResponse> ViewOf(const ReportSubject& subject,
                                            const v1::ListTracksResponse& listed, TimeRange range) {
  constexpr int kMostTracks = 300;
  v1::ViewportRequest request;
  *request.mutable_filter() = subject.filter;
  *request.mutable_filter()->mutable_range() = AbsoluteRange(range);
  request.set_width_px(900);
  for (const v1::Track& track : listed.tracks()) {
    if (request.lanes_size() == kMostTracks) break;
    if (track.extent().first_ns() >= range.end_ns) continue;
    v1::ViewportRequest::Lanes& lanes = *request.add_lanes();
    lanes.set_track_key(track.key());
    lanes.set_count(std::min<uint32_t>(track.lanes(), kPicturedLanes));
  }
  if (request.lanes().empty()) return v1::ViewportResponse();
  return subject.Ask(&Backend::GetViewport, request);
}

}  // namespace

absl::StatusOr<std::optional<PicturedStretch>> PictureTimeline(const ReportSubject& of_run,
                                                               const v1::Spot* focus) {
  ASSIGN_OR_RETURN(const v1::ListTracksResponse listed, TracksToPicture(of_run));
  if (listed.tracks().empty()) return std::nullopt;
  const v1::Track& lead = LeadTrack(listed, focus);
  const Extent file = ExtentOfFile(listed, lead);
  const ReportSubject subject = of_run.OnClockOf(file);
  const TimeRange range = StretchToPicture(subject, lead, file, focus);
  // An unstamped log that tells no times has all its lines at one instant.
  if (file.first_ns == file.last_ns) return std::nullopt;
  ASSIGN_OR_RETURN(const v1::ViewportResponse viewport, ViewOf(subject, listed, range));
  TimelinePicture picture{.time = Axis::Exactly(subject.OffsetOf(range.begin_ns),
                                                subject.OffsetOf(range.end_ns), 1,
                                                Axis::Unit::kNanoseconds)};
  if (focus != nullptr && range.Contains(focus->start_ns())) {
    picture.mark = picture.time.PlaceOf(subject.OffsetOf(focus->start_ns()));
  }

  std::map<std::string, CandidateTrack> candidates;
  for (const v1::Track& track : listed.tracks()) candidates[track.key()].track = &track;
  for (const v1::ViewportLane& lane : viewport.lanes()) {
    const auto candidate = candidates.find(lane.track_key());
    if (candidate == candidates.end()) continue;
    AddLane(BoxesOf(subject, viewport, lane, picture.time), &candidate->second);
  }
  std::vector<std::pair<std::string, std::vector<CandidateTrack*>>> workers;
  for (const v1::Track& track : listed.tracks()) {
    if (candidates[track.key()].lanes.empty()) continue;
    const std::string name = WorkerOfTrack(track);
    if (workers.empty() || workers.back().first != name) workers.push_back({name, {}});
    workers.back().second.push_back(&candidates[track.key()]);
  }
  workers.resize(std::min(workers.size(), kPicturedWorkers));
  for (const auto& [worker, own] : workers) {
    DealLanes(own, kPicturedLanes / workers.size());
    for (CandidateTrack* candidate : own) {
      candidate->lanes.resize(candidate->shown_lanes);
      if (candidate->lanes.empty()) continue;
      picture.tracks.push_back({worker, candidate->track->name(), std::move(candidate->lanes)});
    }
  }
  if (picture.tracks.empty()) return std::nullopt;
  NameBoxes(viewport, &picture);
  return PicturedStretch{subject.Describe(range), std::move(picture)};
}

}  // namespace tracectl
