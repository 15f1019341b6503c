#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace tracectl {

// What an event is, as told by whatever read its file. Analyses go by roles, never by names.
// Segments store these numbers, so none may change.
enum class Role : uint8_t {
  kNone = 0,

  kStep = 1,
  kPhase = 2,  // A part of a step that the job's author named.
  kInput = 3,  // A phase that reads data, in which a rank waits for no other.
  kWait = 4,   // A phase in which ranks commonly wait for each other.
  // Training stops on purpose, as for a checkpoint. An instant says that such a pause begins.
  kPause = 5,
  kFinished = 6,  // The job said that it ended normally.
  kLoss = 7,      // The training loss.
  // Its file is written in late batches, and repeats what the job's own log may tell.
  kBuffered = 15,

  kGradientNorm = 12,  // An instant is a sample that is NaN or infinite.
  kStart = 13,         // The job was launched.
  kAddress = 14,       // Says which host has a network address.

  kCompute = 16,
  kCommunication = 17,  // A collective.
  kPointToPoint = 18,   // A send or a receive.
  kCopy = 19,           // Or a memset.
  kCall = 20,           // Into a driver or the system. It is no phase, even in a log.
  kRecording = 21,      // A profiler's own span, which is no work.
  kModule = 22,         // A call of a layer of the model.
  kBackward = 23,       // All that autograd does for one forward operator.
  kMatrixProduct = 24,
  kAttention = 25,
  kAttentionBackward = 26,
  kOverview = 27,     // Repeats the time of other tracks, so it has no self time.
  kSynchronize = 28,  // A call in which a CPU may wait for its GPU.
  kEnqueue = 29,      // Launches a collective, and may describe it.
  kCode = 30,         // A traced Python frame of the user's, or of a package other than PyTorch.

  kCollectiveStatus = 32,  // How far a watchdog saw a process group come.
  kHungCollective = 33,

  kAllocation = 34,  // Or a release.
  // An allocator's counters, in bytes. A name is the device's, and one more word.
  kAllocatedMemory = 35,
  kReservedMemory = 36,

  // From samples; docs/sample-format.md gives their args.
  kFrame = 40,  // On the main thread's stack.
  // At any time, a sampled process does one of these five.
  kRunning = 41,
  kWaiting = 42,  // For other ranks, or for its GPU.
  kLoading = 43,
  kPausing = 44,  // It evaluates, saves or compiles.
  kSilent = 45,   // Its sampler cannot run: it is stopped, or one call holds the GIL.
  kProcessState = 46,
  kBlocked = 47,  // What the kernel says that a still main thread waits for.
  kJoined = 48,
  kThreadStack = 49,
  kChildProcess = 50,
  kProcessEnd = 51,
  kCpuUse = 52,
  kResidentMemory = 53,
  kAvailableMemory = 54,
  kReadRate = 55,
  kWriteRate = 56,

  // From here on, failures. These two follow from another.
  kLostPeer = 64,
  kWorkerExit = 65,  // A launcher saw this worker die first.
  // These are causes.
  kException = 66,
  kOutOfMemory = 67,
  kHostOutOfMemory = 68,
  kKilled = 69,
  kCrash = 70,
  kCudaError = 71,
  kHardware = 72,
  kNetwork = 73,
  kRendezvous = 74,
  kDataloader = 75,
  kDiskFull = 76,
  kCollectiveMismatch = 77,
  kCollectiveTimeout = 78,
  kStuck = 79,
  kTimeLimit = 80,
  kPreempted = 81,
  kCancelled = 82,
  kNodeFailure = 83,
  kDivergence = 84,
};

inline bool IsFailure(Role role) { return role >= Role::kLostPeer; }
// Whether a slice is a step, or a part of one that the job named.
inline bool IsPhase(Role role) { return role >= Role::kStep && role <= Role::kPause; }
inline bool IsCommunication(Role role) {
  return role == Role::kCommunication || role == Role::kPointToPoint;
}
// Whether a slice on a GPU's track keeps the GPU busy.
inline bool IsGpuWork(Role role) { return role >= Role::kCompute && role <= Role::kCopy; }

// As rule files, exports and the API write it: "out_of_memory". Empty for kNone.
absl::string_view RoleName(Role role);
// Also reads "none".
std::optional<Role> ParseRole(absl::string_view name);
// "none, step, phase, ...", for a message.
std::string AllRoleNames();

}  // namespace tracectl
