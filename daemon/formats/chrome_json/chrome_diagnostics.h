#pragma once

#include "daemon/model/diagnostics.h"

// What can be odd about Chrome's JSON alone. docs/traces.md lists them too.
namespace tracectl::chrome_diagnostics {

inline constexpr DiagnosticKind kDamagedText = {
    "damaged_text", Severity::kSkipped,
    "text that is no whole event was skipped; check that only one process writes the file"};
inline constexpr DiagnosticKind kEventTooLarge = {
    "event_too_large", Severity::kSkipped,
    "an event larger than 32 MiB was skipped; record less in its args"};
inline constexpr DiagnosticKind kTooManySeries = {
    "too_many_series", Severity::kSkipped,
    "the names of one counter event's series add up to more than 1 MiB; split it"};

inline constexpr DiagnosticKind kLosses[] = {kDamagedText, kEventTooLarge, kTooManySeries};

inline constexpr DiagnosticKind kMissingPhase = {"missing_phase", Severity::kSkipped,
                                                 "an object in the event list has no `ph`"};
inline constexpr DiagnosticKind kUnknownPhase = {
    "unknown_phase", Severity::kSkipped,
    "an event is no slice, instant, counter, flow or metadata, going by its `ph`"};

inline constexpr DiagnosticKind kControlByte = {
    "control_byte", Severity::kRepaired, "a string holds an unescaped control byte, which is kept"};
inline constexpr DiagnosticKind kInvalidEscape = {
    "invalid_escape", Severity::kRepaired,
    "a string with an invalid escape, such as a Windows path, is taken literally"};
inline constexpr DiagnosticKind kUnescapedQuote = {
    "unescaped_quote", Severity::kRepaired, "a name with unescaped quotes is taken literally"};
inline constexpr DiagnosticKind kBadTopLevelValue = {
    "bad_top_level_value", Severity::kRepaired,
    "a top-level value other than `traceEvents` is malformed or huge, and was passed over"};
inline constexpr DiagnosticKind kTrailingText = {
    "trailing_text", Severity::kRepaired, "text that holds no event follows the end of the trace"};

}  // namespace tracectl::chrome_diagnostics
