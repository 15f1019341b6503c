#include "tests/ingest/trace/loaded_text.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/formats/json_repair.h"
#include "daemon/store/segment/detail_reader.h"
#include "daemon/store/segment/segment.h"
#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"
#include "util/status_macros.h"
#include "util/system/file.h"

namespace tracectl {
namespace {

std::vector<StoredEvent> EventsIn(const Segment& segment) {
  std::vector<StoredEvent> events;
  DetailReader details;
  for (const StripEntry& strip : segment.strips()) {
    StripCursor cursor(segment.strip(strip), {});
    for (auto rows = cursor.Next(); !rows.empty(); rows = cursor.Next()) {
      EXPECT_TRUE(std::ranges::is_sorted(rows, StartsBefore));
      for (const Row& row : rows) {
        const Label label = segment.label(row.label);
        const Details text = details.Read(segment, row.ordinal);
        events.push_back({strip.track, strip.lane, row, std::string(label.name), label.role,
                          std::string(text.lines)});
        AppendCleanArgs(text.args, &events.back().args);
      }
    }
  }
  std::ranges::sort(events, {}, [](const StoredEvent& event) { return event.row.ordinal; });
  return events;
}

std::vector<std::string> ArrowsIn(const Segment& segment) {
  const auto name = [&](const EventKey& key) {
    return segment.label(segment.Find(key).value().row.label).name;
  };
  std::vector<std::string> arrows;
  segment.ForEachFlow(FlowEnd::kFrom, {}, [&](const Flow& flow) {
    arrows.push_back(absl::StrCat(name(flow.from), ">", name(flow.to)));
    return true;
  });
  std::ranges::sort(arrows);
  return arrows;
}

}  // namespace

absl::StatusOr<LoadedText> LoadText(absl::string_view bytes, TraceLoadOptions options) {
  const TempDir dir;
  if (options.scratch_dir.empty()) options.scratch_dir = dir.path();
  const UniqueFd file(open(dir.Write("trace", bytes).c_str(), O_RDONLY));
  std::string stored;
  SegmentWriter writer([&](absl::string_view part) {
    absl::StrAppend(&stored, part);
    return absl::OkStatus();
  });
  ASSIGN_OR_RETURN(LoadedTrace trace, LoadTrace(file.get(), options, writer));
  ASSIGN_OR_RETURN(const auto segment, Segment::Open(std::move(stored)));
  return LoadedText{std::move(trace), EventsIn(*segment), ArrowsIn(*segment)};
}

}  // namespace tracectl
