#include "daemon/formats/importers.h"

#include <span>

#include "daemon/formats/chrome_json/chrome_importer.h"
#include "daemon/formats/flight_recorder/flight_recorder_importer.h"
#include "daemon/formats/nsight/nsight_importer.h"
#include "daemon/formats/perfetto/perfetto_importer.h"
#include "daemon/formats/xplane/xplane_importer.h"

namespace tracectl {
namespace {

// Chrome's comes last, because it has a verdict on any JSON.
constexpr const TraceImporter* kImporters[] = {
    &kFlightRecorderImporter, &kNsightImporter, &kXplaneImporter,
    &kPerfettoImporter,       &kChromeImporter,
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

std::vector<std::string> AbridgementsOf(absl::string_view file_name) {
  for (const TraceImporter* importer : kImporters) {
    if (importer->abridgements == nullptr) continue;
    if (auto names = importer->abridgements(file_name); !names.empty()) return names;
  }
  return {};
}

}  // namespace tracectl
