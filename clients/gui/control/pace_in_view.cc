#include "clients/gui/control/pace_in_view.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "clients/gui/fetch/call_scope.h"
#include "tracectl/v1/analysis_service.grpc.pb.h"

namespace tracectl::gui {
namespace {

constexpr uint32_t kPaceBuckets = 4096;
// An answer with fewer steps than this has left none out.
constexpr int kFewSteps = 256;

}  // namespace

PaceInView::PaceInView()
    : whole_steps_(Fetch), fine_steps_(Fetch), whole_gpus_(Fetch), fine_gpus_(Fetch) {}

absl::StatusOr<PaceInView::Reply> PaceInView::Fetch(CallScope& scope,
                                                    const AlignedRequest<v1::PaceRequest>& asked) {
  Reply reply{.span = asked.span};
  ASSIGN_OR_RETURN(reply.recordings,
                   asked.AskEach<v1::PaceResponse>(scope, &v1::AnalysisService::Stub::Pace));
  return reply;
}

void PaceInView::Update(Workspace& workspace) {
  if (!workspace.session().loaded() || !workspace.session().status().ok()) return;
  const Camera& camera = workspace.view().camera;
  const TimeSpan whole = Tile::PairAround(camera.whole());
  const TimeSpan around = Tile::PairAround(camera.target());
  const bool zoomed = around.length_ns() < whole.length_ns();
  const auto want = [&](Asked& remote, const TimeSpan& span, bool steps) {
    AlignedRequest<v1::PaceRequest> asked{.span = span, .alignments_ns = workspace.Alignments()};
    *asked.request.mutable_filter() = workspace.filter();
    asked.request.set_buckets(kPaceBuckets);
    steps ? asked.request.set_steps(true) : asked.request.set_gpus(true);
    remote.Want(workspace.calls(), asked,
                steps ? workspace.version() : workspace.session().structure_version(),
                absl::Seconds(1));
  };
  want(whole_steps_, whole, true);
  want(whole_gpus_, whole, false);
  int steps = 0;
  for (const v1::PaceResponse& recording : all_steps()) {
    for (const v1::StepTimes& times : recording.steps()) steps += times.numbers_size();
  }
  if (!zoomed || steps < kFewSteps) fine_steps_.Reset();
  if (!zoomed || whole_bands_.empty()) fine_gpus_.Reset();
  // These read events, so they wait until the view has come to rest.
  if (zoomed && (!camera.moving() || camera.mode() == Camera::Mode::kFollow)) {
    if (steps >= kFewSteps) want(fine_steps_, around, true);
    if (!whole_bands_.empty()) want(fine_gpus_, around, false);
  }
  const auto covers = [&](const Asked& remote) {
    return remote.last_reply() != nullptr && remote.last_reply()->span.Contains(camera.view());
  };
  fine_steps_cover_ = covers(fine_steps_);
  fine_gpus_cover_ = covers(fine_gpus_);
  UpdateBands();
}

void PaceInView::UpdateBands() {
  const bool new_whole = whole_banded_ != whole_gpus_.last_reply();
  const bool new_fine = fine_banded_ != fine_gpus_.last_reply();
  whole_banded_ = whole_gpus_.last_reply();
  fine_banded_ = fine_gpus_.last_reply();
  const auto recordings = [](const std::shared_ptr<const Reply>& reply) {
    return reply != nullptr ? reply->recordings : std::span<const v1::PaceResponse>();
  };
  if (new_whole)
    whole_bands_ = LayOutGpuBands(recordings(whole_banded_), recordings(whole_banded_));
  if (new_whole || new_fine) {
    fine_bands_ = LayOutGpuBands(recordings(whole_banded_), recordings(fine_banded_));
  }
}

std::span<const v1::PaceResponse> PaceInView::steps() const {
  return fine_steps_cover_ ? fine_steps_.last_reply()->recordings : all_steps();
}

std::span<const v1::PaceResponse> PaceInView::all_steps() const {
  if (whole_steps_.last_reply() == nullptr) return {};
  return whole_steps_.last_reply()->recordings;
}

}  // namespace tracectl::gui
