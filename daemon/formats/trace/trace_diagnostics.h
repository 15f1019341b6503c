#pragma once

#include "daemon/model/diagnostics.h"

// What can be odd about a trace of any format. docs/traces.md lists them too.
namespace tracectl::trace_diagnostics {

inline constexpr DiagnosticKind kCutShort = {
    "cut_short", Severity::kSkipped,
    "the trace ends early; it is still being written, or its writer was killed"};
inline constexpr DiagnosticKind kCorruptGzip = {
    "corrupt_gzip", Severity::kSkipped,
    "the gzip stream is corrupt, so events may be missing or wrong; copy the trace again"};
inline constexpr DiagnosticKind kBadTime = {
    "bad_time", Severity::kSkipped,
    "an event was skipped because its time is missing, no number or out of range"};

// These make a trace partial, so that no event is lost without a warning.
inline constexpr DiagnosticKind kLosses[] = {kCutShort, kCorruptGzip, kBadTime};

inline constexpr DiagnosticKind kEndWithoutBegin = {
    "end_without_begin", Severity::kSkipped,
    "an end has no open begin; the slice may have begun before the recording"};

inline constexpr DiagnosticKind kNoDuration = {
    "no_duration", Severity::kNote,
    "a slice's duration is missing, negative or out of range, so it is shown as open"};
inline constexpr DiagnosticKind kBeginWithoutEnd = {"begin_without_end", Severity::kNote,
                                                    "a begin has no end, so it is shown as open"};
inline constexpr DiagnosticKind kCounterNotNumber = {
    "counter_not_number", Severity::kNote, "a counter's value is no finite number, so no sample"};
inline constexpr DiagnosticKind kFlowWithoutStart = {"flow_without_start", Severity::kNote,
                                                     "a flow's end has no start, so no arrow"};
inline constexpr DiagnosticKind kFlowWithoutSlice = {
    "flow_without_slice", Severity::kNote, "one end of a flow lies on no slice, so no arrow"};

}  // namespace tracectl::trace_diagnostics
