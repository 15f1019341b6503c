#include "daemon/model/role.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace tracectl {
namespace {

constexpr std::pair<Role, absl::string_view> kRoleNames[] = {
    {Role::kNone, "none"},
    {Role::kStep, "step"},
    {Role::kPhase, "phase"},
    {Role::kInput, "input"},
    {Role::kWait, "wait"},
    {Role::kPause, "pause"},
    {Role::kFinished, "finished"},
    {Role::kLoss, "loss"},
    {Role::kBuffered, "buffered"},
    {Role::kGradientNorm, "gradient_norm"},
    {Role::kStart, "start"},
    {Role::kAddress, "address"},
    {Role::kCompute, "compute"},
    {Role::kCommunication, "communication"},
    {Role::kPointToPoint, "point_to_point"},
    {Role::kCopy, "copy"},
    {Role::kCall, "call"},
    {Role::kRecording, "recording"},
    {Role::kOverview, "overview"},
    {Role::kModule, "module"},
    {Role::kBackward, "backward"},
    {Role::kMatrixProduct, "matrix_product"},
    {Role::kAttention, "attention"},
    {Role::kAttentionBackward, "attention_backward"},
    {Role::kSynchronize, "synchronize"},
    {Role::kEnqueue, "enqueue"},
    {Role::kCode, "code"},
    {Role::kAllocation, "allocation"},
    {Role::kAllocatedMemory, "allocated_memory"},
    {Role::kReservedMemory, "reserved_memory"},
    {Role::kCollectiveStatus, "collective_status"},
    {Role::kHungCollective, "hung_collective"},
    {Role::kFrame, "frame"},
    {Role::kRunning, "running"},
    {Role::kWaiting, "waiting"},
    {Role::kLoading, "loading"},
    {Role::kPausing, "pausing"},
    {Role::kSilent, "silent"},
    {Role::kProcessState, "process_state"},
    {Role::kBlocked, "blocked"},
    {Role::kJoined, "joined"},
    {Role::kThreadStack, "thread_stack"},
    {Role::kChildProcess, "child_process"},
    {Role::kProcessEnd, "process_end"},
    {Role::kCpuUse, "cpu_use"},
    {Role::kResidentMemory, "resident_memory"},
    {Role::kAvailableMemory, "available_memory"},
    {Role::kReadRate, "read_rate"},
    {Role::kWriteRate, "write_rate"},
    {Role::kLostPeer, "lost_peer"},
    {Role::kWorkerExit, "worker_exit"},
    {Role::kException, "exception"},
    {Role::kOutOfMemory, "out_of_memory"},
    {Role::kHostOutOfMemory, "host_out_of_memory"},
    {Role::kKilled, "killed"},
    {Role::kCrash, "crash"},
    {Role::kCudaError, "cuda_error"},
    {Role::kHardware, "hardware"},
    {Role::kNetwork, "network"},
    {Role::kRendezvous, "rendezvous"},
    {Role::kDataloader, "dataloader"},
    {Role::kDiskFull, "disk_full"},
    {Role::kCollectiveMismatch, "collective_mismatch"},
    {Role::kCollectiveTimeout, "collective_timeout"},
    {Role::kStuck, "stuck"},
    {Role::kTimeLimit, "time_limit"},
    {Role::kPreempted, "preempted"},
    {Role::kCancelled, "cancelled"},
    {Role::kNodeFailure, "node_failure"},
    {Role::kDivergence, "divergence"},
};

}  // namespace

absl::string_view RoleName(Role role) {
  if (role == Role::kNone) return "";
  for (const auto& [known, name] : kRoleNames) {
    if (known == role) return name;
  }
  return "";
}

std::optional<Role> ParseRole(absl::string_view name) {
  for (const auto& [role, known] : kRoleNames) {
    if (known == name) return role;
  }
  return std::nullopt;
}

std::string AllRoleNames() {
  std::string names;
  for (const auto& [role, name] : kRoleNames)
    absl::StrAppend(&names, names.empty() ? "" : ", ", name);
  return names;
}

}  // namespace tracectl
