#pragma once

#include "daemon/model/diagnostics.h"

// All that the log parser can skip or repair. The limits are in log_limits.h.
namespace tracectl::log_diagnostics {

inline constexpr DiagnosticKind kLongLine = {"long_line", Severity::kSkipped,
                                             "a line of more than 1 MiB was skipped"};
inline constexpr DiagnosticKind kNulBytes = {
    "nul_bytes", Severity::kRepaired,
    "NUL bytes, as NFS or a truncation leaves them, were passed over"};
inline constexpr DiagnosticKind kCostlyPattern = {
    "costly_pattern", Severity::kSkipped,
    "a pattern backtracked too much on a line; anchor it with ^ and avoid nested repeats"};
inline constexpr DiagnosticKind kBadTimestamp = {
    "bad_timestamp", Severity::kSkipped,
    "a rule matched, but the time does not fit its format; check the time's group and format"};
inline constexpr DiagnosticKind kBadNumber = {
    "bad_number", Severity::kSkipped,
    "a rule matched, but its step or duration is missing, negative or no number"};
inline constexpr DiagnosticKind kEndWithoutStart = {"end_without_start", Severity::kSkipped,
                                                    "a slice ended that had not started"};
inline constexpr DiagnosticKind kStartedAgain = {
    "started_again", Severity::kNote,
    "a slice started again, as after a restart, so the earlier one never ends"};
inline constexpr DiagnosticKind kEndBeforeStart = {
    "end_before_start", Severity::kRepaired, "a slice ended before it started, and has no length"};
inline constexpr DiagnosticKind kUnknownFree = {
    "unknown_free", Severity::kNote, "memory was freed that was allocated before the log began"};
inline constexpr DiagnosticKind kTooManyOpenSlices = {
    "too_many_open_slices", Severity::kSkipped,
    "100,000 slices were open, so the oldest now never end; check the rule for their end"};
inline constexpr DiagnosticKind kTooManyTracks = {
    "too_many_tracks", Severity::kSkipped,
    "the log has more than 262,144 tracks, writers or paired names; keep numbers out of names"};
inline constexpr DiagnosticKind kTooManyNames = {
    "too_many_names", Severity::kNote,
    "the log's figures have over 256 names, so further ones give no counter; write a rule for "
    "them"};
inline constexpr DiagnosticKind kTooManyFields = {
    "too_many_fields", Severity::kSkipped, "only the first 1,000 fields of a line were read"};
inline constexpr DiagnosticKind kTooManyAllocations = {
    "too_many_allocations", Severity::kSkipped,
    "1,000,000 allocations were live, so a further one is not counted"};

}  // namespace tracectl::log_diagnostics
