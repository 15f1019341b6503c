#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "daemon/model/label_table.h"
#include "daemon/model/track.h"

namespace tracectl {

// What the analyses read from the names of events.

// The names that the log presets agree on.
inline constexpr absl::string_view kStepName = "step";
inline constexpr absl::string_view kLossName = "loss";
inline constexpr absl::string_view kFinishedName = "finished";
inline constexpr absl::string_view kNcclStatusName = "nccl_status";
inline constexpr absl::string_view kFailureCategory = "failure";

// Replaces what differs between steps and runs of the same code: "ProfilerStep#12" becomes
// "ProfilerStep#*", and "at 0x7f3a5c001d60" becomes "at 0x*". "{lambda(int)#2}" stays.
std::string FoldName(absl::string_view name);

// The 12 of "ProfilerStep#12".
std::optional<int64_t> ProfilerStepNumber(absl::string_view name);

enum class GpuWork : uint8_t { kNone, kCompute, kCommunication, kMemory };

// What a slice on `track` keeps a GPU busy with. Annotations and waits are no work.
GpuWork ClassifyGpuWork(const Track& track, Label label);

// Whether a collective or its kernel is a send or a receive.
bool IsPointToPoint(absl::string_view operation);

// What the time between `phase` and the next is called.
std::string AfterPhase(absl::string_view phase);

// Whether a phase is one for which training stops on purpose, such as a checkpoint.
bool IsPause(absl::string_view phase);

// Whether ranks commonly wait for each other in a phase, as they do in "backward".
bool IsWaitingPhase(absl::string_view phase);

// Whether a failure tells only that a rank gave up waiting.
bool IsTimeout(absl::string_view failure);

// Whether a failure tells only that a process ended, which others' errors also bring about.
bool IsExit(absl::string_view failure);

}  // namespace tracectl
