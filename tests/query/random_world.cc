#include "tests/query/random_world.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "daemon/query/describe.h"
#include "tests/support/snapshot_builder.h"

namespace tracectl {
namespace {

constexpr int64_t kWorldSpanNs = 200'000;
constexpr const char* kWorldNames[] = {"forward", "Backward", "aten::mm", "数据加载"};

void FillSource(int rank, std::mt19937_64& random, SourceBuilder* source) {
  for (const EventKind kind :
       {EventKind::kSlice, EventKind::kSlice, EventKind::kInstant, EventKind::kCounter}) {
    source->AddTrack({.kind = kind}, rank);
  }
  int64_t time_ns = 0;
  for (int i = 0, count = random() % 900; i < count; ++i) {
    time_ns += random() % (random() % 8 == 0 ? 2000 : 3);
    const uint32_t track = random() % 4;
    const std::string args = absl::StrCat(R"({"size":)", random() % 30, "}");
    const int64_t late_ns = random() % 20 == 0 ? random() % 5000 : 0;
    source->Add({.track = track,
                 .start_ns = time_ns - late_ns,
                 .dur_ns = random() % 300 == 0
                               ? kOpenDuration
                               : static_cast<int64_t>(random() % (1 << random() % 13)),
                 .value = static_cast<double>(random() % 100),
                 .name = track == 3 ? "loss" : kWorldNames[random() % 4],
                 .args = args});
    if (random() % 250 == 0) source->SealSegment();
  }
}

bool InRange(const PlainEvent& event, int64_t begin_ns, int64_t end_ns) {
  if (event.start_ns >= end_ns) return false;
  if (event.start_ns >= begin_ns) return true;
  if (event.dur_ns == kOpenDuration) return event.live || event.source_end_ns > begin_ns;
  return event.start_ns + event.dur_ns > begin_ns;
}

}  // namespace

RandomWorld::RandomWorld(int seed) : random(seed) {
  SnapshotBuilder builder;
  for (int rank = 0; rank < 3; ++rank) {
    SourceBuilder& source = builder.AddSource(absl::StrCat("rank", rank), SourceFormat::kLog);
    if (rank == 0) source.info.state = SourceState::kLive;
    FillSource(rank, random, &source);
  }
  snapshot_ = builder.Build();
  for (const auto& source : snapshot_->sources) {
    for (const auto& segment : source->segments) {
      ForEachEvent(*segment, [&](const Event& e, uint32_t lane) {
        const EventId id{source->info.id, 0, {e.track, e.start_ns, e.ordinal}};
        events_.push_back({"", OrderOf(id), TrackKey(id.source, e.track), e.kind, lane,
                           *source->layout->processes[0].rank, e.start_ns, e.dur_ns, e.value,
                           std::string(e.name), std::string(e.args), source->info.extent.last_ns,
                           source->info.state == SourceState::kLive});
        FormatEventId(id, &events_.back().id);
      });
    }
  }
  std::ranges::sort(events_, {}, &PlainEvent::order);
}

v1::Filter RandomWorld::RandomFilter() {
  v1::Filter filter;
  int64_t begin_ns = random() % kWorldSpanNs / 2 - 100;
  if (!events_.empty() && random() % 2 == 0) {
    const PlainEvent& edge = events_[random() % events_.size()];
    begin_ns = edge.start_ns + (random() % 2 == 0 ? 0 : edge.dur_ns);
  }
  filter.mutable_range()->mutable_begin()->set_unix_ns(begin_ns);
  filter.mutable_range()->mutable_end()->set_unix_ns(begin_ns + 1 +
                                                     random() % (2 << random() % 18));
  if (random() % 4 == 0) filter.add_ranks(random() % 3);
  if (random() % 4 == 0) filter.add_kinds(static_cast<v1::EventKind>(1 + random() % 3));
  if (random() % 4 == 0) filter.add_names(kWorldNames[random() % 4]);
  if (random() % 6 == 0) filter.set_min_dur_ns(random() % 500);
  return filter;
}

v1::Search RandomWorld::RandomSearch() {
  v1::Search search;
  constexpr const char* kTexts[] = {"WARD", "加载", "::", ":17", ""};
  search.set_text(kTexts[random() % 5]);
  search.set_in_args(random() % 2 == 0);
  return search;
}

std::vector<PlainEvent> RandomWorld::Scan(const v1::Filter& filter,
                                          const v1::Search& search) const {
  const std::string text = absl::AsciiStrToLower(search.text());
  std::vector<PlainEvent> selected;
  for (const PlainEvent& event : events_) {
    const int64_t length_ns =
        event.dur_ns == kOpenDuration ? event.source_end_ns - event.start_ns : event.dur_ns;
    if (InRange(event, filter.range().begin().unix_ns(), filter.range().end().unix_ns()) &&
        (filter.ranks().empty() || filter.ranks(0) == event.rank) &&
        (filter.kinds().empty() || filter.kinds(0) == ToProto(event.kind)) &&
        (filter.names().empty() || filter.names(0) == event.name) &&
        (!filter.has_min_dur_ns() ||
         (event.kind == EventKind::kSlice && length_ns >= filter.min_dur_ns())) &&
        (absl::StrContains(absl::AsciiStrToLower(event.name), text) ||
         (search.in_args() && absl::StrContains(event.args, text)))) {
      selected.push_back(event);
    }
  }
  return selected;
}

}  // namespace tracectl
