#pragma once

#include "daemon/ingest/readers/live_reader.h"

namespace tracectl {

// The format that recognises a file, or null. That is never the text log, which is for any text
// that nothing else claims.
const LiveFormat* RecogniseLiveFormat(absl::string_view head, absl::string_view file_name);
// The text log, unless another format has this name.
const LiveFormat& LiveFormatNamed(absl::string_view name);

}  // namespace tracectl
