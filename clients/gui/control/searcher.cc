#include "clients/gui/control/searcher.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "clients/gui/fetch/call_scope.h"
#include "util/status_macros.h"
#include "util/text/utf8.h"

namespace tracectl::gui {
namespace {

struct Found {
  std::optional<v1::Event> hit;
  uint64_t position = 0;
};

// `position` is that of the hit that `request` starts from, or 0 if it starts from a time.
absl::StatusOr<Found> FindWrapping(CallScope& scope, v1::FindHitRequest request,
                                   uint64_t position) {
  absl::StatusOr<v1::FindHitResponse> response = scope.Call(&TraceStub::FindHit, request);
  // The hit before goes stale when its trace is replaced.
  const bool wraps = response.ok() ? !response->has_hit() : absl::IsNotFound(response.status());
  if (wraps) {
    request.clear_from();
    response = scope.Call(&TraceStub::FindHit, request);
  }
  RETURN_IF_ERROR(response.status());
  if (!response->has_hit()) return Found();
  const bool backward = request.backward();
  if (wraps && !backward) return Found{response->hit(), 1};
  if (!wraps && position > 0) return Found{response->hit(), backward ? position - 1 : position + 1};

  v1::CountRequest before;
  *before.mutable_filter() = request.filter();
  *before.mutable_search() = request.search();
  if (!wraps)
    before.mutable_filter()->mutable_range()->mutable_end()->set_unix_ns(request.from_ns());
  ASSIGN_OR_RETURN(const v1::CountResponse counted, scope.Call(&TraceStub::Count, before));
  return Found{response->hit(), counted.count() + (backward ? 0 : 1)};
}

}  // namespace

Searcher::Searcher() : count_(&TraceStub::Count) {}

void Searcher::SetText(std::string text) {
  text_ = std::move(text);
  request_.mutable_search()->set_text(ToValidUtf8(absl::StripAsciiWhitespace(text_)));
  pattern_ = search().text().empty() ? absl::StatusOr<Pattern>()
                                     : Pattern::ForSearch(search().text(), regex());
  queued_steps_ = 0;
  Restart();
  count_.Reset();
}

void Searcher::SetRegex(bool regex) {
  request_.mutable_search()->set_regex(regex);
  SetText(text_);
}

bool Searcher::Matches(const EventName& name) const {
  const auto finds = [this](const std::string& text) {
    return pattern_->Search(text) == SearchResult::kMatch;
  };
  return !active() || finds(name.full) || finds(name.category) || finds(name.brief);
}

absl::Status Searcher::status() const {
  if (!active() && !search().text().empty()) return pattern_.status();
  return step_status_.ok() ? count_.status() : step_status_;
}

void Searcher::Restart() {
  step_ = {};
  step_status_ = absl::OkStatus();
  hit_id_.clear();
  position_ = 0;
  arrived_.reset();
}

void Searcher::Step(int direction) {
  if (active()) queued_steps_ += direction;
}

std::optional<v1::Event> Searcher::Update(Calls& calls, const v1::Filter& filter, uint64_t version,
                                          int64_t from_ns) {
  if (!active()) return std::nullopt;
  *request_.mutable_filter() = filter;
  if (std::string key = request_.SerializeAsString(); key != request_key_) {
    request_key_ = std::move(key);
    Restart();
  }
  count_.Want(calls, request_, version);
  if (queued_steps_ != 0 && !step_.running()) StartStep(calls, from_ns);
  return std::exchange(arrived_, std::nullopt);
}

void Searcher::StartStep(Calls& calls, int64_t from_ns) {
  v1::FindHitRequest request;
  *request.mutable_filter() = request_.filter();
  *request.mutable_search() = request_.search();
  request.set_backward(queued_steps_ < 0);
  if (hit_id_.empty()) {
    request.set_from_ns(from_ns);
  } else {
    request.set_from_id(hit_id_);
  }
  queued_steps_ += request.backward() ? 1 : -1;
  step_ = calls.Start([this, request, position = position_](CallScope& scope) {
    PostToUi(scope, [this, found = FindWrapping(scope, request, position)] {
      step_status_ = found.status();
      arrived_ = found.ok() ? found->hit : std::nullopt;
      hit_id_ = arrived_ ? arrived_->id() : "";
      position_ = arrived_ ? found->position : 0;
      if (!arrived_) queued_steps_ = 0;
    });
  });
}

std::optional<uint64_t> Searcher::total() const {
  if (count_.reply() == nullptr) return std::nullopt;
  return count_.reply()->count();
}

}  // namespace tracectl::gui
