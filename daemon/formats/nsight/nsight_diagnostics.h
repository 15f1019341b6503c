#pragma once

#include "daemon/model/diagnostics.h"

// What can be odd about an export of Nsight Systems alone. docs/traces.md lists them too.
namespace tracectl::nsight_diagnostics {

inline constexpr DiagnosticKind kDamagedRows = {
    "damaged_rows", Severity::kSkipped,
    "rows of the database are damaged or over 16 MiB, and were skipped; export the report again"};

inline constexpr DiagnosticKind kLosses[] = {kDamagedRows};

inline constexpr DiagnosticKind kMissingName = {
    "missing_name", Severity::kRepaired, "a name is not in the export, so its number is shown"};
inline constexpr DiagnosticKind kLongName = {"long_name", Severity::kRepaired,
                                             "a name is cut to 32 KiB"};

// The tables' names follow its meaning.
inline constexpr DiagnosticKind kUnreadTable = {"unread_table", Severity::kNote,
                                                "these tables of events are not read: "};

}  // namespace tracectl::nsight_diagnostics
