#include "clients/gui/fetch/session.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clients/common/connection.h"
#include "clients/common/file_arguments.h"
#include "clients/gui/fetch/call_scope.h"

namespace tracectl::gui {
namespace {

constexpr absl::Duration kReconnectDelay = absl::Seconds(1);
// A busy log changes far more often than anyone can look.
constexpr absl::Duration kPublishInterval = absl::Milliseconds(200);
// For the catalog's counts and lanes; new tracks and files do not wait.
constexpr absl::Duration kRecountInterval = absl::Seconds(2);
constexpr absl::Duration kGapRetryInterval = absl::Seconds(5);
// A log whose last stamp is further than this from the clock is a replay, or in another zone.
constexpr absl::Duration kMaxLiveLag = absl::Minutes(11);

// Reads the files, if there are any, and finds out whether the daemon answers.
absl::Status Greet(CallScope& scope, const ViewOptions& options, bool follow) {
  if (options.files.empty()) {
    return scope.Call(&TraceStub::ListRuns, v1::ListRunsRequest()).status();
  }
  return AddFiles(scope.connection(), options.files, RunNameFor(options.files), follow);
}

}  // namespace

Session::Session(Calls* calls, const ViewOptions& options, Updates updates)
    : calls_(*calls),
      options_(options),
      updates_(updates),
      filter_(options.filter),
      run_is_chosen_(!options.files.empty() || !options.filter.runs().empty()),
      runs_call_(&TraceStub::ListRuns),
      catalog_call_(FetchCatalog) {
  filter_.clear_range();
  filter_.clear_device();
  Connect();
}

void Session::Connect() {
  using enum Connection::Purpose;
  retry_at_.reset();
  absl::StatusOr<std::shared_ptr<const Connection>> connection = options_.reader;
  if (options_.reader == nullptr || !link_.ok()) {
    connection =
        Connection::Open(options_.connection, options_.files.empty() ? kAskDaemon : kReadFiles);
  }
  if (!connection.ok()) return OnLost(connection.status());
  address_ = (*connection)->address();
  is_private_ = (*connection)->is_private();
  calls_.SetConnection(*std::move(connection));
  wait_call_ = calls_.Start([this, options = options_, updates = updates_](CallScope& scope) {
    absl::Status status = Greet(scope, options, updates == Updates::kFollow);
    if (status.ok()) {
      PostToUi(scope, [this] { OnConnected(); });
      status = scope.Stream(&TraceStub::Wait, v1::WaitRequest(), [&](const v1::Progress& progress) {
        PostToUi(scope, [this, progress] { wait_progress_ = progress; });
      });
    }
    PostToUi(scope, [this, status] {
      if (!status.ok()) return OnLost(status);
      waiting_ = false;
      wait_progress_.reset();
      structure_version_ = ++version_;
      ++runs_version_;
    });
  });
}

void Session::OnConnected() {
  connected_ = ever_connected_ = waiting_ = true;
  reconnecting_ = false;
  link_ = absl::OkStatus();
  if (updates_ == Updates::kOnce) return;
  SubscribeToSelectedRuns();
  if (!options_.files.empty()) return;
  all_runs_subscription_ = calls_.Start([this](CallScope& scope) {
    const auto on_change = [&](const v1::Change& change) {
      if (change.structure()) PostToUi(scope, [this] { ++runs_version_; });
    };
    // The other subscription notices a lost daemon.
    scope.Stream(&TraceStub::Subscribe, v1::SubscribeRequest(), on_change).IgnoreError();
  });
}

void Session::SubscribeToSelectedRuns() {
  change_.Clear();
  v1::SubscribeRequest request;
  *request.mutable_filter() = filter_;
  subscription_ = calls_.Start([this, request](CallScope& scope) {
    absl::Status status = scope.Stream(&TraceStub::Subscribe, request, [&](v1::Change& change) {
      PostToUi(scope, [this, change = std::move(change)] { OnChange(change); });
    });
    if (status.ok()) status = absl::UnavailableError("the daemon has stopped");
    PostToUi(scope, [this, status] { OnLost(status); });
  });
}

void Session::OnLost(const absl::Status& status) {
  // A private daemon that never answered would fail in the same way again.
  const bool worth_retrying =
      is_private_ ? !waiting_ : ever_connected_ || absl::IsUnavailable(status);
  reconnecting_ = updates_ == Updates::kFollow && worth_retrying;
  if (reconnecting_) retry_at_ = calls_.clock().now() + kReconnectDelay;
  link_ = status;
  connected_ = false;
  loaded_ = waiting_ = true;
  wait_progress_.reset();
  change_.clear_loading();
  wait_call_ = {};
  subscription_ = {};
  all_runs_subscription_ = {};
}

void Session::OnChange(const v1::Change& change) {
  change_ = change;
  change_time_ = calls_.clock().now();
  unpublished_ = true;
  if (change.structure()) structure_version_ = ++version_;
}

void Session::Update(bool take_new_run) {
  if (retry_at_ && calls_.clock().Reached(*retry_at_)) Connect();
  if (connected_) connected_time_ = calls_.clock().now();
  // While a lost private daemon reads its files again, what was on the screen stays there.
  const bool hold = updates_ == Updates::kOnce || (loaded_ && !options_.files.empty());
  if (!connected_ || (waiting_ && hold)) return;
  PublishChanges();
  runs_call_.Want(calls_, {}, runs_version_, absl::ZeroDuration());
  if (!run_is_chosen_) TakeNewestRun(take_new_run);
  // Until the runs are known, the filter may still select all of them.
  if (runs_call_.reply() != nullptr || !runs_call_.status().ok()) UpdateCatalog();
}

void Session::PublishChanges() {
  FrameClock& clock = calls_.clock();
  const bool retry_gaps = updates_ == Updates::kFollow && !calls_.gaps().empty() &&
                          clock.Reached(published_at_ + kGapRetryInterval);
  if (!retry_gaps && !(unpublished_ && clock.Reached(published_at_ + kPublishInterval))) return;
  ++version_;
  if (retry_gaps) structure_version_ = version_;
  unpublished_ = false;
  published_at_ = clock.now();
}

void Session::TakeNewestRun(bool take_new_run) {
  const v1::Run* newest = nullptr;
  for (const v1::Run& run : runs().runs()) {
    if (run.events() > 0 && known_runs_.insert(run.name()).second) newest = &run;
  }
  const bool shown_is_gone = filter_.runs().empty() || absl::IsNotFound(catalog_call_.status());
  if (newest != nullptr && (take_new_run || shown_is_gone)) SetRun(newest->name());
}

void Session::ChooseRun(const std::string& name) {
  run_is_chosen_ = true;
  SetRun(name);
}

void Session::SetRun(const std::string& name) {
  filter_.clear_runs();
  filter_.add_runs(name);
  structure_version_ = ++version_;
  if (connected_ && updates_ == Updates::kFollow) SubscribeToSelectedRuns();
}

void Session::UpdateCatalog() {
  if (catalog_call_.reply() != nullptr && catalog_call_.last_reply() != catalog_) {
    catalog_ = catalog_call_.last_reply();
    // It was asked of every peer, so a gap that it does not repeat has closed.
    calls_.ForgetGapsBefore(catalog_call_.started());
  }
  const bool urgent = !catalog_call_.settled(structure_version_);
  catalog_call_.Want(calls_, filter_, version_, urgent ? absl::ZeroDuration() : kRecountInterval);
  if (!waiting_ && catalog_call_.settled(structure_version_) && runs_call_.settled(runs_version_)) {
    loaded_ = true;
  }
}

const v1::ListRunsResponse& Session::runs() const {
  const v1::ListRunsResponse* runs = runs_call_.reply();
  return runs != nullptr ? *runs : v1::ListRunsResponse::default_instance();
}

std::optional<TimeSpan> Session::extent() const {
  std::optional<TimeSpan> extent = catalog_->extent;
  if (extent && catalog_->live && change_.has_extent() && catalog_call_.reply() != nullptr) {
    extent->end_ns = std::max(extent->end_ns, ClampTime(change_.extent().last_ns()));
  }
  return extent;
}

int64_t Session::NowNs() const {
  const int64_t last_ns = extent().value_or(TimeSpan()).end_ns;
  if (!change_.live()) return last_ns;
  const absl::Duration since = absl::Floor(connected_time_ - change_time_, absl::Seconds(1));
  const int64_t now_ns = AddTime(change_.now_ns(), absl::ToInt64Nanoseconds(since));
  return absl::Nanoseconds(now_ns - last_ns) < kMaxLiveLag ? std::max(now_ns, last_ns) : last_ns;
}

const v1::Progress* Session::progress() const {
  if (wait_progress_) return &*wait_progress_;
  return change_.has_loading() ? &change_.loading() : nullptr;
}

}  // namespace tracectl::gui
