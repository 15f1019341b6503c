#include "clients/gui/fetch/calls.h"

#include <sys/resource.h>

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "clients/gui/fetch/call_scope.h"
#include "present/words.h"

namespace tracectl::gui {

Call& Call::operator=(Call&& other) noexcept {
  const Call dropped(std::exchange(scope_, std::move(other.scope_)));
  return *this;
}

Call::~Call() {
  if (scope_ != nullptr) scope_->Cancel();
}

bool Call::running() const { return scope_ != nullptr && !scope_->finished_; }

void PostToUi(CallScope& scope, std::function<void()> task) { scope.Post(std::move(task)); }

void CallScope::Post(std::function<void()> task) {
  calls_.Post([this, task = std::move(task)] {
    if (!cancelled_) task();
  });
}

void CallScope::ReportGap(const v1::Gap& gap) {
  Post([this, message = DescribeGap(gap)] { calls_.gaps_[message] = calls_.clock_.now(); });
}

grpc::ClientContext* CallScope::NewContext() {
  const absl::MutexLock lock(&mutex_);
  grpc::ClientContext& context = contexts_.emplace_back();
  if (cancelled_) context.TryCancel();
  return &context;
}

void CallScope::Cancel() {
  const absl::MutexLock lock(&mutex_);
  cancelled_ = true;
  if (!contexts_.empty() && !finished_) contexts_.back().TryCancel();
}

Calls::~Calls() {
  for (const auto& [scope, thread] : threads_) scope->Cancel();
  threads_.clear();
}

void Calls::SetConnection(std::shared_ptr<const Connection> connection) {
  connection_ = std::move(connection);
}

Call Calls::Start(std::function<void(CallScope&)> work) {
  auto scope = std::make_shared<CallScope>(this, connection_);
  threads_[scope] = std::jthread([this, scope, work = std::move(work)] {
    // On Linux this is the thread's own priority: decoding a reply must not hold up a frame.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
    work(*scope);
    Post([this, scope] {
      scope->finished_ = true;
      threads_.erase(scope);
    });
  });
  return Call(std::move(scope));
}

void Calls::Post(std::function<void()> task) {
  {
    const absl::MutexLock lock(&mutex_);
    posted_.push_back(std::move(task));
    if (posted_.size() > 1) return;
  }
  wake_();
}

void Calls::Deliver() {
  std::vector<std::function<void()>> tasks;
  {
    const absl::MutexLock lock(&mutex_);
    tasks.swap(posted_);
  }
  for (const std::function<void()>& task : tasks) task();
}

void Calls::ForgetGapsBefore(absl::Duration time) {
  std::erase_if(gaps_, [&](const auto& gap) { return gap.second < time; });
}

}  // namespace tracectl::gui
