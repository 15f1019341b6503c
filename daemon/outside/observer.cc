#include "daemon/outside/observer.h"

#include <optional>
#include <utility>

#include "daemon/outside/process_source.h"
#include "util/status_macros.h"

namespace tracectl {
namespace {

constexpr absl::Duration kRoundEvery = absl::Seconds(1);
constexpr absl::Duration kIdleRoundEvery = absl::Seconds(3);
constexpr absl::Duration kReportEvery = absl::Milliseconds(100);
constexpr absl::Duration kAnswerLateBy = absl::Seconds(10);

}  // namespace

struct Observer::Asked {
  const StackQuestion question;
  std::optional<StackCoverage> coverage;  // Guarded by `mu_`.
};

Observer::Observer(Store* store, const Ingester* ingester, std::string host, bool is_enabled)
    : store_(store), ingester_(ingester), host_(std::move(host)), is_enabled_(is_enabled) {
  if (store_->options().state_dir.empty()) return;
  ProcessSource::Tidy(*store_, /*keep_live=*/false);
  if (is_enabled_) thread_ = std::jthread(&Observer::Run, this);
}

Observer::~Observer() { Stop(); }

absl::StatusOr<StackCoverage> Observer::TakeStacks(
    StackQuestion question, const Cancellation& cancellation,
    absl::FunctionRef<void(const StackCoverage&)> report) {
  if (!is_enabled_) return StackCoverage();
  const SteadyTime deadline = SteadyNow() + question.span + kAnswerLateBy;
  const auto asked = std::make_shared<Asked>(Asked{std::move(question)});
  const absl::MutexLock lock(&mu_);
  if (!thread_.joinable()) thread_ = std::jthread(&Observer::Run, this);
  asked_.push_back(asked);
  has_new_question_ = true;
  wake_.Signal();

  const StackCoverage unknown = {.is_complete = false};
  StackCoverage coverage = unknown;
  while (!is_stopping_ && !cancellation.requested() && SteadyNow() < deadline) {
    answered_.WaitUntil(&mu_, SteadyNow() + kReportEvery);
    coverage = asked->coverage.value_or(unknown);
    if (coverage.is_complete) break;
    mu_.Unlock();  // The client may be slow to read.
    report(coverage);
    mu_.Lock();
  }
  asked_.remove(asked);
  RETURN_IF_ERROR(cancellation.Check());
  if (!coverage.is_complete) {
    coverage.obstacles.insert("taking them takes too long; `tracectl status` may say why");
  }
  return coverage;
}

std::vector<std::string> Observer::problems() const {
  const absl::MutexLock lock(&mu_);
  return problems_;
}

void Observer::Stop() {
  const absl::MutexLock lock(&mu_);
  is_stopping_ = true;
  wake_.Signal();
  const SteadyTime deadline = SteadyNow() + absl::Seconds(3);
  while (thread_.joinable() && !has_stopped_ && answered_.WaitUntil(&mu_, deadline)) {
  }
}

void Observer::Run() {
  RecordUntilStopped();
  const absl::MutexLock lock(&mu_);
  has_stopped_ = true;
  answered_.SignalAll();
}

void Observer::RecordUntilStopped() {
  const Cancellation stopping([this] { return is_stopping_.load(); });
  ObservedJobs jobs(store_, ingester_, host_);
  for (SteadyTime due = SteadyNow() + kRoundEvery;;) {
    bool has_new_question = false;
    std::vector<std::shared_ptr<Asked>> questions;
    {
      const absl::MutexLock lock(&mu_);
      while (!has_new_question_ && !is_stopping_ && wake_.WaitUntil(&mu_, due)) {
      }
      if (is_stopping_) return;
      has_new_question = std::exchange(has_new_question_, false);
      questions.assign(asked_.begin(), asked_.end());
    }
    const bool was_idle = jobs.empty();
    jobs.Search(has_new_question);
    for (const auto& asked : questions) jobs.Note(asked->question);
    Answer(questions, jobs);
    if (!was_idle && SteadyNow() < due) continue;  // Questions make rounds no more frequent.

    due = SteadyNow() + (jobs.empty() ? kIdleRoundEvery : kRoundEvery);
    // In a burst the next round follows soon, so that little time goes unsampled.
    if (jobs.Record(stopping)) due -= kRoundEvery / 2;
    Answer(questions, jobs);
  }
}

void Observer::Answer(const std::vector<std::shared_ptr<Asked>>& questions, ObservedJobs& jobs) {
  const absl::MutexLock lock(&mu_);
  for (const auto& asked : questions) asked->coverage = jobs.CoverageOf(asked->question);
  problems_ = jobs.Problems();
  answered_.SignalAll();
}

}  // namespace tracectl
