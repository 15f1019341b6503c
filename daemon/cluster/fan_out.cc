#include "daemon/cluster/fan_out.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "dial/dial.h"
#include "dial/grpc_status.h"
#include "grpc/support/time.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/codegen/proto_utils.h"
#include "util/status_macros.h"
#include "util/system/steady_clock.h"

namespace tracectl {
namespace {

constexpr absl::Duration kCancellationPoll = absl::Milliseconds(100);
// How long a node that failed gets to show that it is back.
constexpr absl::Duration kRetryPatience = absl::Milliseconds(300);

bool BlamesRequest(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status);
}

std::string CauseAndRemedy(const absl::Status& fault) {
  absl::string_view cause = fault.message();
  if (absl::IsDeadlineExceeded(fault))
    return absl::StrCat(cause, "; check the node and its network");
  if (!absl::IsUnavailable(fault)) return std::string(cause);
  // gRPC wraps the cause in several layers of context.
  if (const size_t last = cause.rfind(": "); last != absl::string_view::npos) {
    cause.remove_prefix(last + 2);
  }
  return absl::StrCat(
      "unreachable (", cause,
      "); check that tracectld listens there, and that each side trusts the other's "
      "certificate");
}

}  // namespace

struct UntypedFanOut::Call {
  enum class Step { kWrite, kRead, kFinish };
  struct Tag {
    Call* call;
    Step step;
  };

  bool ready() const { return arrived != nullptr || (ended && !end_taken); }

  size_t node = 0;
  absl::Duration patience;
  SteadyTime waiting_since;
  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> stream;
  Tag write_tag{this, Step::kWrite};
  Tag read_tag{this, Step::kRead};
  Tag finish_tag{this, Step::kFinish};
  std::unique_ptr<Message> incoming;
  std::unique_ptr<Message> arrived;
  grpc::Status finish;
  absl::Status status;
  bool retrying = false;  // Its node had a fault, and has not been reached yet.
  bool out_of_patience = false;
  bool ended = false;
  bool end_taken = false;
};

UntypedFanOut::UntypedFanOut(Nodes* nodes, std::string method, const Message& reply_prototype,
                             const Cancellation& cancellation)
    : nodes_(*nodes),
      method_(std::move(method)),
      prototype_(reply_prototype),
      cancellation_(cancellation),
      calls_(nodes->size()),
      is_listed_(nodes->size()) {}

UntypedFanOut::~UntypedFanOut() {
  for (const auto& call : calls_) {
    if (call != nullptr && !call->ended) call->context.TryCancel();
  }
  queue_.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue_.Next(&tag, &ok);) {
  }
}

void UntypedFanOut::Start(size_t node, const Message& request, absl::Duration patience) {
  Node& callee = nodes_[node];
  Call& call = *(calls_[node] = std::make_unique<Call>());
  call.node = node;
  call.patience = patience;
  if (absl::Status fault = callee.fault(); !fault.ok()) {
    const bool reconnected =
        absl::IsUnavailable(fault) &&
        callee.channel()->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY;
    if (!reconnected && !callee.TakeRetry()) return End(call, std::move(fault));
    // The call drives the attempt to connect, which a call that failed at once would not.
    call.context.set_wait_for_ready(true);
    call.retrying = true;
  }
  call.waiting_since = SteadyNow();
  call.context.AddMetadata(kPeerCallKey, "1");
  // The call then starts with its request, in one operation.
  call.context.set_initial_metadata_corked(true);
  call.stream = grpc::TemplatedGenericStub<Message, Message>(callee.channel())
                    .PrepareCall(&call.context, method_, &queue_);
  call.stream->StartCall(nullptr);
  call.stream->WriteLast(request, grpc::WriteOptions(), &call.write_tag);
}

void UntypedFanOut::Stop(size_t node) {
  Call& call = *calls_[node];
  if (!call.ended) call.context.TryCancel();
  call.waiting_since = SteadyNow();
  while (NextMessage(node) != nullptr) continue;
}

bool UntypedFanOut::running(size_t node) const {
  return calls_[node] != nullptr && !calls_[node]->end_taken;
}

