#include "daemon/ingest/log/log_settings.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "util/system/local_zone.h"

namespace tracectl {
namespace {

std::optional<absl::TimeZone> ZoneOf(const Visit& visit) {
  const auto& zone = visit.place.origin.watch->zone;
  return zone ? zone : visit.settings.zone;
}

}  // namespace

std::string LogSettingsOf(const Visit& visit) {
  const std::optional<absl::TimeZone> zone = ZoneOf(visit);
  return absl::StrCat(visit.settings.rules().fingerprint(), " ", zone ? zone->name() : "");
}

LogContext LogContextOf(const Visit& visit, const FileStamp& stamp) {
  return {.zone = ZoneOf(visit), .default_zone = LocalZone(), .modified_ns = stamp.modified_ns};
}

}  // namespace tracectl
