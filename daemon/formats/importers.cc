#include "daemon/formats/importers.h"

#include <span>

#include "daemon/formats/chrome_json/chrome_importer.h"
#include "daemon/formats/flight_recorder/flight_recorder_importer.h"
#include "daemon/formats/nsight/nsight_importer.h"

namespace tracectl {
namespace {

// Chrome's comes last, because it has a verdict on any JSON.
constexpr const TraceImporter* kImporters[] = {
    &kFlightRecorderImporter,
    &kNsightImporter,
    &kChromeImporter,
};

}  // namespace

const TraceImporter& ImporterOf(absl::string_view head, absl::string_view file_name) {
  const std::span importers(kImporters);
  for (const TraceImporter* importer : importers.first(importers.size() - 1)) {
    if (importer->recognise(head, file_name).verdict != Recognition::kNo) return *importer;
  }
  return *importers.back();
}

Recognition RecogniseTrace(absl::string_view head, absl::string_view file_name) {
  return ImporterOf(head, file_name).recognise(head, file_name);
}

}  // namespace tracectl
