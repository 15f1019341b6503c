#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// The verdict of the first importer that does not say no.
Recognition RecogniseTrace(absl::string_view head, absl::string_view file_name);

// That importer. If there is none, then Chrome's, which will say why the file is no trace.
const TraceImporter& ImporterOf(absl::string_view head, absl::string_view file_name);

// What the importers say of a file of that name: see TraceImporter::abridgements.
std::vector<std::string> AbridgementsOf(absl::string_view file_name);

}  // namespace tracectl
