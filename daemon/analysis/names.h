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
inline constexpr absl::string_view kHungCollectiveName = "hung_collective";
inline constexpr absl::string_view kFailureCategory = "failure";

// Of Kineto's own span of the whole recording, which is no work.
inline constexpr absl::string_view kRecordingCategory = "Trace";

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

// Whether a phase reads input, in which a rank does not wait for another.
bool IsInputPhase(absl::string_view phase);

// What a failure says about the rank that reports it.
enum class FailureKind : uint8_t {
  kOwnError,   // Such as running out of memory.
  kTimeout,    // It gave up waiting for another.
  kPeerError,  // It lost another, and does not say which.
  kFirstExit,  // Its launcher saw it die first.
  kCancelled,  // The scheduler ended the job.
  kBadResult,  // It goes on, as after a NaN loss.
};
FailureKind ClassifyFailure(absl::string_view name);

}  // namespace tracectl
