#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "clients/gui/fetch/calls.h"

namespace tracectl::gui {

// The daemon's answer to a question that the UI repeats every frame. It never blocks:
//
//   Remote<v1::CountRequest, v1::CountResponse> count_{&TraceStub::Count};
//   ...
//   count_.Want(calls, request, version);
//   if (count_.reply() != nullptr) Draw(*count_.reply());
//
// A file that constructs one from a stub's method includes call_scope.h.
template <typename Request, typename Reply>
class Remote {
 public:
  // Runs off the UI thread, so it may make several calls and digest their replies.
  using Fetch = std::function<absl::StatusOr<Reply>(CallScope&, const Request&)>;

  explicit Remote(Fetch fetch) : fetch_(std::move(fetch)) {}
  template <typename Method>
    requires std::is_member_function_pointer_v<Method>
  explicit Remote(Method method)
      : fetch_([method](auto& scope, const Request& request) {
          return scope.Call(method, request);
        }) {}
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;

  // A new `request` is sent at once, and cancels the one before. A new `version` of the data asks
  // again, but only after a rest of at least `min_rest`, and longer if the answer took long.
  void Want(Calls& calls, const Request& request, uint64_t version,
            absl::Duration min_rest = absl::Milliseconds(500)) {
    std::string key = request.SerializeAsString();
    if (key == key_) {
      if (version == version_ || loading_) return;
      if (!calls.clock().Reached(ended_ + std::max(min_rest, 4 * (ended_ - started_)))) return;
    } else {
      key_ = std::move(key);
      outdated_ = true;
      status_ = absl::OkStatus();
    }
    version_ = version;
    Start(calls, request);
  }

  // Cancels, and forgets the reply.
  void Reset() {
    call_ = {};
    key_.reset();
    reply_.reset();
    status_ = absl::OkStatus();
    loading_ = false;
  }

  // The reply to the latest request; null until it comes.
  const Reply* reply() const { return outdated_ ? nullptr : reply_.get(); }
  // The latest reply to any request, to show until the next one comes. May be null.
  const std::shared_ptr<const Reply>& last_reply() const { return reply_; }
  // Of the latest attempt at the latest request. A failed refresh keeps the reply before it.
  const absl::Status& status() const { return status_; }
  bool loading() const { return loading_; }
  // Whether it has an answer, or an error, for this version of the data.
  bool settled(uint64_t version) const { return key_ && !loading_ && version_ >= version; }
  // When the latest attempt began.
  absl::Duration started() const { return started_; }

 private:
  void Start(Calls& calls, const Request& request) {
    loading_ = true;
    started_ = calls.clock().now();
    call_ = calls.Start([this, fetch = fetch_, request](CallScope& scope) {
      absl::StatusOr<Reply> result = fetch(scope, request);
      const absl::Status status = result.status();
      auto reply = status.ok() ? std::make_shared<const Reply>(*std::move(result)) : nullptr;
      PostToUi(scope, [this, status, reply] { Finish(status, reply); });
    });
  }

  void Finish(const absl::Status& status, const std::shared_ptr<const Reply>& reply) {
    loading_ = false;
    ended_ = FrameClock::Read();
    status_ = status;
    if (status.ok() || outdated_) reply_ = reply;
    outdated_ = false;
  }

  Fetch fetch_;
  std::optional<std::string> key_;
  uint64_t version_ = 0;
  std::shared_ptr<const Reply> reply_;
  absl::Status status_;
  bool loading_ = false;
  bool outdated_ = false;  // Whether `reply_` answers an earlier request.
  absl::Duration started_;
  absl::Duration ended_;
  Call call_;
};

}  // namespace tracectl::gui
