#pragma once

#include "daemon/model/diagnostics.h"

// All that can be odd about a trace. docs/traces.md lists them too.
namespace tracectl::trace_diagnostics {

inline constexpr DiagnosticKind kCutShort = {
    "cut_short", Severity::kSkipped,
    "the trace ends early; it is still being written, or its writer was killed"};
inline constexpr DiagnosticKind kDamagedText = {
    "damaged_text", Severity::kSkipped,
    "text that is no whole event was skipped; check that only one process writes the file"};
inline constexpr DiagnosticKind kEventTooLarge = {
    "event_too_large", Severity::kSkipped,
    "an event larger than 32 MiB was skipped; record less in its args"};
inline constexpr DiagnosticKind kCorruptGzip = {
    "corrupt_gzip", Severity::kSkipped,
    "the gzip stream is corrupt, so events may be missing or wrong; copy the trace again"};
inline constexpr DiagnosticKind kBadTime = {
    "bad_time", Severity::kSkipped,
    "an event was skipped because its `ts` is missing, no number or out of range"};
inline constexpr DiagnosticKind kTooManySeries = {
    "too_many_series", Severity::kSkipped,
    "the names of one counter event's series add up to more than 1 MiB; split it"};

// These make a trace partial, so that no event is lost without a warning.
inline constexpr DiagnosticKind kLosses[] = {kCutShort,    kDamagedText, kEventTooLarge,
                                             kCorruptGzip, kBadTime,     kTooManySeries};

inline constexpr DiagnosticKind kMissingPhase = {"missing_phase", Severity::kSkipped,
                                                 "an object in the event list has no `ph`"};
inline constexpr DiagnosticKind kUnknownPhase = {
    "unknown_phase", Severity::kSkipped,
    "an event is no slice, instant, counter, flow or metadata, going by its `ph`"};
inline constexpr DiagnosticKind kEndWithoutBegin = {
    "end_without_begin", Severity::kSkipped,
    "an end has no open begin; the slice may have begun before the recording"};

inline constexpr DiagnosticKind kInvalidUtf8 = {"invalid_utf8", Severity::kRepaired,
                                                "bytes that are not UTF-8 are shown as U+FFFD"};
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

inline constexpr DiagnosticKind kNoDuration = {
    "no_duration", Severity::kNote,
    "a slice's `dur` is missing, negative or out of range, so it is shown as open"};
inline constexpr DiagnosticKind kBeginWithoutEnd = {"begin_without_end", Severity::kNote,
                                                    "a begin has no end, so it is shown as open"};
inline constexpr DiagnosticKind kCounterNotNumber = {
    "counter_not_number", Severity::kNote, "a counter's value is no finite number, so no sample"};
inline constexpr DiagnosticKind kFlowWithoutStart = {"flow_without_start", Severity::kNote,
                                                     "a flow's end has no start, so no arrow"};
inline constexpr DiagnosticKind kFlowWithoutSlice = {
    "flow_without_slice", Severity::kNote, "one end of a flow lies on no slice, so no arrow"};

}  // namespace tracectl::trace_diagnostics
