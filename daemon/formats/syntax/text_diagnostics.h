#pragma once

#include "daemon/model/diagnostics.h"

// What can be odd about the text of a file, be it a trace or a log.

namespace tracectl::text_diagnostics {

inline constexpr DiagnosticKind kInvalidUtf8 = {"invalid_utf8", Severity::kRepaired,
                                                "bytes that are not UTF-8 are shown as U+FFFD"};

}  // namespace tracectl::text_diagnostics
