#include "daemon/ingest/log/rotation_order.h"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "daemon/formats/log/log_parser.h"
#include "daemon/ingest/files/file_names.h"
#include "daemon/ingest/log/log_events.h"
#include "daemon/ingest/log/log_settings.h"
#include "util/status_macros.h"

namespace tracectl {

absl::StatusOr<LogOpening> OpeningOf(const Visit& visit, const TextFile& file) {
  ASSIGN_OR_RETURN(const TextFile::Head head, file.head());
  ASSIGN_OR_RETURN(const std::string text, file.Read(head.start, kFirstEventWithinBytes));
  LogParser parser(visit.settings.rules());
  LogEvents events({}, nullptr);
  parser.Feed(text, LogContextOf(visit, file.stamp()), events);
  LogOpening opening{.eventless = events.extent().empty() && text.size() < kFirstEventWithinBytes};
  if (parser.clock() == Clock::kWall && !events.extent().empty()) {
    opening.first_event_ns = events.extent().first_ns;
  }
  return opening;
}

absl::StatusOr<std::vector<const TextFile*>> OldestFirst(const Visit& visit,
                                                         std::span<const TextFile* const> files) {
  std::vector<const TextFile*> sorted(files.begin(), files.end());
  const auto base = std::ranges::partition(sorted, [&](const TextFile* file) {
    return WithoutGzipSuffix(file->name()) != visit.base();
  });
  const std::span rotated(sorted.begin(), base.begin());
  std::ranges::sort(base, {}, [](const TextFile* file) { return !file->gzipped(); });
  if (rotated.size() < 2) return sorted;

  absl::flat_hash_map<const TextFile*, int64_t> first_ns;
  for (const TextFile* file : rotated) {
    ASSIGN_OR_RETURN(const LogOpening opening, OpeningOf(visit, *file));
    if (!opening.first_event_ns) break;
    first_ns[file] = *opening.first_event_ns;
  }
  const auto key = [&](const TextFile* file) {
    return std::tuple(first_ns.size() == rotated.size() ? first_ns[file] : 0,
                      file->stamp().modified_ns);
  };
  std::ranges::sort(rotated, [&](const TextFile* a, const TextFile* b) {
    return key(a) != key(b) ? key(a) < key(b) : RotatedEarlier(a->name(), b->name());
  });
  return sorted;
}

}  // namespace tracectl
