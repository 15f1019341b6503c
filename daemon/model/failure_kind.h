#pragma once

#include <cstdint>

#include "daemon/model/role.h"

namespace tracectl {

// What a failure says about the rank that reports it.
enum class FailureKind : uint8_t {
  kOwnError,   // Such as running out of memory.
  kTimeout,    // It gave up waiting for another.
  kPeerError,  // It lost another, and does not say which.
  kFirstExit,  // Its launcher saw it die first.
  kCancelled,  // The scheduler ended the job.
  kBadResult,  // It goes on, as after a NaN loss.
};

inline FailureKind KindOf(Role failure) {
  switch (failure) {
    case Role::kCollectiveTimeout:
      return FailureKind::kTimeout;
    case Role::kLostPeer:
      return FailureKind::kPeerError;
    case Role::kWorkerExit:
      return FailureKind::kFirstExit;
    case Role::kTimeLimit:
    case Role::kPreempted:
    case Role::kCancelled:
    case Role::kNodeFailure:
      return FailureKind::kCancelled;
    case Role::kDivergence:
      return FailureKind::kBadResult;
    default:
      return FailureKind::kOwnError;
  }
}

}  // namespace tracectl
