#pragma once

// Whatever a trace holds, all that is stored must be valid text and valid JSON, and every arrow
// must end at two slices.

#include <simdjson.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "daemon/formats/json_repair.h"
#include "daemon/ingest/trace/trace_loader.h"
#include "daemon/store/segment/segment.h"
#include "daemon/store/segment/segment_builder.h"
#include "util/system/default_paths.h"
#include "util/system/file.h"

namespace tracectl {

inline void Insist(bool holds) {
  if (!holds) std::abort();
}

inline void CheckText(absl::string_view text) {
  Insist(simdjson::validate_utf8(text.data(), text.size()));
}

inline void CheckObject(const std::string& json) {
  static simdjson::dom::parser parser;
  const auto parsed = parser.parse(json);
  // simdjson refuses numbers that fit no machine type, though JSON allows them.
  Insist(parsed.is_object() || parsed.error() == simdjson::NUMBER_ERROR);
  Insist(json.find('\n') == std::string::npos);
}

inline void CheckArgs(absl::string_view args) {
  std::string clean;
  AppendCleanArgs(args, &clean);
  CheckObject(clean);
}

inline void CheckStored(const LoadedTrace& trace, const Segment& segment) {
  for (const Process& process : trace.layout.processes) {
    CheckText(absl::StrCat(process.pid, " ", process.name, " ", process.host));
  }
  for (const Track& track : trace.layout.tracks) CheckText(track.tid + " " + track.name);
  ForEachEvent(segment, [&](const Event& event, uint32_t) {
    Insist(event.kind == trace.layout.tracks.at(event.track).kind);
    CheckText(absl::StrCat(event.name, " ", event.category));
    CheckArgs(event.args);
  });
  segment.ForEachFlow(FlowEnd::kFrom, {}, [&](const Flow& flow) {
    Insist(segment.Find(flow.from) && segment.Find(flow.to));
    return true;
  });
}

// Loads it in chunks and runs of a few events, with `importer` or else the one that knows it.
inline void CheckLoad(absl::string_view bytes, const TraceImporter* importer = nullptr) {
  const UniqueFd file(memfd_create("trace", MFD_CLOEXEC));
  Insist(WriteAll(file.get(), bytes, "trace").ok());
  std::string stored;
  SegmentWriter writer([&](absl::string_view part) {
    absl::StrAppend(&stored, part);
    return absl::OkStatus();
  });
  const auto trace = LoadTrace(file.get(),
                               {.scratch_dir = ScratchDir(),
                                .importer = importer,
                                .chunk_bytes = 16U << bytes.size() % 10,
                                .run_bytes = 512},
                               writer);
  Insist(trace.ok() || absl::IsInvalidArgument(trace.status()));
  if (trace.ok()) CheckStored(*trace, *Segment::Open(std::move(stored)).value());
}

}  // namespace tracectl
