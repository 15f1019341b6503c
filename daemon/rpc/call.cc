#include "daemon/rpc/call.h"

#include <atomic>
#include <memory>

#include "absl/strings/match.h"
#include "daemon/rpc/slow_link.h"
#include "dial/dial.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

bool IsTcp(const std::string& peer) { return absl::StartsWith(peer, "ipv"); }

}  // namespace

std::shared_ptr<Backend> Backends::For(const grpc::ServerContext& context) const {
  return context.client_metadata().contains(kPeerCallKey) ? for_peers : for_users();
}

Cancellation CancellationOf(grpc::ServerContext* context) {
  // IsCancelled() polls the network, which is too slow for inner loops and for many threads at
  // once.
  constexpr int64_t kPollIntervalNs = 2'000'000;
  struct State {
    std::atomic<int64_t> next_poll_ns;
    std::atomic<bool> cancelled;
  };
  const auto state =
      std::make_shared<State>(absl::ToInt64Nanoseconds(SteadyNow()) + kPollIntervalNs, false);
  return Cancellation([context, state] {
    const int64_t now_ns = absl::ToInt64Nanoseconds(SteadyNow());
    int64_t due_ns = state->next_poll_ns.load(std::memory_order_relaxed);
    if (now_ns >= due_ns &&
        state->next_poll_ns.compare_exchange_strong(due_ns, now_ns + kPollIntervalNs) &&
        context->IsCancelled()) {
      state->cancelled = true;
    }
    return state->cancelled.load();
  });
}

absl::Status RequireLocalCaller(const grpc::ServerContext& context) {
  const std::string peer = context.peer();
  if (absl::StartsWith(peer, "unix:") || absl::StartsWith(peer, "fd:")) return absl::OkStatus();
  return absl::PermissionDeniedError(
      "a daemon is read-only over TCP; run this on its node, or through an SSH tunnel to its "
      "socket");
}

void CompressOnSlowLink(grpc::ServerContext* context) {
  if (const std::string peer = context->peer(); IsTcp(peer) && IsSlowLink(peer)) {
    context->set_compression_level(GRPC_COMPRESS_LEVEL_LOW);
  }
}

}  // namespace tracectl
