#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "clients/common/connection.h"
#include "clients/gui/fetch/calls.h"
#include "grpcpp/client_context.h"

namespace tracectl::gui {

// What work that runs off the UI thread may use.
class CallScope {
 public:
  CallScope(Calls* calls, std::shared_ptr<const Connection> connection)
      : calls_(*calls), connection_(std::move(connection)) {}

  // As in Connection. They end early when the work is cancelled, and report the replies' gaps.
  template <typename Method, typename Request>
  auto Call(Method method, const Request& request) {
    auto reply = connection_->Call(method, request, NewContext());
    if (reply.ok()) ReportGapsIn(*reply);
    return reply;
  }
  template <typename Method, typename Request, typename OnReply>
  absl::Status Stream(Method method, const Request& request, OnReply on_reply) {
    const auto handle = [&](auto& reply) {
      ReportGapsIn(reply);
      on_reply(reply);
      return absl::OkStatus();
    };
    return connection_->Stream(method, request, handle, NewContext());
  }

  const Connection& connection() const { return *connection_; }

 private:
  friend class gui::Call;
  friend class Calls;
  friend void PostToUi(CallScope& scope, std::function<void()> task);

  template <typename Reply>
  void ReportGapsIn(const Reply& reply) {
    if constexpr (requires { reply.gaps(); }) {
      for (const v1::Gap& gap : reply.gaps()) ReportGap(gap);
    }
  }
  void ReportGap(const v1::Gap& gap);
  void Post(std::function<void()> task);
  grpc::ClientContext* NewContext();
  void Cancel();

  Calls& calls_;
  const std::shared_ptr<const Connection> connection_;
  std::atomic<bool> cancelled_ = false;
  bool finished_ = false;  // UI thread only.
  absl::Mutex mutex_;
  std::deque<grpc::ClientContext> contexts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tracectl::gui
