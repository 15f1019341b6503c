#pragma once

#include "absl/strings/string_view.h"
#include "daemon/formats/trace/trace_importer.h"

namespace tracectl {

// The verdict of the first importer that does not say no.
Recognition RecogniseTrace(absl::string_view head, absl::string_view file_name);

// That importer. If there is none, then Chrome's, which will say why the file is no trace.
const TraceImporter& ImporterOf(absl::string_view head, absl::string_view file_name);

}  // namespace tracectl