std::unique_ptr<UntypedFanOut::Message> UntypedFanOut::NextMessage(size_t node) {
  Call& call = *calls_[node];
  while (call.arrived == nullptr && !call.ended) {
    if (cancellation_.requested()) return nullptr;
    const SteadyTime deadline =
        call.waiting_since + (call.retrying ? kRetryPatience : call.patience);
    if (!Poll(call.out_of_patience ? kNever : deadline) && SteadyNow() >= deadline) {
      GiveUp(call);
    }
  }
  std::unique_ptr<Message> message = std::move(call.arrived);
  call.end_taken = message == nullptr;
  if (message != nullptr) {
    call.waiting_since = SteadyNow();
    Read(call);
  }
  return message;
}

std::optional<size_t> UntypedFanOut::AwaitAny(SteadyTime deadline) {
  while (!cancellation_.requested()) {
    for (; !ready_.empty(); ready_.pop_front()) {
      if (calls_[ready_.front()]->ready()) return ready_.front();
      is_listed_[ready_.front()] = false;
    }
    if (Poll(deadline)) continue;
    const SteadyTime now = SteadyNow();
    if (now >= deadline) break;
    for (const auto& call : calls_) {
      if (call != nullptr && call->retrying && now >= call->waiting_since + kRetryPatience) {
        GiveUp(*call);
      }
    }
  }
  return std::nullopt;
}

absl::Status UntypedFanOut::Outcome(size_t node, Gaps* gaps) const {
  RETURN_IF_ERROR(cancellation_.Check());
  const absl::Status& status = calls_[node]->status;
  if (status.ok() || BlamesRequest(status) || nodes_[node].name().empty()) return status;
  v1::Gap& gap = *gaps->Add();
  gap.set_peer(nodes_[node].name());
  gap.set_message(CauseAndRemedy(status));
  return absl::OkStatus();
}

// Handles one completed operation. Returns false if none came soon.
bool UntypedFanOut::Poll(SteadyTime deadline) {
  void* opaque = nullptr;
  bool ok = false;
  const absl::Duration wait = std::clamp(deadline - SteadyNow(), {}, kCancellationPoll);
  const gpr_timespec until =
      gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                   gpr_time_from_nanos(absl::ToInt64Nanoseconds(wait), GPR_TIMESPAN));
  if (queue_.AsyncNext(&opaque, &ok, until) != grpc::CompletionQueue::GOT_EVENT) return false;
  const auto [call, step] = *static_cast<Call::Tag*>(opaque);
  if (step == Call::Step::kFinish) {
    absl::Status status = FromGrpc(call->finish);
    if (call->out_of_patience && !status.ok()) {
      status = call->retrying ? nodes_[call->node].fault()
                              : absl::DeadlineExceededError(absl::StrCat(
                                    "no answer in ", absl::FormatDuration(call->patience)));
    }
    const bool unreachable = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
    nodes_[call->node].SetFault(unreachable ? status : absl::OkStatus());
    End(*call, std::move(status));
  } else if (!ok) {
    call->stream->Finish(&call->finish, &call->finish_tag);
  } else if (step == Call::Step::kWrite) {
    call->retrying = false;
    Read(*call);
  } else {
    nodes_[call->node].SetFault(absl::OkStatus());
    call->arrived = std::move(call->incoming);
    MarkReady(*call);
  }
  return true;
}

void UntypedFanOut::Read(Call& call) {
  call.incoming.reset(prototype_.New());
  call.stream->Read(call.incoming.get(), &call.read_tag);
}

void UntypedFanOut::GiveUp(Call& call) {
  if (!call.ended && !std::exchange(call.out_of_patience, true)) call.context.TryCancel();
}

void UntypedFanOut::End(Call& call, absl::Status status) {
  call.status = std::move(status);
  call.ended = true;
  MarkReady(call);
}

void UntypedFanOut::MarkReady(Call& call) {
  if (!is_listed_[call.node]) ready_.push_back(call.node);
  is_listed_[call.node] = true;
}

std::string TraceMethod(absl::string_view name) {
  return absl::StrCat("/tracectl.v1.TraceService/", name);
}

}  // namespace tracectl
